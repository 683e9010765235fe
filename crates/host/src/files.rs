//! Whole-or-nothing writes, digests, and the cache folder.

use std::fs::{self, File, TryLockError};
use std::hash::Hash;
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::Xxh3;

use crate::scratch;

/// Replaces the file at `path` in one step. A device or a pipe is written to instead.
pub fn write_whole(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let write = || -> io::Result<()> {
        let Some((mut draft, target)) = draft_for(path)? else {
            return fs::write(path, &bytes);
        };
        draft.as_file_mut().write_all(bytes.as_ref())?;
        draft.as_file().sync_data()?;
        draft.persist(target)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Fails before the work, if its result could not be saved or would replace one of its inputs.
pub fn check_output<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    if let Ok(target) = path.canonicalize()
        && inputs
            .into_iter()
            .any(|input| input.canonicalize().is_ok_and(|input| input == target))
    {
        bail!(
            "{} is also an input; give the output another name",
            path.display()
        );
    }
    let draft = draft_for(path).with_context(|| format!("cannot write {}", path.display()))?;
    draft.inspect(|(_, target)| scratch::tidy(&target.with_file_name("")));
    Ok(())
}

/// Creates a folder for results, which no other layoutlab can claim until the lock is dropped.
pub fn claim_folder(path: &Path) -> Result<File> {
    create_folder(path)?;
    let lock = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
    if let Err(TryLockError::WouldBlock) = lock.try_lock() {
        bail!(
            "another layoutlab is writing in {}; wait until it ends, or choose another --out",
            path.display()
        );
    }
    Ok(lock)
}

/// An empty file beside the one that `path` leads to, and that file's path.
fn draft_for(path: &Path) -> io::Result<Option<(NamedTempFile, PathBuf)>> {
    let target = match fs::metadata(path) {
        Ok(existing) if existing.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Ok(existing) if !existing.is_file() => return Ok(None),
        Ok(_) => path.canonicalize()?,
        Err(_) => std::path::absolute(path)?,
    };
    let folder = target.parent().unwrap_or(&target).canonicalize()?;
    Ok(Some((scratch::file_inside(&folder)?, target)))
}

/// Replaces `to` in one step. Neither file may be written to afterwards.
pub fn link_or_copy(from: &Path, to: &Path) -> Result<()> {
    let folder = scratch::ScratchFolder::inside(&to.with_file_name(""))?;
    let draft = folder.path().join("file");
    let made = fs::hard_link(from, &draft).or_else(|_| fs::copy(from, &draft).map(drop));
    (made.and_then(|()| fs::rename(&draft, to)))
        .with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
}

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create the folder {}", path.display()))
}

/// Leaves an empty folder at `path`, which must be ours to clear.
pub fn reset_folder(path: &Path) -> Result<()> {
    if path.exists() {
        fs::remove_dir_all(path).with_context(|| format!("cannot clear {}", path.display()))?;
    }
    create_folder(path)
}

pub fn digest(value: impl Hash) -> String {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.digest())
}

pub fn digest_file(path: &Path) -> Result<String> {
    let read = || -> io::Result<u64> {
        let mut hasher = Xxh3::new();
        io::copy(
            &mut BufReader::with_capacity(1 << 18, File::open(path)?),
            &mut hasher,
        )?;
        Ok(hasher.digest())
    };
    Ok(format!(
        "{:016x}",
        read().with_context(|| format!("cannot read {}", path.display()))?
    ))
}

/// Where fetched sources, captured links and relinked binaries are kept.
pub fn cache_folder() -> Result<PathBuf> {
    let folder = match std::env::var_os("LAYOUTLAB_CACHE") {
        Some(chosen) => PathBuf::from(chosen),
        None => dirs::cache_dir()
            .context("there is no home folder; set LAYOUTLAB_CACHE to a folder on a disk")?
            .join("layoutlab"),
    };
    create_folder(&folder).context("set LAYOUTLAB_CACHE to a folder that you can write")?;
    Ok(folder.canonicalize()?)
}

/// The folder for results that were given no other place.
pub fn default_output() -> Result<&'static Path> {
    let root = Path::new("layoutlab-out");
    create_folder(root)?;
    // Keeps the results out of `git status`, and out of workloads that search the project.
    write_whole(&root.join(".gitignore"), "*\n")?;
    Ok(root)
}

pub fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or(path.as_os_str())
        .to_string_lossy()
        .into_owned()
}

/// A name made fit to be part of a file's name.
pub fn stem_for(name: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_+".contains(c);
    let stem: String = name
        .chars()
        .take(64)
        .map(|c| if is_plain(c) { c } else { '_' })
        .collect();
    let stem = stem.trim_start_matches('-');
    if stem == name {
        return name.to_owned();
    }
    // The digest keeps apart two names that differ only in what was replaced.
    format!("{stem}-{}", &digest(name)[..6])
}

#[cfg(test)]
mod tests {
    use super::stem_for;

    #[test]
    fn awkward_names_become_distinct_plain_stems() {
        assert_eq!(stem_for("c-O2"), "c-O2");
        assert_ne!(stem_for("a b"), stem_for("a/b"));
        assert!(!stem_for("../../etc").contains(['/', '.']));
        assert!(stem_for("--version").starts_with("version-"));
    }
}
