//! Functions that code reaches through data: vtables, and arrays of them or of function pointers.
//!
//! A table with a symbol ends where the symbol does. Rust's vtables have none, so their end is
//! guessed from their shape: a destructor or null, a size, an alignment, then only pointers.

use std::ops::Range;

use binary::{Binary, FuncId};
use object::{Object, ObjectKind, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

use super::{Elf, x86_64};
use crate::run::distinct_by;

const WORD: u64 = 8;
const VTABLE_HEADER_WORDS: u64 = 3;
/// The most words read for one address in code, those of nested tables included.
const WORD_BUDGET: u64 = 1023;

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
                SectionKind::Data | SectionKind::ReadOnlyData
            )
        };
        let data: Vec<_> = elf.sections().filter(is_data).collect();
        let data_extents: Vec<_> = data
            .iter()
            .map(|section| extent(section.address(), section.size()))
            .collect();
        let table = elf.section_by_name(".got");
        let global_offset_table = table.map_or(0..0, |table| extent(table.address(), table.size()));
        let target = |slot: u64, address: u64| {
            if data_extents.iter().any(|extent| extent.contains(&address)) {
                return Some(Target::Data(address));
            }
            // Calls through the global offset table are among a function's references already.
            let id = binary
                .containing(address)
                .filter(|_| !global_offset_table.contains(&slot))?;
            (binary.function(id).address == address).then_some(Target::Function(id))
        };

        let mut words: Vec<_> = x86_64::relative_relocations(elf).collect();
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

    /// The functions in the tables that `id` mentions, each with a number below 2^52 that says
    /// which instruction and which slots lead to it. The numbers rise.
    pub(crate) fn slots(&self, binary: &Binary, id: FuncId) -> Vec<(u64, FuncId)> {
        let mentions = x86_64::mentioned_addresses(
            binary.code(id),
            binary.function(id).address,
            self.has_fixed_addresses,
        );
        let mut found = Vec::new();
        for (offset, table) in distinct_by(mentions, |&(_, address)| address) {
            let number = |outer: u64, inner: u64| u64::from(offset) << 20 | outer << 10 | inner;
            let mut budget = WORD_BUDGET as usize;
            for (outer, target) in self.entries(table) {
                budget = budget.saturating_sub(1);
                match target {
                    Target::Function(function) => found.push((number(outer, 0), function)),
                    Target::Data(nested) => {
                        for (inner, target) in self.entries(nested).take(budget) {
                            budget -= 1;
                            if let Target::Function(function) = target {
                                found.push((number(outer, inner + 1), function));
                            }
                        }
                    }
                }
            }
        }
        found.sort();
        found
    }

    /// The pointers from `start` to the end of its table, each with its distance in words.
    fn entries(&self, start: u64) -> impl Iterator<Item = (u64, Target)> {
        let first = self.pointers.partition_point(|&(slot, _)| slot < start);
        let end = self.end_of_object(start);
        let mut next_word = 0;
        self.pointers[first..]
            .iter()
            .map_while(move |&(slot, target)| {
                let word = (slot - start) / WORD;
                let belongs =
                    end.map_or(word <= next_word.max(VTABLE_HEADER_WORDS), |end| slot < end);
                next_word = word + 1;
                (belongs && word < WORD_BUDGET).then_some((word, target))
            })
    }

    fn end_of_object(&self, address: u64) -> Option<u64> {
        if self.global_offset_table.contains(&address) {
            return Some(address + 1);
        }
        let after = self
            .objects
            .partition_point(|object| object.start <= address);
        self.objects[..after]
            .last()
            .map(|object| object.end)
            .filter(|&end| address < end)
    }
}

fn extent(start: u64, size: u64) -> Range<u64> {
    start..start.saturating_add(size)
}
