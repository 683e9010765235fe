//! Which functions a linker cannot move on their own, as its map of a link shows.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};
use binary::Binary;
use host::Watcher;
use layout::{LinkMap, Unit};

use crate::advice::BuildSystem;

/// Shares of the program's own code that cannot move function by function.
const SHARING_TO_REFUSE: f64 = 0.5;
const SHARING_TO_MENTION: f64 = 0.1;

#[derive(Default)]
pub(super) struct SectionSharing {
    /// The functions whose input section holds others too.
    pub functions: BTreeSet<String>,
    /// Of the code outside system libraries, the share that was compiled without function sections.
    own_share: f64,
    /// The largest object file of that kind.
    example: String,
}

impl SectionSharing {
    pub(super) fn new(map: &LinkMap, binary: &Binary) -> Self {
        let mut sharing = Self::default();
        let (mut own_bytes, mut own_shared_bytes, mut largest) = (0, 0, 0);
        for unit in map.units().iter().filter(|unit| unit.is_code()) {
            let inside = map.functions_in(unit, binary);
            let count = inside.len();
            if count > 1 {
                (sharing.functions).extend(inside.map(|id| binary.function(id).name.clone()));
            }
            if count == 0 || is_from_the_system(unit) {
                continue;
            }
            own_bytes += unit.size();
            if count > 1 && unit.name() == ".text" {
                own_shared_bytes += unit.size();
                if unit.size() > largest {
                    largest = unit.size();
                    sharing.example = unit.file().rsplit('/').next().unwrap_or_default().into();
                }
            }
        }
        sharing.own_share = own_shared_bytes as f64 / own_bytes.max(1) as f64;
        sharing
    }

    pub(super) fn judge(
        &self,
        image: &Path,
        system: BuildSystem,
        watcher: &dyn Watcher,
    ) -> Result<()> {
        let finding = format!(
            "{:.0}% of the code of {} was compiled without function sections ({}, for one), so a \
             linker cannot move its functions apart; {}",
            self.own_share * 100.0,
            image.display(),
            self.example,
            system.function_sections(),
        );
        if self.own_share > SHARING_TO_REFUSE {
            bail!(finding);
        }
        if self.own_share > SHARING_TO_MENTION {
            watcher.note(&finding);
        }
        Ok(())
    }
}

/// Paths in a captured link have lost their leading slash.
fn is_from_the_system(unit: &Unit) -> bool {
    let file = unit.file().trim_start_matches(['.', '/']);
    ["lib/", "lib64/", "usr/lib/", "usr/lib64/"]
        .iter()
        .any(|folder| file.starts_with(folder))
}
