//! An order of data for each linker. Most constants have no symbol, so all three go by section names.

use rustc_hash::FxHashMap;

use super::from_map::file_pattern;
use crate::data::{DataOrder, DataSection};
use crate::map::{LinkMap, Unit};

/// How many units of a link have each name.
struct Holders<'a>(FxHashMap<&'a str, u32>);

// For our own crates. Not a promise.
#[doc(hidden)]
impl LinkMap {
    /// For lld's `-T`. It changes only these sections, whose other units follow the used ones.
    pub fn lld_data_script(&self, orders: &[DataOrder]) -> String {
        let holders = Holders::of(self);
        let section = |order: &DataOrder| {
            let first = Vec::from_iter(order.first.filter(|it| it.can_be_listed()));
            let tiers = [&first].into_iter().chain(&order.tiers);
            let lines = String::from_iter(tiers.map(|tier| holders.lines(tier)));
            format!("{} : {{\n{lines}}}\n", order.section.name())
        };
        format!(
            "OVERWRITE_SECTIONS {{\n{}}}\n",
            String::from_iter(orders.iter().map(section))
        )
    }

    /// For `-T` of GNU ld, which cannot add to a section: the used units get one right after it.
    pub fn gnu_ld_data_script(&self, orders: &[DataOrder]) -> String {
        let holders = Holders::of(self);
        let section = |order: &DataOrder| {
            let next = match order.section {
                DataSection::Constants => ".rodata1",
                DataSection::Pointers => ".dynamic",
                DataSection::Variables => ".data1",
                DataSection::Zeros => ".lbss",
            };
            let lines = String::from_iter(order.tiers.iter().map(|tier| holders.lines(tier)));
            let name = order.section.name();
            format!("SECTIONS {{ {name}.hot : {{\n{lines}}} }} INSERT BEFORE {next};\n")
        };
        orders.iter().map(section).collect()
    }

    /// To follow an order of functions for gold, which puts the listed units last.
    pub fn gold_data_order(orders: &[DataOrder]) -> String {
        let mut text = String::new();
        for order in orders {
            let names = order.tiers.iter().flatten().map(|unit| unit.name());
            let own = names.filter(|&name| name != order.section.name());
            text.extend(own.flat_map(|name| [name, "\n"]));
        }
        text
    }
}

impl<'a> Holders<'a> {
    fn of(map: &'a LinkMap) -> Self {
        let mut holders = FxHashMap::default();
        for unit in map.units().iter().filter(|unit| !unit.is_code()) {
            *holders.entry(unit.name()).or_default() += 1;
        }
        Self(holders)
    }

    /// A linker tries each line on each unit, so all the units that a name can tell share one.
    fn lines(&self, tier: &[&Unit]) -> String {
        let needs_file = |unit: &&Unit| {
            self.0[unit.name()] > 1 && !unit.is_made_by_lto() && !unit.is_the_linkers()
        };
        let (in_files, named): (Vec<&Unit>, Vec<_>) = tier.iter().copied().partition(needs_file);
        let line = |file: &str, units: &[&Unit]| {
            let names = Vec::from_iter(units.iter().map(|unit| unit.name()));
            format!("  *{}({})\n", file_pattern(file), names.join("\n    "))
        };
        let by_file = in_files.chunk_by(|a, b| a.file() == b.file());
        let mut text = String::from_iter(by_file.map(|units| line(units[0].file(), units)));
        text.extend((!named.is_empty()).then(|| line("", &named)));
        text
    }
}
