//! The account of one image's levers, as `plan.json` has it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use binary::{Hint, Reading};
use catalog::Lever;
use host::files;
use serde::{Deserialize, Serialize};

use crate::baseline::Layout;

const FILE: &str = "pulled.json";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pulled {
    pub data: Option<Data>,
    pub hints: Option<Hints>,
    pub packing: Option<Packing>,
    /// Each of the others, with the reason.
    pub left: BTreeMap<Lever, String>,
    /// Whether the link or a check failed with the levers, so that the file was made without.
    pub has_failed: bool,
    /// What packing would save, if only the version of glibc stands in its way.
    pub bytes_for_newer_glibc: Option<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Data {
    pub sections: Vec<String>,
    pub bytes: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Hints {
    pub section: String,
    pub added_bytes: usize,
    pub early_bytes: u64,
    pub bytes_in_large_pieces: u64,
    /// Why some of the file is not read in large pieces, although that would be quicker.
    pub limited_since: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Packing {
    pub relocations: u64,
    pub saved_bytes: u64,
}

impl Pulled {
    pub const SWITCHED_OFF: &str = "it was switched off";

    /// Of an image of a layout that was planned.
    pub fn of(layout: &Layout, image: usize) -> Result<Self> {
        Ok(serde_json::from_slice(&fs::read(
            layout.placed.levers(image).join(FILE),
        )?)?)
    }

    /// Summed over the images.
    pub fn of_all(layout: &Layout) -> Result<Self> {
        let each = layout.laid_out().map(|image| Self::of(layout, image));
        Ok(Self::sum(each.collect::<Result<Vec<_>>>()?))
    }

    /// A lever counts as left only if it was left in all.
    pub fn sum(each: impl IntoIterator<Item = Self>) -> Self {
        each.into_iter().reduce(Self::plus).unwrap_or_default()
    }

    fn plus(mut self, other: Self) -> Self {
        fn both<T>(a: Option<T>, b: Option<T>, sum: impl FnMut(T, T) -> T) -> Option<T> {
            a.into_iter().chain(b).reduce(sum)
        }
        self.left.retain(|lever, _| other.left.contains_key(lever));
        Self {
            data: both(self.data, other.data, |mut a, b| {
                a.sections.retain(|it| !b.sections.contains(it));
                Data {
                    sections: [b.sections, a.sections].concat(),
                    bytes: a.bytes + b.bytes,
                }
            }),
            hints: both(self.hints, other.hints, |a, b| Hints {
                added_bytes: a.added_bytes + b.added_bytes,
                early_bytes: a.early_bytes + b.early_bytes,
                bytes_in_large_pieces: a.bytes_in_large_pieces + b.bytes_in_large_pieces,
                limited_since: a.limited_since.or(b.limited_since),
                section: a.section,
            }),
            packing: both(self.packing, other.packing, |a, b| Packing {
                relocations: a.relocations + b.relocations,
                saved_bytes: a.saved_bytes + b.saved_bytes,
            }),
            left: self.left,
            has_failed: self.has_failed || other.has_failed,
            bytes_for_newer_glibc: both(
                self.bytes_for_newer_glibc,
                other.bytes_for_newer_glibc,
                |a, b| a + b,
            ),
        }
    }

    pub fn has_any(&self) -> bool {
        self.left.len() < Lever::ALL.len()
    }

    /// Takes back every lever that was pulled.
    pub fn give_up(&mut self, why: &str) {
        for &lever in Lever::ALL {
            self.left.entry(lever).or_insert_with(|| why.into());
        }
        (self.data, self.hints, self.packing, self.has_failed) = (None, None, None, true);
    }

    pub(super) fn save(&self, folder: &Path) -> Result<()> {
        files::write_whole(&folder.join(FILE), serde_json::to_vec(self)?)
    }
}

impl Hints {
    pub(super) fn of(hints: &[Hint], limited_since: Option<String>) -> Self {
        let bytes = |reading| {
            let alike = hints.iter().filter(|it| it.reading == reading);
            alike.map(|it| it.addresses.end - it.addresses.start).sum()
        };
        Self {
            section: Hint::SECTION.into(),
            added_bytes: Hint::SECTION_BYTES,
            limited_since,
            early_bytes: bytes(Reading::Early),
            bytes_in_large_pieces: bytes(Reading::InLargePieces),
        }
    }
}
