//! A program's images as they were captured, and as they are linked again.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use binary::{Binary, FuncId};
use layout::LinkMap;
use profile::{Profile, Run};

use crate::link::edits::Edits;
use crate::link::{Link, Linker};
use crate::loads::Proof;
use crate::placed::Placed;
use crate::sharing::Sharing;

/// What every layout of a program is made from.
pub struct Baseline {
    /// In the order of the program's.
    pub images: Vec<Image>,
    /// The layout without any order. Runs and orders name the functions of its files.
    pub input: Layout,
    /// The files that the build made, where it left them.
    pub built: Layout,
    /// Changes when a replay of one of the links would.
    pub(crate) link_digest: String,
    /// A sentence, if much of the code that the runs use is in none of the images.
    pub foreign_code: Option<String>,
    pub(crate) proof: Proof,
}

/// An executable or shared library that the build links.
pub struct Image {
    /// As the layout `input` has it.
    pub binary: Binary,
    pub(crate) map: LinkMap,
    /// `None` for a file that was given without its build.
    pub(crate) link: Option<Link>,
    /// What the build does after linking. `None` if that cannot be repeated.
    pub(crate) edits: Option<Edits>,
    pub(crate) sharing: Sharing,
    /// If not, it was found, and a failure to lay it out only leaves it as it is.
    pub(crate) is_named: bool,
}

/// All the images of a program, linked in one way.
#[derive(Clone)]
pub struct Layout {
    pub name: String,
    /// Of its files.
    pub digest: String,
    /// The least share of an image's order that was found applied, if it has an order.
    pub applied: Option<f64>,
    /// The milliseconds that ordering took.
    pub order_ms: Option<f64>,
    /// A digest of what its order was made from, if of anything but the code.
    pub trained_on: Option<String>,
    /// Whether a tool has changed its code, and not only moved it.
    pub is_rewritten: bool,
    /// The images that it has as the build links them, each with the reason.
    pub left: BTreeMap<usize, String>,
    pub(crate) placed: Placed,
}

impl Baseline {
    /// The image that workloads run.
    pub fn main(&self) -> &Image {
        &self.images[0]
    }

    /// Whether the build itself links with an order file.
    pub fn has_own_order(&self) -> bool {
        let mut links = self.images.iter().flat_map(|image| &image.link);
        links.any(|link| !link.own_ordering().is_empty())
    }
}

impl Image {
    /// The one that relinks it, unless it was given without its build.
    pub fn linker(&self) -> Option<&Linker> {
        self.link.as_ref().map(|link| &link.linker)
    }

    pub(crate) fn link(&self) -> Result<&Link> {
        (self.link.as_ref()).context("a file that is given without its build cannot be relinked")
    }

    /// Writes `input` with its relocations, as anyone would link it for BOLT.
    pub fn link_for_bolt(&self, output: &Path) -> Result<()> {
        self.link()?.replay(&["--emit-relocs"], output)
    }

    /// The same for a file to ship.
    pub(crate) fn write_with_relocations(&self, options: &[OsString], output: &Path) -> Result<()> {
        match &self.link {
            Some(link) => link.replay_with_relocations(options, output),
            None => host::files::link_or_copy(self.binary.path(), output),
        }
    }

    /// Each list of this image's functions, as the functions of another of its layouts.
    pub fn functions_in(&self, linked: &Binary, lists: &[&[FuncId]]) -> Vec<Vec<FuncId>> {
        if let Some(moves) = self.binary.moves_to(linked) {
            let moved = |list: &&[FuncId]| list.iter().map(|&id| moves.function(id)).collect();
            return lists.iter().map(moved).collect();
        }
        let runs = Vec::from_iter(lists.iter().map(|list| Run::traced(list.to_vec())));
        let matched = Profile::new(&self.binary, &runs).resolve(linked).runs;
        matched.into_iter().map(|run| run.trace).collect()
    }
}

impl Layout {
    pub(crate) fn unordered(name: &str, placed: Placed, digest: String) -> Self {
        Self {
            name: name.to_owned(),
            digest,
            applied: None,
            order_ms: None,
            trained_on: None,
            is_rewritten: false,
            left: BTreeMap::new(),
            placed,
        }
    }

    /// The file that workloads run.
    pub fn path(&self) -> &Path {
        &self.placed.files[0]
    }

    /// A file for each image.
    pub fn files(&self) -> &[PathBuf] {
        &self.placed.files
    }

    /// The images that it has laid out.
    pub fn laid_out(&self) -> impl Iterator<Item = usize> {
        (0..self.files().len()).filter(|image| !self.left.contains_key(image))
    }

    /// What reports and output folders call each image: its path from the first one's folder if it
    /// lies below that, or else as little of its path as tells it from the others.
    pub fn image_names(&self) -> Vec<String> {
        let originals = &self.placed.originals;
        let name = |file: &PathBuf| {
            let below = file
                .strip_prefix(originals[0].with_file_name(""))
                .map(Path::to_owned);
            let mut ends = (1..file.iter().count())
                .rev()
                .map(|skipped| PathBuf::from_iter(file.iter().skip(skipped)));
            let is_own = |end: &PathBuf| {
                !originals
                    .iter()
                    .any(|other| other != file && other.ends_with(end))
            };
            let end = below.ok().or_else(|| ends.find(is_own));
            end.unwrap_or_else(|| file.iter().skip(1).collect())
                .display()
                .to_string()
        };
        originals.iter().map(name).collect()
    }

    /// Its own folder in the cache, which sets it apart from others of its name.
    pub fn folder(&self) -> &Path {
        &self.placed.step
    }

    /// For lld: the order of the image at that index, if it has one.
    pub fn order_file(&self, image: usize) -> Option<PathBuf> {
        let has_one = self.applied.is_some() && !self.left.contains_key(&image);
        has_one.then(|| self.placed.order_file(image))
    }

    /// The same in the format of the image's own linker, if that was given an order.
    pub fn order_for_linker(&self, image: usize) -> Option<PathBuf> {
        self.order_file(image)?;
        Some(self.placed.order_for_linker(image)).filter(|file| file.exists())
    }
}

/// What a library is called from one release to the next: `libfoo.so` for `libfoo.so.1.2`.
pub fn without_version(name: &str) -> &str {
    name.rfind(".so.")
        .map_or(name, |at| &name[..at + ".so".len()])
}
