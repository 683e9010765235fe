//! Runs a build once, and keeps the link of each image.
//!
//! | file | job |
//! |---|---|
//! | [`hidden`] | makes an up-to-date build link again |
//! | [`archives`] | has lld pack every link of the build, and finds each image's among them |
//! | [`likeness`] | whether a replayed link is the one that made a file |
//! | [`sections`] | how much of the code cannot move function by function |

mod archives;
mod hidden;
mod likeness;
mod sections;

use std::fs;
use std::iter::zip;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use binary::Binary;
use host::{Steps, Watcher, files, tools};
use layout::LinkMap;
use programs::Program;
use serde::{Deserialize, Serialize};

use crate::advice::BuildSystem;
use crate::baseline::{Baseline, Image, Layout};
use crate::link::Link;
use crate::placed::Placed;
use hidden::Hidden;
use sections::SectionSharing;

const RECEIPT: &str = "receipt.json";

/// Lies beside an unpacked link: the digests of the file that the build made, and of the replay.
#[derive(Hash, Serialize, Deserialize)]
struct Receipt {
    built: String,
    replayed: String,
}

/// Builds the program, replays each link unchanged, and refuses a build that cannot be reordered.
pub fn capture(
    program: &Program,
    lld: &Path,
    steps: &Steps,
    watcher: &dyn Watcher,
) -> Result<Baseline> {
    program.check_tools()?;
    programs::fetch_sources(program, watcher)?;
    let title = format!("Building {} and capturing its link", program.name);
    let _phase = watcher.begin(&title, 1);

    let built = Vec::from_iter(program.built_images());
    let folders = Vec::from_iter((0..built.len()).map(|image| steps.folder("capture", image)));
    let catch = steps.folder("archives", ());
    let archives = build(program, &built, &folders, &catch, watcher)?;
    let mut receipts = Vec::new();
    for (file, folder) in zip(&built, &folders) {
        let built = files::digest_file(file)?;
        let was_linked_again = archives.iter().any(|it| archives::names_output(it, file));
        receipts.push(match kept(folder, &built) {
            Some(receipt) if !was_linked_again => receipt,
            _ => {
                let replayed = archives::unpack_the_link_of(program, file, &archives, folder, lld)?;
                let receipt = Receipt { built, replayed };
                files::write_whole(&folder.join(RECEIPT), serde_json::to_vec(&receipt)?)?;
                receipt
            }
        });
    }
    fs::remove_dir_all(&catch)?;

    let link_digest = files::digest((receipts, tools::version(lld)));
    let originals = built.iter().map(|file| file.canonicalize());
    let originals = originals.collect::<Result<Vec<_>, _>>()?;
    let name = catalog::Strategy::INPUT.name;
    let placed = Placed::new(&originals, steps.folder("link", name));
    let digest = steps.once(&placed.step, (&link_digest, &placed.files), || {
        placed.create_folders()?;
        for (folder, file) in zip(&folders, &placed.files) {
            Link::at(folder, lld).replay(&[], file)?;
        }
        placed.digest()
    })?;
    placed.mirror_neighbours()?;

    let mut images = Vec::new();
    for ((folder, file), name) in zip(&folders, &placed.files).zip(&program.build.images) {
        let (binary, map) = (
            Binary::open(file)?,
            LinkMap::read(&folder.join(archives::MAP))?,
        );
        let sharing = SectionSharing::new(&map, &binary);
        sharing.judge(name, BuildSystem::of(program), watcher)?;
        images.push(Image {
            binary,
            map,
            link: Link::at(folder, lld),
            sharing: sharing.functions,
        });
    }
    // Two builds may give the same file from other sections.
    let sharing = Vec::from_iter(images.iter().map(|image| &image.sharing));
    Ok(Baseline {
        link_digest: files::digest((link_digest, sharing)),
        images,
        input: Layout::unordered(name, placed, digest),
    })
}

fn kept(folder: &Path, built: &str) -> Option<Receipt> {
    let receipt: Receipt = serde_json::from_slice(&fs::read(folder.join(RECEIPT)).ok()?).ok()?;
    (receipt.built == built).then_some(receipt)
}

/// Returns the archives of the build's links, which it leaves in `catch`.
fn build(
    program: &Program,
    built: &[PathBuf],
    folders: &[PathBuf],
    catch: &Path,
    watcher: &dyn Watcher,
) -> Result<Vec<PathBuf>> {
    let mut hidden = Hidden::new(watcher);
    for (file, folder) in zip(built, folders) {
        // A build that is up to date links nothing, unless its file has gone.
        if files::digest_file(file).is_ok_and(|digest| kept(folder, &digest).is_none()) {
            hidden.hide(file)?;
        }
    }
    files::reset_folder(catch)?;
    let archives = archives::of_build(program, catch)?;
    for file in built {
        ensure!(
            file.is_file(),
            "the build succeeded but did not make {}; give the path of the linked program \
             (--binary, or `binary` in a manifest)",
            file.display()
        );
    }
    Ok(archives)
}
