//! Gathers the data that the executed code refers to, so that fewer pages hold it.
//!
//! A unit of data is *used* if a function that ran has its address, or if a used unit points to it.
//! Used units are put in *tiers*: first those of the run with the least code, then those that the
//! next run adds, and so on. Within a tier they keep their input order, so neighbours stay together.

use std::collections::HashSet;
use std::ops::Range;

use binary::{Binary, DataTables, FuncId, LinkAddress, Pointee};
use profile::Run;
use rayon::prelude::*;

use crate::densest::densest;
use crate::map::{LinkMap, Unit};
use crate::x86_64::{FAULT_AROUND_BYTES, PAGE_BYTES};

/// Moving data has its risks, so a section stays as it is unless so much of it is spared.
const LEAST_SAVED_BYTES: u64 = 64 << 10;
/// A unit of this size gains nothing from its neighbours, and would keep them apart.
const LARGE_BYTES: u64 = FAULT_AROUND_BYTES;

/// An output section whose units can be ordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataSection {
    /// `.rodata`
    Constants,
    /// `.data.rel.ro`
    Pointers,
    /// `.data`
    Variables,
    /// `.bss`
    Zeros,
}

/// The used units of one output section.
#[derive(Debug)]
pub struct DataOrder<'a> {
    /// Which.
    pub section: DataSection,
    /// Of `.data`. It stays first: a garbage collector may take it for the start of what it scans.
    pub(crate) first: Option<&'a Unit>,
    pub(crate) tiers: Vec<Vec<&'a Unit>>,
}

impl DataSection {
    const ALL: [Self; 4] = [
        Self::Constants,
        Self::Pointers,
        Self::Variables,
        Self::Zeros,
    ];

    /// In the linked file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Constants => ".rodata",
            Self::Pointers => ".data.rel.ro",
            Self::Variables => ".data",
            Self::Zeros => ".bss",
        }
    }

    /// What one touch brings in.
    fn granule(self) -> u64 {
        match self {
            Self::Constants | Self::Pointers => FAULT_AROUND_BYTES,
            Self::Variables | Self::Zeros => PAGE_BYTES,
        }
    }
}

impl<'a> DataOrder<'a> {
    /// One for each section that gains enough. In a file that `is_movable`, the loader writes to
    /// all of `.data.rel.ro`, however that is ordered.
    pub fn plan(binary: &Binary, map: &'a LinkMap, runs: &[Run], is_movable: bool) -> Vec<Self> {
        let is_data = |unit: &&Unit| {
            DataSection::ALL
                .iter()
                .any(|it| it.name() == unit.output_section())
        };
        let mut units = Vec::from_iter(
            map.units()
                .iter()
                .filter(is_data)
                .filter(|it| it.size() > 0),
        );
        units.sort_by_key(|unit| unit.address());
        let tiers = tiers(binary, &units, runs);
        let of_section = |section: DataSection| {
            let is_inside = |unit: &&Unit| unit.output_section() == section.name();
            let first = (section == DataSection::Variables)
                .then(|| map.units().iter().find(is_inside))
                .flatten();
            let is_moved =
                |unit: &&Unit| is_inside(unit) && Some(*unit) != first && unit.can_be_listed();
            let moved = tiers
                .iter()
                .map(|tier| Vec::from_iter(tier.iter().copied().filter(is_moved)));
            let tiers = moved.filter(|tier| !tier.is_empty()).collect();
            Self {
                section,
                first,
                tiers,
            }
        };
        (DataSection::ALL.into_iter())
            .filter(|&section| !(is_movable && section == DataSection::Pointers))
            .map(of_section)
            .filter(|order| order.is_tighter_at(order.bytes()))
            .collect()
    }

    /// The size of the used units.
    pub fn bytes(&self) -> u64 {
        self.units().map(Unit::size).sum()
    }

    /// Where another link has the used units. `None` unless they lie closer together there.
    pub fn place_in(&self, linked: &LinkMap) -> Option<Range<LinkAddress>> {
        // LTO's files have new names in each link, and lld names its merged strings after their place.
        fn key(unit: &Unit) -> (&str, &str, u64) {
            let file = if unit.is_made_by_lto() {
                ""
            } else {
                unit.file()
            };
            (
                file,
                if unit.is_the_linkers() {
                    ""
                } else {
                    unit.name()
                },
                unit.size(),
            )
        }
        let used = HashSet::<_>::from_iter(self.units().map(key));
        let is_used = |unit: &&Unit| {
            unit.output_section().starts_with(self.section.name()) && used.contains(&key(unit))
        };
        let found = linked.units().iter().filter(is_used);
        let places = found
            .clone()
            .map(|unit| unit.address()..unit.end())
            .collect();
        densest(places, self.bytes()).filter(|_| self.spread(found) < self.spread(self.units()))
    }

    fn is_tighter_at(&self, bytes: u64) -> bool {
        let granule = self.section.granule();
        bytes.next_multiple_of(granule) + LEAST_SAVED_BYTES <= self.spread(self.units())
    }

    fn units(&self) -> impl Iterator<Item = &'a Unit> {
        self.tiers.iter().flatten().copied()
    }

    /// The bytes that come in if all of these are touched.
    fn spread<'b>(&self, units: impl Iterator<Item = &'b Unit>) -> u64 {
        let granule = self.section.granule();
        let granules = units.flat_map(|it| it.address().0 / granule..it.end().0.div_ceil(granule));
        HashSet::<u64>::from_iter(granules).len() as u64 * granule
    }
}

/// Each run has two tiers: its small units, and its large ones. `units` are by rising address.
fn tiers<'a>(binary: &Binary, units: &[&'a Unit], runs: &[Run]) -> Vec<Vec<&'a Unit>> {
    let tables = DataTables::of(binary);
    let unit_at = |address: LinkAddress| {
        let index = units
            .partition_point(|it| it.address() <= address)
            .checked_sub(1)?;
        (address < units[index].end()).then_some(index)
    };
    let data_behind = |slots| {
        tables.within(slots).filter_map(|pointee| match pointee {
            Pointee::Data(address) => unit_at(address),
            Pointee::Function(_) => None,
        })
    };
    let bound = binary.bound_to_own_symbols();
    // An address outside all units may be a slot of the global offset table.
    let mentioned = |&id: &FuncId| {
        let addresses = binary.mentioned_addresses(id).into_iter();
        Vec::from_iter(addresses.filter_map(|(_, at)| {
            unit_at(*bound.get(&at).unwrap_or(&at)).or_else(|| data_behind(at..at + 1).next())
        }))
    };
    let mut runs = Vec::from_iter(runs.iter().map(|run| &run.trace));
    runs.sort_by_cached_key(|trace| {
        trace
            .iter()
            .map(|&id| binary.function(id).size)
            .sum::<u64>()
    });
    let (mut seen, mut is_used, mut tiers) = (HashSet::new(), vec![false; units.len()], Vec::new());
    for trace in runs {
        let new = Vec::from_iter(trace.iter().copied().filter(|&id| seen.insert(id)));
        let mut pending: Vec<usize> = new.par_iter().flat_map(mentioned).collect();
        let mut tier = Vec::new();
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut is_used[index], true) {
                tier.push(units[index]);
                pending.extend(data_behind(units[index].address()..units[index].end()));
            }
        }
        tier.sort_by_key(|unit| unit.address());
        let (small, large) = tier.into_iter().partition(|unit| unit.size() < LARGE_BYTES);
        tiers.extend([small, large]);
    }
    tiers
}
