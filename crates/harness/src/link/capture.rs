//! Runs a build once, and keeps the link that made its binary.
//!
//! With `LLD_REPRODUCE` set, lld packs a link's inputs and arguments into that file.
//! Every link of a build uses the same name, so a watcher moves each archive away as
//! it appears, while lld goes on writing it. Afterwards the archives are replayed,
//! likeliest first, until one gives the functions of the binary that was built.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, bail};
use binary::Binary;

use super::advice::BuildSystem;
use super::replay::{ARCHIVE_ROOT, Link};
use crate::program::Program;
use crate::{files, tools};

/// Shorter than any link, so that two in a row never share an archive.
const WATCH_INTERVAL: Duration = Duration::from_millis(1);

/// Another release of lld may fold or discard a few functions differently.
const LEAST_SHARED_FUNCTIONS: f64 = 0.95;

/// Leaves the link unpacked in `folder`, and returns it with the built binary's digest.
pub(crate) fn build_and_capture(
    program: &Program,
    folder: &Path,
    lld: &Path,
) -> Result<(Link, String)> {
    let binary = program.folder.join(&program.build.binary);
    let digest_path = folder.join("binary.digest");
    let is_captured =
        |digest: &str| fs::read_to_string(&digest_path).is_ok_and(|kept| kept == digest);

    // A build that is up to date links nothing, unless its binary has gone.
    let must_relink = files::digest_file(&binary).is_ok_and(|digest| !is_captured(&digest));
    let hidden = if must_relink {
        Hidden::hide(&binary)?
    } else {
        Hidden::default()
    };
    let catch = folder.with_extension("archives");
    files::reset_folder(&catch)?;
    let archives = build(program, &catch)?;
    if !binary.is_file() {
        bail!(
            "the build succeeded but did not make {}; give the path of the linked program \
             (--binary, or `binary` in a manifest)",
            binary.display()
        );
    }
    drop(hidden);

    let digest = files::digest_file(&binary)?;
    if !is_captured(&digest) {
        unpack_the_link_of(program, &binary, archives, folder, lld)?;
        files::write_whole(&digest_path, &digest)?;
    }
    fs::remove_dir_all(&catch)?;
    Ok((Link::at(folder, lld), digest))
}

/// Returns the archives of the build's links, oldest first.
fn build(program: &Program, catch: &Path) -> Result<Vec<PathBuf>> {
    let fresh = catch.join(ARCHIVE_ROOT).with_extension("tar");
    let mut command = tools::shell(&program.build.command);
    command
        .current_dir(&program.folder)
        .env("LLD_REPRODUCE", &fresh);
    if let Some(folder) = tools::folder_to_find_lld() {
        let path = env::var_os("PATH").unwrap_or_default();
        command.env(
            "PATH",
            env::join_paths(env::split_paths(&path).chain([folder]))?,
        );
    }
    let what = format!("the build `{}`", program.build.command);
    thread::scope(|scope| {
        let build = scope.spawn(|| tools::run(command, &what, program.build.timeout));
        let mut archives = Vec::new();
        loop {
            let was_finished = build.is_finished();
            let kept = catch.join(format!("{}.tar", archives.len()));
            if fs::rename(&fresh, &kept).is_ok() {
                archives.push(kept);
            }
            if was_finished {
                return build
                    .join()
                    .expect("running a command does not panic")
                    .map(|()| archives);
            }
            thread::sleep(WATCH_INTERVAL);
        }
    })
}

fn unpack_the_link_of(
    program: &Program,
    binary: &Path,
    mut archives: Vec<PathBuf>,
    folder: &Path,
    lld: &Path,
) -> Result<()> {
    let system = BuildSystem::of(program);
    let built = Binary::open(binary).map_err(|error| match error {
        binary::Error::Stripped { .. } => anyhow::anyhow!(
            "{} is stripped, so its functions have no names to order; {}",
            binary.display(),
            system.keep_symbols()
        ),
        other => other.into(),
    })?;
    if !was_linked_by_lld(binary)?
        && archives
            .iter()
            .all(|archive| !names_output(archive, binary))
    {
        bail!(
            "{} was not linked by lld, the only linker whose link can be captured and reordered; {}",
            binary.display(),
            system.use_lld()
        );
    }
    archives.reverse();
    archives.sort_by_cached_key(|archive| !names_output(archive, binary));
    let mut first_failure = None;
    for archive in &archives {
        let least = if names_output(archive, binary) {
            LEAST_SHARED_FUNCTIONS
        } else {
            1.0
        };
        let output = folder.join("replayed");
        let replayed = Link::unpack(archive, folder, lld)
            .and_then(|link| link.replay(&[], &output))
            .and_then(|()| Ok(shared_functions(&built, &Binary::open(&output)?)));
        match replayed {
            Ok(share) if share >= least => return Ok(fs::remove_file(output)?),
            Ok(_) => {}
            Err(error) => drop(first_failure.get_or_insert(error)),
        }
    }
    Err(first_failure.unwrap_or_else(|| {
        anyhow::anyhow!(
            "none of the build's {} links made {}; if the build only copies it, or found it up to \
             date, name the file that the linker writes, or clean the build, and run this again",
            archives.len(),
            binary.display()
        )
    }))
}

/// lld signs its output in the `.comment` section.
fn was_linked_by_lld(binary: &Path) -> Result<bool> {
    use object::{Object, ObjectSection};
    let file = object::ReadCache::new(File::open(binary)?);
    let comment = object::File::parse(&file)?
        .section_by_name(".comment")
        .and_then(|section| section.data().ok());
    Ok(comment.is_some_and(|text| bstr::ByteSlice::contains_str(text, "LLD")))
}

/// Whether the archived link's output has the binary's name, as Cargo spells it too.
fn names_output(archive: &Path, binary: &Path) -> bool {
    let arguments = || {
        let mut archive = tar::Archive::new(File::open(archive).ok()?);
        let mut text = String::new();
        archive
            .entries()
            .ok()?
            .next()?
            .ok()?
            .read_to_string(&mut text)
            .ok()?;
        Some(text)
    };
    let name = files::file_name(binary);
    let hashed = format!("{}-", name.replace('-', "_"));
    arguments()
        .unwrap_or_default()
        .lines()
        .filter_map(|line| line.strip_prefix("-o "))
        .any(|output| {
            let output = output.trim_matches('"');
            output == name || output.starts_with(&hashed)
        })
}

fn shared_functions(built: &Binary, replayed: &Binary) -> f64 {
    fn functions(binary: &Binary) -> HashSet<(&str, Option<u64>)> {
        binary
            .functions()
            .iter()
            .map(|f| (f.name.as_str(), f.sized.then_some(f.size)))
            .collect()
    }
    let (built, replayed) = (functions(built), functions(replayed));
    built.intersection(&replayed).count() as f64 / built.len().max(replayed.len()) as f64
}

/// Files moved out of a build's sight. Each comes back unless the build has replaced it.
#[derive(Default)]
struct Hidden(Vec<(PathBuf, PathBuf)>);

impl Hidden {
    fn hide(binary: &Path) -> Result<Self> {
        let binary = binary.canonicalize()?;
        let inode = binary.metadata()?.ino();
        // Cargo links a program in `deps/`, or an example beside itself, and makes a hard link to that.
        let folders = [binary.with_file_name(""), binary.with_file_name("deps")];
        let entries = folders
            .iter()
            .filter_map(|folder| fs::read_dir(folder).ok())
            .flatten()
            .flatten();
        let twins: Vec<_> = entries
            .filter(|entry| entry.metadata().is_ok_and(|file| file.ino() == inode))
            .collect();
        let mut hidden = Self::default();
        for path in twins.iter().map(fs::DirEntry::path) {
            let aside = path.with_file_name(format!(".{}.layoutlab", files::file_name(&path)));
            fs::rename(&path, &aside).with_context(|| {
                format!(
                    "cannot move {} aside to have it linked again",
                    path.display()
                )
            })?;
            hidden.0.push((path, aside));
        }
        Ok(hidden)
    }
}

impl Drop for Hidden {
    fn drop(&mut self) {
        for (path, aside) in &self.0 {
            let settled = if path.exists() {
                fs::remove_file(aside)
            } else {
                fs::rename(aside, path)
            };
            if let Err(error) = settled {
                crate::output::note(format!(
                    "the old binary is still at {}: {error}",
                    aside.display()
                ));
            }
        }
    }
}
