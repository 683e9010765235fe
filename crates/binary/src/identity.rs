//! What tells one build from another, and what stays the same in a function between them.

use std::collections::HashMap;

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object};
use xxhash_rust::xxh3::Xxh3;

use crate::x86::{self, Use};
use crate::{Binary, FuncId};

impl Binary {
    /// A hash of the code and of the functions' names and places. Debug information and data
    /// do not enter it.
    pub fn fingerprint(&self) -> &str {
        self.fingerprint.get_or_init(|| {
            let mut hash = Xxh3::new();
            for section in self.sections.iter().filter(|section| section.is_code) {
                hash.update(self.bytes_of(section));
            }
            for function in self.functions() {
                hash.update(&function.address.to_le_bytes());
                hash.update(&function.size.to_le_bytes());
                for name in function.names() {
                    hash.update(name.as_bytes());
                    hash.update(&[0]);
                }
            }
            format!("{:032x}", hash.digest128())
        })
    }

    /// The linker's own name for this build, if it was asked for one.
    pub fn build_id(&self) -> Option<&[u8]> {
        let file = ElfFile64::<LittleEndian>::parse(self.bytes()).ok()?;
        file.build_id().ok()?
    }

    /// A function's bytes with the fields that the linker fills in set to zero, so that they
    /// are the same wherever it and its neighbours are put.
    ///
    /// Constants and branches within the function stay. In code that is not
    /// position-independent, a constant that could be an address in the image is taken for one.
    /// The length of an unsized function depends on the padding after it, which is zeroed.
    pub fn masked_code(&self, id: FuncId) -> Vec<u8> {
        let mut masked = self.code(id).to_vec();
        for field in self.linked_fields(id) {
            masked[field.bytes].fill(0);
        }
        masked[self.unpadded_size(id) as usize..].fill(0);
        masked
    }

    /// A function's size without the linker's padding, which that of an unsized one includes.
    pub fn unpadded_size(&self, id: FuncId) -> u64 {
        let function = self.function(id);
        if function.sized {
            function.size
        } else {
            x86::length_without_padding(self.code(id)) as u64
        }
    }

    /// The other functions that it calls, jumps to or takes the address of, directly or through
    /// the global offset table: one entry for each mention, in code order.
    pub fn references(&self, id: FuncId) -> Vec<FuncId> {
        let targets = self
            .linked_fields(id)
            .into_iter()
            .filter_map(|field| match field.usage {
                Use::Branch(target) => self.containing(target),
                Use::Address(target) => self.starting_at(target),
                Use::Memory(slot) => self.got_targets().get(&slot).copied(),
                Use::ThreadLocal => None,
            });
        targets.filter(|&target| target != id).collect()
    }

    pub(crate) fn linked_fields(&self, id: FuncId) -> Vec<x86::LinkedField> {
        x86::linked_fields(
            self.code(id),
            self.function(id).address,
            &self.absolute_addresses,
        )
    }

    /// Rust calls across crates through the global offset table. A slot's value is in the slot,
    /// in its relocation, or in both, as the linker pleases.
    pub(crate) fn got_targets(&self) -> &HashMap<u64, FuncId> {
        self.got_targets.get_or_init(|| {
            let Some(got) = self.section_named(".got") else {
                return HashMap::new();
            };
            let (words, _) = self.bytes_of(got).as_chunks();
            let stored = got
                .addresses
                .clone()
                .step_by(8)
                .zip(words.iter().map(|&word| u64::from_le_bytes(word)));
            stored
                .chain(self.relative_relocations())
                .filter(|(slot, _)| got.addresses.contains(slot))
                .filter_map(|(slot, address)| Some((slot, self.starting_at(address)?)))
                .collect()
        })
    }
}
