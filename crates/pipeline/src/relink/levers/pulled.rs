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
