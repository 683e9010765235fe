//! Runs a build once, and keeps the link that made its binary.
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
use serde::{Deserialize, Serialize};

use super::SectionSharing;
use super::advice::BuildSystem;
use super::hidden::Hidden;
use super::likeness::{self, Match};
use super::replay::{ARCHIVE_ROOT, Link};
use crate::program::Program;
use crate::{files, tools};

/// Shorter than any link, so that two in a row never share an archive.
const WATCH_INTERVAL: Duration = Duration::from_millis(1);

/// The link of a built binary.
#[derive(Serialize, Deserialize)]
pub(crate) struct Capture {
    pub binary_digest: String,
    /// Two builds may give the same binary and still differ in this.
    pub sharing: SectionSharing,
}

/// Leaves the link unpacked in `folder`.
pub(crate) fn build_and_capture(
    program: &Program,
    folder: &Path,
    lld: &Path,
) -> Result<(Link, Capture)> {
    let binary = program.folder.join(&program.build.binary);
    let receipt = folder.join("capture.json");
    let kept = |digest: &str| {
        let capture: Capture = serde_json::from_slice(&fs::read(&receipt).ok()?).ok()?;
        (capture.binary_digest == digest).then_some(capture)
    };

    // A build that is up to date links nothing, unless its binary has gone.
    let must_relink = files::digest_file(&binary).is_ok_and(|digest| kept(&digest).is_none());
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

    let binary_digest = files::digest_file(&binary)?;
    let was_linked_again = archives
        .iter()
        .any(|archive| names_output(archive, &binary));
    let capture = match kept(&binary_digest) {
        Some(capture) if !was_linked_again => capture,
        _ => {
            let sharing = unpack_the_link_of(program, &binary, archives, folder, lld)?;
            let capture = Capture {
                binary_digest,
                sharing,
            };
            files::write_whole(&receipt, serde_json::to_vec(&capture)?)?;
            capture
        }
    };
    fs::remove_dir_all(&catch)?;
    Ok((Link::at(folder, lld), capture))
}

/// Returns the archives of the build's links, oldest first.
fn build(program: &Program, catch: &Path) -> Result<Vec<PathBuf>> {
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

fn unpack_the_link_of(
    program: &Program,
    binary: &Path,
    mut archives: Vec<PathBuf>,
    folder: &Path,
    lld: &Path,
) -> Result<SectionSharing> {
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
    archives.reverse();
    let (named, others): (Vec<_>, Vec<_>) = archives
        .iter()
        .partition(|archive| names_output(archive, binary));
    // Of several links with the right name, such as two configurations, an exact match goes first.
    let rivals = if named.len() > 1 { &named[..] } else { &[] };
    let attempts = [
        (rivals, Match::Bytes),
        (&named, Match::MostFunctions),
        (&others, Match::Functions),
    ];
    let (output, map) = (folder.join("replayed"), folder.join("map"));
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
                    let sharing = SectionSharing::read(&map, &replayed)?;
                    [output, map].iter().try_for_each(fs::remove_file)?;
                    return Ok(sharing);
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
