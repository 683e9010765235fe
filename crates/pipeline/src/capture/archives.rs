//! Has lld pack every link of a build, and finds the one that made a file.
//!
//! With `LLD_REPRODUCE` set, lld packs a link's inputs and arguments into that file.
//! Every link of a build uses the same name, so a watcher moves each archive away as
//! it appears, while lld goes on writing it. Afterwards the archives are replayed,
//! likeliest first, until one gives the functions of the binary that was built.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use anyhow::{Result, bail};
use binary::Binary;
use host::{files, tools};
use programs::Program;

use super::likeness::{self, Match};
use crate::advice::BuildSystem;
use crate::link::{ARCHIVE_ROOT, Link};

/// lld's map of the link, beside the unpacked archive.
pub(super) const MAP: &str = "map";

/// Shorter than any link, so that two in a row never share an archive.
const WATCH_INTERVAL: Duration = Duration::from_millis(1);

/// Returns the archives of the build's links, oldest first.
pub(super) fn of_build(program: &Program, catch: &Path) -> Result<Vec<PathBuf>> {
    let fresh = catch.join(ARCHIVE_ROOT).with_extension("tar");
    let mut command = program.build_command()?;
    command.env("LLD_REPRODUCE", &fresh);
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

/// Leaves that link unpacked in `folder`, and returns the digest of its replay.
pub(super) fn unpack_the_link_of(
    program: &Program,
    binary: &Path,
    archives: &[PathBuf],
    folder: &Path,
    lld: &Path,
) -> Result<String> {
    let system = BuildSystem::of(program);
    let built = Binary::open(binary).map_err(|error| match error {
        binary::Error::Stripped { .. } => anyhow::anyhow!(
            "{} is stripped, so its functions have no names to order; {}",
            binary.display(),
            system.keep_symbols()
        ),
        other => other.into(),
    })?;
    if !likeness::was_linked_by_lld(&built)
        && archives
            .iter()
            .all(|archive| !names_output(archive, binary))
    {
        bail!(
            "{} was not linked by lld, the only linker whose link can be captured and reordered; {}",
            binary.display(),
            system.use_lld(binary)
        );
    }
    let (named, others): (Vec<_>, Vec<_>) = archives
        .iter()
        .rev()
        .partition(|archive| names_output(archive, binary));
    // Of several links with the right name, such as two configurations, an exact match goes first.
    let rivals = if named.len() > 1 { &named[..] } else { &[] };
    let attempts = [
        (rivals, Match::Bytes),
        (&named, Match::MostFunctions),
        (&others, Match::Functions),
    ];
    let (output, map) = (folder.join("replayed"), folder.join(MAP));
    let options = [
        format!("--Map={}", map.display()),
        "--no-demangle".to_owned(),
    ];
    let mut first_failure = None;
    for (archives, wanted) in attempts {
        for archive in archives {
            let replayed = Link::unpack(archive, folder, lld)
                .and_then(|link| link.replay(&options, &output))
                .and_then(|()| Ok(Binary::open(&output)?));
            match replayed {
                Ok(replayed) if wanted.holds(&built, &replayed) => {
                    let digest = files::digest(replayed.bytes());
                    fs::remove_file(output)?;
                    return Ok(digest);
                }
                Ok(_) => {}
                Err(error) => drop(first_failure.get_or_insert(error)),
            }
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

/// Whether the archived link's output has the binary's name, as Cargo spells it too.
pub(super) fn names_output(archive: &Path, binary: &Path) -> bool {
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
