//! Runs a build, and keeps the link of each image.
//!
//! | file | job |
//! |---|---|
//! | [`building`], [`candidates`] | run the build, and find the images that it makes and the workloads load |
//! | [`hidden`], [`twins`], [`backdated`] | make an up-to-date build link again |
//! | [`watch`], [`inputs`] | note every link of the build, and keep the files that it reads |
//! | [`receipt`] | finds each image's link among them |
//! | [`given`] | takes a file as it is, without a build |
//! | [`libtool`] | finds the program behind libtool's script |

mod backdated;
mod building;
mod candidates;
pub(crate) mod given;
mod hidden;
mod inputs;
pub(crate) mod libtool;
mod receipt;
pub(crate) mod twins;
pub(crate) mod watch;

use std::cell::Cell;
use std::fs;

use anyhow::Result;
use binary::Binary;
use host::text::describe;
use host::{Steps, Watcher, files};
use layout::LinkMap;
use programs::Program;

use crate::baseline::{Baseline, Image, Layout};
use crate::link::Link;
use crate::link::plain_path::{PlainPath, with_path};
use crate::placed::Placed;
use crate::sharing::Sharing;
use building::{Building, Made};

/// The build ran, and none of its links made the program.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NotLinked(String);

/// Builds the program, and replays each link without an order. The program learns of the images that
/// were found, of the real file behind a script of libtool's, and of what its runs must swap in.
pub fn capture(program: &mut Program, steps: &Steps, watcher: &dyn Watcher) -> Result<Baseline> {
    program.check_tools()?;
    probe::check_ptrace()?;
    programs::fetch_sources(program, watcher)?;
    let shelf = steps.folder("shelf", ());
    files::reset_folder(&shelf)?;
    let built = Building::new(steps, &shelf, watcher).run(program);
    fs::remove_dir_all(&shelf)?;
    let ((mut made, loads), named) = (built?, program.build.images.len());

    let (phase, at_fault) = (watcher.begin("Repeating its link", 1), Cell::new(0));
    let mut baseline = loop {
        match replay(&made, named, &at_fault, steps, watcher) {
            Err(error) if at_fault.get() >= named && !probe::interrupted() => {
                let file = made.remove(at_fault.take()).original;
                watcher.note(&format!(
                    "{} is left out: {}",
                    file.display(),
                    describe(&error)
                ));
            }
            baseline => break baseline?,
        }
    };
    drop(phase);
    program.build.found = made.drain(named..).map(|it| it.original).collect();
    loads.apply(program, &mut baseline, steps, watcher)?;
    Ok(baseline)
}

/// After an error, `at_fault` is the index of the image that was being worked on.
fn replay(
    made: &[Made],
    named: usize,
    at_fault: &Cell<usize>,
    steps: &Steps,
    watcher: &dyn Watcher,
) -> Result<Baseline> {
    let each = || {
        made.iter()
            .enumerate()
            .inspect(|&(index, _)| at_fault.set(index))
    };
    let links = each().map(|(_, it)| Link::new(it.receipt.link.clone(), &it.home));
    let links = links.collect::<Result<Vec<_>>>()?;
    let versions = Vec::from_iter(links.iter().map(|link| link.linker.version.clone()));
    let name = catalog::Strategy::INPUT.name;
    let originals = Vec::from_iter(made.iter().map(|it| it.original.clone()));
    let placed = Placed::new(&originals, steps.folder("link", name));
    let map = |image: usize| placed.step.join(format!("map-{image}"));
    let receipts = Vec::from_iter(made.iter().map(|it| &it.receipt));
    let inputs = (
        serde_json::to_vec(&receipts)?,
        &versions,
        &placed.files,
        &steps.own_code,
    );
    at_fault.set(0);
    let digest = steps.once(&placed.step, inputs, || {
        placed.create_folders()?;
        for (index, _) in each() {
            let map = PlainPath::new(&map(index))?;
            let options = [with_path("-Map=", &map.path), "--no-demangle".into()];
            links[index].replay(&options, &placed.files[index])?;
        }
        placed.digest()
    })?;
    placed.mirror_neighbours()?;

    let mut images = Vec::new();
    for (link, (index, made)) in links.into_iter().zip(each()) {
        let (binary, map) = rayon::join(
            || Binary::open(&placed.files[index]),
            || LinkMap::read(&map(index)),
        );
        let (binary, map) = (binary?, map?);
        if let Some(own) = link.linker.replaces {
            let ours = link.linker.kind.name();
            watcher.note(&format!(
                "The build links with {own}, which cannot order functions, so {ours} relinks it."
            ));
        }
        images.push(Image {
            sharing: Sharing::new(&map, &binary, link.linker.kind),
            binary,
            map,
            link: Some(link),
            edits: made.receipt.edits.clone(),
            is_named: index < named,
        });
    }
    let built_digests = Vec::from_iter(receipts.iter().map(|it| it.built.clone()));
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
        foreign_code: None,
        proof: Default::default(),
    })
}
