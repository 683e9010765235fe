//! Functions that code reaches through data: vtables, and arrays of them or of function pointers.
//!
//! A table with a symbol ends where the symbol does. Rust's vtables have none, so their end is
//! guessed from their shape: a destructor or null, a size, an alignment, then only pointers. Two
//! words in a row that are not pointers end a table; an array of `&dyn Trait` may have one.

use std::collections::{HashSet, VecDeque};
use std::ops::Range;

use binary::{Binary, FuncId};
use object::{Object, ObjectKind, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Elf, x86_64};

const WORD: u64 = 8;
const VTABLE_HEADER_WORDS: u64 = 3;
/// The most pointers followed from one address in code, those of nested tables included.
const POINTER_BUDGET: usize = 4096;
/// A slot of the global offset table, a static slice, its array, and a vtable.
const DEEPEST_TABLE: u32 = 4;

#[derive(Clone, Copy)]
enum Target {
    Function(FuncId),
    Data(u64),
}

#[derive(Default)]
pub(crate) struct Tables {
    /// By the address that holds the pointer.
    pointers: Vec<(u64, Target)>,
    /// The extents of data symbols, by start.
    objects: Vec<Range<u64>>,
    global_offset_table: Range<u64>,
    has_fixed_addresses: bool,
}

impl Tables {
    pub(super) fn new(elf: &Elf, binary: &Binary) -> Self {
        let has_fixed_addresses = elf.kind() == ObjectKind::Executable;
        let is_data = |section: &_| {
            matches!(
                ObjectSection::kind(section),
                SectionKind::Data | SectionKind::ReadOnlyData | SectionKind::ReadOnlyString
            )
        };
        let data: Vec<_> = elf.sections().filter(is_data).collect();
        let data_extents: Vec<_> = data
            .iter()
            .map(|section| extent(section.address(), section.size()))
            .collect();
        let table = elf.section_by_name(".got");
        let global_offset_table = table.map_or(0..0, |table| extent(table.address(), table.size()));
        // Searched once for each pointer, and far more compact than the functions themselves.
        let starts: Vec<_> = binary
            .ids()
            .map(|id| (binary.function(id).address, id))
            .collect();
        let target = |slot: u64, address: u64| {
            if data_extents.iter().any(|extent| extent.contains(&address)) {
                return Some(Target::Data(address));
            }
            // Calls through the global offset table are among a function's references already.
            if global_offset_table.contains(&slot) {
                return None;
            }
            let place = starts
                .binary_search_by_key(&address, |&(start, _)| start)
                .ok()?;
            Some(Target::Function(starts[place].1))
        };

        let mut words: Vec<_> = binary.relative_relocations().collect();
        // Packed relocations leave the value in the slot.
        if has_fixed_addresses || elf.section_by_name(".relr.dyn").is_some() {
            for section in data
                .iter()
                .filter(|section| has_fixed_addresses || section.kind() == SectionKind::Data)
            {
                let values = section.data().unwrap_or_default().as_chunks().0.iter();
                let slots = (section.address()..).step_by(WORD as usize);
                words.extend(
                    slots
                        .zip(values.map(|&bytes| u64::from_le_bytes(bytes)))
                        .filter(|&(_, value)| value != 0),
                );
            }
        }
        let pointers = words
            .into_iter()
            .filter_map(|(slot, address)| Some((slot, target(slot, address)?)));
        let mut pointers: Vec<_> = pointers.collect();
        pointers.sort_by_key(|&(slot, _)| slot);
        pointers.dedup_by_key(|&mut (slot, _)| slot);

        let objects = elf
            .symbols()
            .filter(|symbol| symbol.kind() == SymbolKind::Data && symbol.size() > 0);
        let mut objects: Vec<_> = objects
            .map(|symbol| extent(symbol.address(), symbol.size()))
            .collect();
        objects.sort_by_key(|object| (object.start, object.end));
        Self {
            pointers,
            objects,
            global_offset_table,
            has_fixed_addresses,
        }
    }

    /// The functions in the tables that `id` mentions, and in the tables that those point to. Each
    /// comes with a 52-bit hash of the instruction and slots that lead to it, and is sorted by that.
    pub(crate) fn slots(&self, binary: &Binary, id: FuncId) -> Vec<(u64, FuncId)> {
        let mentions = x86_64::mentioned_addresses(
            binary.code(id),
            binary.function(id).address,
            self.has_fixed_addresses,
        );
        let mut found = Vec::new();
        let mut tables = VecDeque::new();
        let mut seen = HashSet::new();
        for (offset, table) in mentions {
            let mut budget = POINTER_BUDGET;
            tables.push_back((u64::from(offset), table, 1));
            while let Some((path, table, depth)) = tables.pop_front() {
                if !seen.insert(table) {
                    continue;
                }
                for (word, target) in self.entries(table).take(budget) {
                    budget -= 1;
                    let path = xxh3_64_with_seed(&word.to_le_bytes(), path) >> 12;
                    match target {
                        Target::Function(function) => found.push((path, function)),
                        Target::Data(nested) if depth < DEEPEST_TABLE => {
                            tables.push_back((path, nested, depth + 1))
                        }
                        Target::Data(_) => {}
                    }
                }
            }
        }
        found.sort();
        found
    }

    /// The pointers from `start` to the end of its table, each with its distance in words.
    fn entries(&self, start: u64) -> impl Iterator<Item = (u64, Target)> {
        let (before, after) = self
            .objects
            .split_at(self.objects.partition_point(|object| object.start <= start));
        let (end, is_sure) = match before.last() {
            _ if self.global_offset_table.contains(&start) => (start + 1, true),
            Some(object) if object.contains(&start) => (object.end, true),
            _ => (after.first().map_or(u64::MAX, |next| next.start), false),
        };
        let first = self.pointers.partition_point(|&(slot, _)| slot < start);
        let mut furthest = VTABLE_HEADER_WORDS;
        self.pointers[first..]
            .iter()
            .map_while(move |&(slot, target)| {
                let word = (slot - start) / WORD;
                let belongs = slot < end && (is_sure || word <= furthest);
                furthest = furthest.max(word + 2);
                belongs.then_some((word, target))
            })
    }
}

fn extent(start: u64, size: u64) -> Range<u64> {
    start..start.saturating_add(size)
}
