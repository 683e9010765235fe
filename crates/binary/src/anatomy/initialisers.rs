//! The arrays of functions that run before `main`.

use std::path::Path;

use address::{FileOffset, LinkAddress};
use object::{LittleEndian as LE, elf};

use super::{Anatomy, Elf, contents, relocations, with_elf};
use crate::pointers::Pointer;
use crate::x86;

/// Each slot, and the address that it gets.
pub(super) fn of(file: &Elf) -> impl Iterator<Item = Pointer> + use<> {
    let mut slots = Vec::new();
    for (start, bytes) in [".preinit_array", ".init_array"]
        .map(|it| contents(file, it))
        .into_iter()
        .flatten()
    {
        let words = bytes.as_chunks::<{ x86::POINTER_BYTES }>().0.iter();
        let addresses = (start.0..).step_by(x86::POINTER_BYTES);
        slots.extend(addresses.zip(words.map(|&word| u64::from_le_bytes(word))));
    }
    slots.sort_unstable();
    // lld leaves a slot empty, and has the address only in its relocation.
    for entry in relocations(file, ".rela.dyn") {
        if let Ok(place) = slots.binary_search_by_key(&entry.r_offset.get(LE), |slot| slot.0) {
            let symbols = file.elf_dynamic_symbol_table();
            let symbol = symbols.symbols().get(entry.r_sym(LE, false) as usize);
            let base = symbol.map_or(0, |it| it.st_value.get(LE));
            slots[place].1 = base.wrapping_add_signed(entry.r_addend.get(LE));
        }
    }
    let filled = slots.into_iter().filter(|slot| slot.1 != 0);
    filled.map(|slot| (LinkAddress(slot.0), LinkAddress(slot.1)))
}

/// The slot of the initialiser that starts here, if one does.
pub(crate) fn slot_of(path: &Path, start: LinkAddress) -> Option<LinkAddress> {
    with_elf(path, |file| Some(of(file).find(|it| it.1 == start)?.0))
}

/// Where the file holds a slot's address: in the slot, and perhaps in its relocation.
pub(crate) fn places_of(path: &Path, anatomy: &Anatomy, slot: LinkAddress) -> Vec<FileOffset> {
    let addend = with_elf(path, |file| {
        let index = relocations(file, ".rela.dyn")
            .iter()
            .position(|it| it.r_offset.get(LE) == slot.0)?;
        let within =
            index * size_of::<elf::Rela64<LE>>() + std::mem::offset_of!(elf::Rela64<LE>, r_addend);
        Some(anatomy.section(".rela.dyn")?.addresses.start + within as u64)
    });
    [slot]
        .into_iter()
        .chain(addend)
        .filter_map(|it| anatomy.file_offset(it))
        .collect()
}
