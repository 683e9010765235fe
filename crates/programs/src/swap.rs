//! Makes a run load a layout's file where it asks for the build's own, by a path that cannot be redirected.
//!
//! For the length of the run, the build's file is moved aside, and a symbolic link stands in its place.
//! That serves run paths, `dlopen`, `exec` and foreign hosts alike, and costs the run no time.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use host::{LastWill, files};

/// The parameters are each file's hidden self, and then the file.
const RESTORE: &str = r#"while [ $# -gt 0 ]; do mv -f -- "$1" "$2"; shift 2; done"#;

static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

#[derive(Debug)]
pub struct Swap {
    /// Where the build left the first image. Both are canonical.
    pub main: PathBuf,
    pub originals: Vec<PathBuf>,
}

/// The build's files come back when this is dropped, or when we are killed.
pub(crate) struct Swapped<'a> {
    originals: &'a [PathBuf],
    _will: LastWill,
    _turn: MutexGuard<'static, ()>,
}

impl Swap {
    /// `binary` is a layout's first image. Its files all lie below one root, at the originals' paths.
    pub(crate) fn enter(&self, binary: &Path) -> Result<Swapped<'_>> {
        let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
        let below_root = |path: &Path| PathBuf::from_iter(path.iter().skip(1));
        let main = below_root(&self.main);
        let is_layout = binary != self.main && binary.ends_with(&main);
        let root = binary.ancestors().nth(main.iter().count());
        let originals = if is_layout { &self.originals[..] } else { &[] };
        let pairs = Vec::from_iter(originals.iter().flat_map(|it| [aside(it), it.clone()]));
        let _will = LastWill::new(
            RESTORE,
            &Vec::from_iter(pairs.iter().map(|it| it.as_os_str())),
        )?;
        let swapped = Swapped {
            originals,
            _will,
            _turn,
        };
        for (original, root) in originals.iter().filter_map(|it| Some((it, root?))) {
            // What an earlier run could not put back must not be written over.
            Self::put_back(original)?;
            fs::rename(original, aside(original))
                .and_then(|()| symlink(root.join(below_root(original)), original))
                .with_context(|| {
                    format!("cannot put a layout in the place of {}", original.display())
                })?;
        }
        Ok(swapped)
    }

    /// Also for what a power cut has left. A file that a build has made since then stays.
    pub fn put_back(original: &Path) -> Result<()> {
        let aside = aside(original);
        let is_rebuilt = original.symlink_metadata().is_ok_and(|it| it.is_file());
        match aside.exists() {
            false => Ok(()),
            true if is_rebuilt => fs::remove_file(&aside),
            true => fs::rename(&aside, original),
        }
        .with_context(|| {
            format!(
                "cannot move {} back to {}",
                aside.display(),
                original.display()
            )
        })
    }
}

impl Swapped<'_> {
    pub(crate) fn leave(self) -> Result<()> {
        self.originals.iter().try_for_each(|it| Swap::put_back(it))
    }
}

impl Drop for Swapped<'_> {
    fn drop(&mut self) {
        // Only a run that has failed gets here without `leave`, and its own error is reported.
        self.originals
            .iter()
            .for_each(|it| drop(Swap::put_back(it)));
    }
}

fn aside(path: &Path) -> PathBuf {
    path.with_file_name(format!(".{}.layoutlab-swapped", files::file_name(path)))
}
