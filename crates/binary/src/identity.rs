//! What tells one build from another, and what stays the same in a function between them.

use address::LinkAddress;
use xxhash_rust::xxh3::Xxh3;

use crate::x86::{self, LinkedField, Use};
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
        self.build_id.as_deref()
    }

    /// A function's bytes with the fields that the linker fills in set to zero, so that they
    /// are the same wherever it and its neighbours are put.
    ///
    /// Constants and branches within the function stay. In code that is not
    /// position-independent, a constant that could be an address in the image is taken for one.
    /// The length of an unsized function depends on the padding after it, which is zeroed.
    pub fn masked_code(&self, id: FuncId) -> Vec<u8> {
        let mut masked = self.code(id).to_vec();
        self.for_each_linked_field(id, |field| masked[field.bytes].fill(0));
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
        let mut targets = Vec::new();
        self.for_each_linked_field(id, |field| {
            let target = match field.usage {
                Use::Branch(target) => self.function_at(target),
                Use::Address(target) => self.starting_at(target),
                Use::Memory(slot) => self.got_targets().get(&slot).copied(),
                Use::ThreadLocal => None,
            };
            targets.extend(target.filter(|&target| target != id));
        });
        targets
    }

    /// The operands of a function that may be the address of data, at most one for each
    /// instruction, after the offset of that instruction.
    // Serves only `profile`, which stores hashes of these offsets.
    #[doc(hidden)]
    pub fn mentioned_addresses(&self, id: FuncId) -> Vec<(u32, LinkAddress)> {
        let mut mentions = Vec::new();
        self.for_each_linked_field(id, |field| {
            if let Use::Address(address) | Use::Memory(address) = field.usage
                && field.is_principal
            {
                mentions.push((field.instruction as u32, address));
            }
        });
        mentions
    }

    pub(crate) fn for_each_linked_field(&self, id: FuncId, visit: impl FnMut(LinkedField)) {
        let (code, start) = (self.code(id), self.function(id).start());
        x86::for_each_linked_field(code, start, &self.absolute_addresses, visit);
    }
}
