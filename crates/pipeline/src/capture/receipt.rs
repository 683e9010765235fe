//! Which of a build's links made a file, kept for the next run in case the build is up to date then.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Result, anyhow};
use host::files;
use host::text::describe;
use serde::{Deserialize, Serialize};

use super::inputs::{self, Stamp};
use super::watch::{Seen, SeenLink, code_digest};
use crate::link::Captured;
use crate::link::edits::Edits;

const FILE: &str = "receipt.json";

#[derive(Serialize, Deserialize)]
pub(super) struct Receipt {
    /// The digest of the file that the build left.
    pub built: String,
    pub link: Captured,
    /// `None` if the build changed the linked file in a way that cannot be repeated.
    pub edits: Option<Edits>,
    /// The inputs that a replay reads where the build did.
    in_place: Vec<(OsString, Stamp)>,
}

impl Receipt {
    pub(super) fn last(home: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(home.join(FILE)).ok()?).ok()
    }

    /// The one in `home`, if it is for this file and its link can still be replayed.
    pub(super) fn kept(home: &Path, built: &str) -> Option<Self> {
        let receipt = Self::last(home)?;
        let is_same = |(path, stamp): &(OsString, Stamp)| Stamp::of(path.as_ref()) == Some(*stamp);
        let has_folder = receipt.link.invocation.folder().is_dir();
        (receipt.built == built && has_folder && receipt.in_place.iter().all(is_same))
            .then_some(receipt)
    }

    pub(super) fn for_file(file: &Path, seen: &Seen, home: &Path) -> Result<Self> {
        let built = files::digest_file(file)?;
        let latest_first = || seen.links.iter().rev();
        let with_edits = latest_first().find_map(|link| {
            Some((
                link,
                Edits::between(&link.digest, link.modified, &built, &seen.edits)?,
            ))
        });
        if let Some((link, edits)) = with_edits {
            return Self::keep(link, Some(edits), built, home);
        }
        if let Some(kept) = Self::kept(home, &built) {
            return Ok(kept);
        }
        let code = code_digest(file);
        let link = (latest_first().find(|link| Some(&link.code_digest) == code.as_ref()))
            .or_else(|| latest_first().find(|link| link.output == file));
        Self::keep(
            link.ok_or_else(|| not_linked(file, seen))?,
            None,
            built,
            home,
        )
    }

    fn keep(seen: &SeenLink, edits: Option<Edits>, built: String, home: &Path) -> Result<Self> {
        let inputs = seen
            .inputs
            .as_ref()
            .map_err(|error| anyhow!(describe(error)))?;
        // First of all, so that a folder cleared in part does not pass for a whole one.
        let _ = fs::remove_file(home.join(FILE));
        files::reset_folder(home)?;
        let mut link = seen.captured.clone();
        let in_place = inputs::settle(&mut link.invocation, inputs, home)?;
        let receipt = Self {
            built,
            link,
            edits,
            in_place,
        };
        files::write_whole(&home.join(FILE), serde_json::to_vec(&receipt)?)?;
        Ok(receipt)
    }
}

fn not_linked(file: &Path, seen: &Seen) -> anyhow::Error {
    match binary::Binary::open(file) {
        Ok(_) | Err(binary::Error::Stripped { .. }) => anyhow!(super::NotLinked(format!(
            "none of the build's {} links made {}; if the build only copies it, or found it up to \
             date, name the file that the linker writes, or clean the build; if a container or a \
             build server links it, run layoutlab there",
            seen.links.len(),
            file.display()
        ))),
        Err(error) => error.into(),
    }
}
