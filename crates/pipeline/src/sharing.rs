//! Which functions a linker cannot move on their own, as its map of a link shows.

use std::collections::{BTreeSet, HashMap};

use binary::{Binary, FuncId};
use layout::{LinkMap, Unit};
use profile::Run;

use crate::link::LinkerKind;

#[derive(Default)]
pub(crate) struct Sharing {
    /// The functions that move only with others, or not at all.
    pub functions: BTreeSet<String>,
    /// Those of them that the build compiled without function sections, each with its object file.
    own: HashMap<FuncId, String>,
}

/// Shares of the bytes of the functions that ran.
pub(crate) struct Mobility {
    /// What can move function by function.
    pub movable: f64,
    pub stuck_bytes: u64,
    /// What could too, if the build had function sections.
    pub own_stuck: f64,
    /// The object file with the most of that.
    pub example: String,
}

impl Sharing {
    pub(crate) fn new(map: &LinkMap, binary: &Binary, linker: LinkerKind) -> Self {
        let mut sharing = Self::default();
        for unit in map.units().iter().filter(|unit| unit.is_code()) {
            let inside = map.functions_in(unit, binary);
            if inside.len() < 2 && (linker != LinkerKind::Gold || unit.has_own_name()) {
                continue;
            }
            (sharing.functions).extend(inside.clone().map(|id| binary.function(id).name.clone()));
            if unit.name() == ".text" && !is_from_the_system(unit) {
                let file = unit.file().rsplit('/').next().unwrap_or_default();
                sharing.own.extend(inside.map(|id| (id, file.to_owned())));
            }
        }
        sharing
    }

    pub(crate) fn mobility(&self, binary: &Binary, runs: &[Run]) -> Mobility {
        let executed = BTreeSet::from_iter(runs.iter().flat_map(|run| &run.trace));
        let (mut all, mut stuck, mut by_file) = (0, 0, HashMap::<&str, u64>::new());
        for &id in executed {
            let function = binary.function(id);
            all += function.size;
            stuck += function.size * u64::from(self.functions.contains(&function.name));
            if let Some(file) = self.own.get(&id) {
                *by_file.entry(file).or_default() += function.size;
            }
        }
        let share = |bytes: u64| bytes as f64 / all.max(1) as f64;
        let largest = by_file.iter().max_by_key(|&(file, bytes)| (bytes, file));
        Mobility {
            movable: 1.0 - share(stuck),
            stuck_bytes: stuck,
            own_stuck: share(by_file.values().sum()),
            example: largest.map_or("", |(file, _)| file).to_owned(),
        }
    }
}

fn is_from_the_system(unit: &Unit) -> bool {
    let folders = [
        "/lib/",
        "/lib64/",
        "/usr/lib/",
        "/usr/lib64/",
        "/usr/bin/../lib",
    ];
    folders.iter().any(|folder| unit.file().starts_with(folder))
        || unit.file().contains("/lib/rustlib/")
}
