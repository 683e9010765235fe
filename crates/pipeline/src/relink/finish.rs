//! Turns a layout into files to ship: all that the build would have made, apart from the order.

use std::collections::HashSet;
use std::fs;
use std::iter::zip;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use binary::Outline;
use host::{Steps, files};

use super::levers;
use crate::baseline::{Baseline, Image, Layout};
use crate::capture::watch::code_digest;
use crate::check::Failed;
use crate::link::arguments::Purpose;
pub use crate::link::edits::DebugFile;
use crate::placed::Placed;

pub struct Finished {
    pub layout: Layout,
    pub debug_files: Vec<DebugFile>,
    /// The tools that the build ran after linking, and that we ran too.
    pub repeated: Vec<String>,
    /// Whether the build also changed a file in a way that could not be repeated.
    pub is_incomplete: bool,
    /// In what the files differ from the build's, such as `run paths`. Empty unless they are
    /// incomplete or another linker made them.
    pub differences: Vec<&'static str>,
    /// Whether the build's link wrote a map, which describes the old layout.
    pub outdates_map: bool,
}

/// An image that `ordered` has left is the build's own file.
pub fn finish(baseline: &Baseline, ordered: &Layout, steps: &Steps) -> Result<Finished> {
    let placed = Placed::new(
        &baseline.input.placed.originals,
        steps.folder("link", "finished"),
    );
    files::reset_folder(&placed.step)?;
    placed.create_folders()?;
    let mut finished = Finished {
        layout: Layout {
            placed,
            ..ordered.clone()
        },
        debug_files: Vec::new(),
        repeated: Vec::new(),
        is_incomplete: false,
        differences: Vec::new(),
        outdates_map: false,
    };
    for (index, image) in baseline.images.iter().enumerate() {
        let placed = &finished.layout.placed;
        match ordered.left.contains_key(&index) {
            true => copy(&placed.originals[index], &placed.files[index])?,
            false => finished.add(image, ordered, index)?,
        }
    }
    let (mut tools, mut subjects) = (HashSet::new(), HashSet::new());
    finished.repeated.retain(|it| tools.insert(it.clone()));
    finished.differences.retain(|it| subjects.insert(*it));
    finished.layout.digest = finished.layout.placed.digest()?;
    finished.layout.placed.mirror_neighbours()?;
    Ok(finished)
}

/// The build's own files, in a place like any layout's, so that the two can be timed fairly.
pub fn copy_of_built(baseline: &Baseline, steps: &Steps) -> Result<Layout> {
    let placed = Placed::new(
        &baseline.input.placed.originals,
        steps.folder("link", "built"),
    );
    files::reset_folder(&placed.step)?;
    placed.create_folders()?;
    zip(&placed.originals, &placed.files).try_for_each(|(from, to)| copy(from, to))?;
    placed.mirror_neighbours()?;
    Ok(Layout {
        placed,
        ..baseline.built.clone()
    })
}

/// Files of another evaluation, in a place like any layout's. There is one for each image.
pub fn adopted(
    baseline: &Baseline,
    name: &str,
    sources: &[PathBuf],
    steps: &Steps,
) -> Result<Layout> {
    let placed = Placed::new(
        &baseline.input.placed.originals,
        steps.folder("link", ("adopted", name)),
    );
    files::reset_folder(&placed.step)?;
    placed.create_folders()?;
    zip(sources, &placed.files).try_for_each(|(from, to)| files::link_or_copy(from, to))?;
    placed.mirror_neighbours()?;
    let digest = placed.digest()?;
    Ok(Layout::unordered(name, placed, digest))
}

impl Finished {
    /// The symbols of an image's order, as `verify` takes them.
    pub fn order(&self, image: usize) -> Result<Vec<u8>> {
        let file = self.layout.placed.order_file(image);
        fs::read(&file).with_context(|| format!("cannot read {}", file.display()))
    }

    fn add(&mut self, image: &Image, ordered: &Layout, index: usize) -> Result<()> {
        let placed = &self.layout.placed;
        let (original, file) = (&placed.originals[index], &placed.files[index]);
        let scratch = placed.step.join(format!("edits-{index}"));
        files::create_folder(&scratch)?;
        let (link, proven) = (image.link.as_ref(), &ordered.files()[index]);
        let mut result = proven.clone();
        if let Some(link) = link.filter(|link| !link.is_replay_as_built()) {
            let linked = scratch.join("linked");
            if !ordered.is_rewritten {
                let order = ordered.placed.order_for_linker(index);
                let order = link.linker.kind.order_options(&order);
                levers::repeat(&ordered.placed.levers(index), proven, &linked, |options| {
                    link.replay_as_built(&[order, options].concat(), &linked)
                })?;
                result = linked;
            } else if link.strip_as_built(proven, &linked)? {
                result = linked;
            }
        }
        let is_incomplete = link.is_some() && image.edits.is_none();
        if let Some(edits) = &image.edits {
            let (edited, debug_files) = edits.repeat(&result, &scratch)?;
            result = edited;
            self.debug_files.extend(debug_files);
            self.repeated.extend(edits.tools());
        }
        copy(&result, file)?;
        copy(&ordered.placed.order_file(index), &placed.order_file(index))?;
        fs::set_permissions(file, original.metadata()?.permissions())?;

        // A stripped file cannot be read back, but its code can be held against that of one which was.
        ensure!(
            code_digest(file) == code_digest(proven),
            Failed(format!(
                "two links in one order gave different code, so the order of {} cannot be proven; \
                 make the link reproducible",
                file.display()
            ))
        );
        let outlines = Outline::read(original).zip(Outline::read(file));
        let differences =
            outlines.map_or(vec!["headers"], |(built, ours)| built.differences(&ours));
        ensure!(
            differences.is_empty()
                || is_incomplete
                || link.is_some_and(|it| it.linker.replaces.is_some()),
            Failed(format!(
                "the relinked file differs from the build's in its {}; compare {} with {}",
                differences.join(", "),
                file.display(),
                original.display()
            ))
        );
        self.differences.extend(differences);
        self.is_incomplete |= is_incomplete;
        self.outdates_map |= link.is_some_and(|it| it.has(Purpose::Map));
        Ok(())
    }
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    fs::copy(from, to)
        .map(drop)
        .with_context(|| format!("cannot write {}", to.display()))
}
