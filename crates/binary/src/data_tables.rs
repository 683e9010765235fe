//! Functions that code reaches through data: vtables, and arrays of them or of function pointers.
//!
//! A table with a symbol ends where the symbol does. Rust's vtables have none, so their end is
//! guessed from their shape: a destructor or null, a size, an alignment, then only pointers. Two
//! words in a row that are not pointers end a table; an array of `&dyn Trait` may have one.

use std::ops::Range;

use address::LinkAddress;

use crate::elf::SymbolKind;
use crate::x86::POINTER_BYTES;
use crate::{Binary, FuncId};

const VTABLE_HEADER_WORDS: u64 = 3;

/// What a pointer in a table leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pointee {
    /// The start of a function.
    Function(FuncId),
    /// Data, which may be another table.
    Data(LinkAddress),
}

/// The pointers in one file's data.
#[derive(Debug)]
pub struct DataTables {
    /// By the address that holds the pointer.
    pointers: Vec<(LinkAddress, Pointee)>,
    /// The extents of data symbols, by start.
    objects: Vec<Range<LinkAddress>>,
    global_offset_table: Range<LinkAddress>,
}

impl DataTables {
    /// Finds every pointer to data or to the start of a function.
    pub fn of(binary: &Binary) -> Self {
        let data: Vec<_> = binary.sections.iter().filter(|one| one.is_data).collect();
        let global_offset_table = binary
            .section_named(".got")
            .map_or(LinkAddress(0)..LinkAddress(0), |got| got.addresses.clone());
        let pointee = |slot, address| {
            if data.iter().any(|one| one.addresses.contains(&address)) {
                return Some(Pointee::Data(address));
            }
            // Calls through the global offset table are among a function's references already.
            if global_offset_table.contains(&slot) {
                return None;
            }
            binary.starting_at(address).map(Pointee::Function)
        };

        // Packed relocations leave the value in the slot.
        let is_packed = binary.section_named(".relr.dyn").is_some();
        let stored = (data.iter())
            .filter(|section| binary.has_fixed_addresses() || is_packed && section.writable)
            .flat_map(|section| binary.words_of(section))
            .filter(|&(_, address)| address != LinkAddress(0));
        let mut pointers: Vec<_> = (binary.relocated().chain(stored))
            .filter_map(|(slot, address)| Some((slot, pointee(slot, address)?)))
            .collect();
        pointers.sort_by_key(|&(slot, _)| slot);
        pointers.dedup_by_key(|&mut (slot, _)| slot);

        let mut objects: Vec<_> = (binary.symbols.entries.iter())
            .filter(|symbol| symbol.kind == SymbolKind::Data && symbol.size > 0)
            .map(|symbol| symbol.address..symbol.address.saturating_add(symbol.size))
            .collect();
        objects.sort_by_key(|object| (object.start, object.end));
        Self {
            pointers,
            objects,
            global_offset_table,
        }
    }

    /// What the pointers within these addresses lead to.
    pub fn within(&self, slots: Range<LinkAddress>) -> impl Iterator<Item = Pointee> {
        let before = |address| self.pointers.partition_point(|&(slot, _)| slot < address);
        let pointers = &self.pointers[before(slots.start)..before(slots.end)];
        pointers.iter().map(|&(_, target)| target)
    }

    /// The pointers from `start` to the end of its table, each with its distance in words.
    pub fn entries(&self, start: LinkAddress) -> impl Iterator<Item = (u64, Pointee)> {
        let (before, after) = self
            .objects
            .split_at(self.objects.partition_point(|object| object.start <= start));
        let (end, is_sure) = match before.last() {
            _ if self.global_offset_table.contains(&start) => (start + 1, true),
            Some(object) if object.contains(&start) => (object.end, true),
            _ => (
                after
                    .first()
                    .map_or(LinkAddress(u64::MAX), |next| next.start),
                false,
            ),
        };
        let first = self.pointers.partition_point(|&(slot, _)| slot < start);
        let mut furthest = VTABLE_HEADER_WORDS;
        self.pointers[first..]
            .iter()
            .map_while(move |&(slot, target)| {
                let word = (slot - start) / POINTER_BYTES as u64;
                let belongs = slot < end && (is_sure || word <= furthest);
                furthest = furthest.max(word + 2);
                belongs.then_some((word, target))
            })
    }
}
