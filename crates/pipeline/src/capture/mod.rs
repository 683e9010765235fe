//! Runs a build once, and keeps the link of each image.
//!
//! | file | job |
//! |---|---|
//! | [`hidden`], [`twins`] | make an up-to-date build link again |
//! | [`watch`], [`inputs`] | note every link of the build, and keep the files that it reads |
//! | [`receipt`] | finds each image's link among them |
//! | [`given`] | takes a file as it is, without a build |
//! | [`libtool`] | finds the program behind libtool's script |

pub(crate) mod given;
mod hidden;
mod inputs;
pub(crate) mod libtool;
mod receipt;
pub(crate) mod twins;
pub(crate) mod watch;

use std::fs;
use std::iter::zip;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use binary::Binary;
use host::{Steps, Watcher, files};
use layout::LinkMap;
use programs::Program;

use crate::baseline::{Baseline, Image, Layout};
use crate::link::Link;
use crate::link::plain_path::{PlainPath, with_path};
use crate::placed::Placed;
use crate::sharing::Sharing;
use hidden::Hidden;
use receipt::Receipt;

/// The build ran, and none of its links made the program.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NotLinked(String);

/// Builds the program, and replays each link without an order. Where the program names a script
/// of libtool's, it is changed to name the real file.
pub fn capture(program: &mut Program, steps: &Steps, watcher: &dyn Watcher) -> Result<Baseline> {
    program.check_tools()?;
    probe::check_ptrace()?;
    programs::fetch_sources(program, watcher)?;
    let homes =
        Vec::from_iter((0..program.build.images.len()).map(|it| steps.folder("capture", it)));
    let shelf = steps.folder("shelf", ());
    files::reset_folder(&shelf)?;
    let built = build(program, &homes, &shelf, watcher);
    fs::remove_dir_all(&shelf)?;
    let (originals, receipts): (Vec<_>, Vec<_>) = built?.into_iter().unzip();

    let _phase = watcher.begin("Repeating its link", 1);
    let links = zip(&receipts, &homes).map(|(receipt, home)| Link::new(receipt.link.clone(), home));
    let links = links.collect::<Result<Vec<_>>>()?;
    let versions = Vec::from_iter(links.iter().map(|link| link.linker.version.clone()));
    let name = catalog::Strategy::INPUT.name;
    let placed = Placed::new(&originals, steps.folder("link", name));
    let map = |image: usize| placed.step.join(format!("map-{image}"));
    let inputs = (
        serde_json::to_vec(&receipts)?,
        &versions,
        &placed.files,
        &steps.own_code,
    );
    let digest = steps.once(&placed.step, inputs, || {
        placed.create_folders()?;
        for (image, (link, file)) in zip(&links, &placed.files).enumerate() {
            let map = PlainPath::new(&map(image))?;
            link.replay(
                &[with_path("-Map=", &map.path), "--no-demangle".into()],
                file,
            )?;
        }
        placed.digest()
    })?;
    placed.mirror_neighbours()?;

    let built_digests = Vec::from_iter(receipts.iter().map(|it| it.built.clone()));
    let mut images = Vec::new();
    for (image, (link, receipt)) in zip(links, receipts).enumerate() {
        let (binary, map) = rayon::join(
            || Binary::open(&placed.files[image]),
            || LinkMap::read(&map(image)),
        );
        let (binary, map) = (binary?, map?);
        if let Some(own) = link.linker.replaces {
            let ours = link.linker.kind.name();
            watcher.note(&format!(
                "The build links with {own}, which cannot order functions, so {ours} relinks it."
            ));
        }
        let sharing = Sharing::new(&map, &binary, link.linker.kind);
        images.push(Image {
            binary,
            map,
            link: Some(link),
            edits: receipt.edits,
            sharing,
        });
    }
    // Two builds may give the same file from other sections.
    let sharing = Vec::from_iter(images.iter().map(|image| &image.sharing.functions));
    Ok(Baseline {
        link_digest: files::digest((&digest, &built_digests, versions, sharing)),
        built: Layout::unordered(
            "the build's file",
            placed.in_place(),
            built_digests.join("+"),
        ),
        input: Layout::unordered(name, placed, digest),
        images,
    })
}

/// Returns the canonical path of each image, and how it was made.
fn build(
    program: &mut Program,
    homes: &[PathBuf],
    shelf: &Path,
    watcher: &dyn Watcher,
) -> Result<Vec<(PathBuf, Receipt)>> {
    let _phase = watcher.begin(&format!("Building {}", program.name), 0);
    let mut hidden = Hidden::new(watcher);
    for (file, home) in zip(program.built_images(), homes) {
        hidden::settle(&file).with_context(|| format!("cannot put {} back", file.display()))?;
        let real = libtool::wrapper_of(&file).map_or(file.clone(), |it| libtool::program_of(&it));
        if !real.is_file() {
            continue;
        }
        let digest = files::digest_file(&real)?;
        // A build that is up to date links nothing, unless its file has gone.
        if Receipt::kept(home, &digest).is_none() {
            if Receipt::last(home).is_some_and(|last| last.built != digest) {
                watcher.note(&format!(
                    "{} has changed since layoutlab saw it linked, so the build makes it anew.",
                    file.display()
                ));
            }
            hidden.hide(&file, shelf)?;
        }
    }
    let seen = watch::build(program, shelf)?;
    libtool::unwrap(program);
    let receipt = |(file, home): (PathBuf, &PathBuf)| {
        ensure!(
            file.is_file(),
            NotLinked(format!(
                "the build succeeded but did not make {}; give the path of the linked program \
             (--binary, or `binary` in a manifest)",
                file.display()
            ))
        );
        let file = file.canonicalize()?;
        Ok((file.clone(), Receipt::for_file(&file, &seen, home)?))
    };
    zip(program.built_images(), homes).map(receipt).collect()
}
