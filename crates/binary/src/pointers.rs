//! The words of data that hold addresses.
//!
//! A pointer's value is in its slot, in a relocation, or in both, as the linker pleases.

use std::collections::HashMap;

use address::LinkAddress;

use crate::elf::{Section, relocations};
use crate::x86::POINTER_BYTES;
use crate::{Binary, FuncId};

/// A slot, and the address that it holds.
pub(crate) type Pointer = (LinkAddress, LinkAddress);

impl Binary {
    /// Each slot that the loader fills with an address in this image, and that address. Packed
    /// relocations (`.relr.dyn`) leave the address in the slot, and are not listed.
    pub fn relative_relocations(&self) -> impl Iterator<Item = (u64, u64)> {
        self.relocated().map(|(slot, target)| (slot.0, target.0))
    }

    /// The slots of the global offset table that the loader fills by a name which this image
    /// defines, each with that address.
    #[doc(hidden)]
    pub fn bound_to_own_symbols(&self) -> HashMap<LinkAddress, LinkAddress> {
        let [table, symbols] =
            [".rela.dyn", ".dynsym"].map(|name| self.section_bytes(name).unwrap_or_default());
        let own = relocations::bindings(table, symbols, &[]).filter(|it| it.own_address.0 != 0);
        own.map(|it| (it.slot, it.own_address)).collect()
    }

    pub(crate) fn relocated(&self) -> impl Iterator<Item = Pointer> {
        relocations::relative(self.section_bytes(".rela.dyn").unwrap_or_default())
    }

    /// Every word of a section, taken for a pointer.
    pub(crate) fn words_of(&self, section: &Section) -> impl Iterator<Item = Pointer> {
        let (words, _) = self.bytes_of(section).as_chunks::<POINTER_BYTES>();
        let slots = (section.addresses.start.0..).step_by(POINTER_BYTES);
        let values = words.iter().map(|&word| u64::from_le_bytes(word));
        slots.map(LinkAddress).zip(values.map(LinkAddress))
    }

    /// Whether code and constants may hold addresses that no relocation shows.
    pub(crate) fn has_fixed_addresses(&self) -> bool {
        !self.absolute_addresses.is_empty()
    }

    /// The functions in the global offset table, by slot. Rust calls across crates through it.
    pub(crate) fn got_targets(&self) -> &HashMap<LinkAddress, FuncId> {
        self.got_targets.get_or_init(|| {
            let Some(got) = self.section_named(".got") else {
                return HashMap::new();
            };
            self.words_of(got)
                .chain(self.relocated())
                .filter(|(slot, _)| got.addresses.contains(slot))
                .filter_map(|(slot, address)| Some((slot, self.starting_at(address)?)))
                .collect()
        })
    }
}
