//! The slots that the dynamic loader fills. Damaged tables and entries are passed over.

use address::LinkAddress;
use object::{LittleEndian as LE, elf, pod};

use crate::x86;

/// A slot that gets the address of a symbol, which may lie in another file.
pub(crate) struct Binding<'a> {
    pub(crate) slot: LinkAddress,
    /// The symbol's address in this file, or 0.
    pub(crate) own_address: LinkAddress,
    /// It runs on past its terminating zero.
    pub(crate) name: Option<&'a [u8]>,
}

fn entries(table: &[u8]) -> impl Iterator<Item = &elf::Rela64<LE>> {
    pod::slice_from_all_bytes(table).unwrap_or_default().iter()
}

/// Each slot that gets an address in this image, and that address.
pub(crate) fn relative(table: &[u8]) -> impl Iterator<Item = (LinkAddress, LinkAddress)> {
    entries(table)
        .filter(|entry| x86::is_relative(entry))
        .map(|entry| {
            let (slot, target) = (entry.r_offset.get(LE), entry.r_addend.get(LE) as u64);
            (LinkAddress(slot), LinkAddress(target))
        })
}

/// `symbols` and `names` are the bytes of `.dynsym` and `.dynstr`.
pub(crate) fn bindings<'a>(
    table: &'a [u8],
    symbols: &'a [u8],
    names: &'a [u8],
) -> impl Iterator<Item = Binding<'a>> {
    let symbols = pod::slice_from_all_bytes::<elf::Sym64<LE>>(symbols).unwrap_or_default();
    entries(table)
        .filter(|entry| x86::is_bound_by_name(entry))
        .filter_map(move |entry| {
            let symbol = symbols.get(entry.r_sym(LE, false) as usize)?;
            Some(Binding {
                slot: LinkAddress(entry.r_offset.get(LE)),
                own_address: LinkAddress(symbol.st_value.get(LE)),
                name: names.get(symbol.st_name.get(LE) as usize..),
            })
        })
}
