//! What a call leads to, and whether control comes back.

use address::LinkAddress;

use super::imports::Import;
use super::values::{Registers, Value};
use crate::step::{Control, Operand};
use crate::{Callee, ControlFlow, FuncId, x86};

/// A longer chain of tail calls is taken to return.
const MAX_TAIL_CALLED: usize = 32;

impl ControlFlow<'_> {
    /// The functions that data points to, such as those in vtables, by rising id. The global
    /// offset table does not count as data.
    pub fn stored_in_data(&self) -> Vec<FuncId> {
        let binary = self.binary;
        let holds_data = |name: &str| {
            [".data", ".rodata", ".init_array", ".fini_array"]
                .iter()
                .any(|prefix| name.starts_with(prefix))
        };
        let mut pointers = Vec::new();
        for section in binary.sections.iter().filter(|one| holds_data(&one.name)) {
            let relocated = self.relocated.iter();
            let relocated = relocated.filter(|(slot, _)| section.addresses.contains(slot));
            pointers.extend(relocated.map(|&(_, address)| address));
            // Constants of position-independent code hold no addresses.
            if !section.name.starts_with(".rodata") || binary.has_fixed_addresses() {
                pointers.extend(binary.words_of(section).map(|(_, address)| address));
            }
        }
        pointers.sort_unstable();
        pointers.dedup();
        (pointers.into_iter())
            .filter_map(|address| binary.starting_at(address))
            .collect()
    }

    pub(super) fn callee(&self, target: Value) -> Callee {
        match self.bind(target) {
            Some(Import::Own(id)) => Callee::Direct(id),
            Some(Import::Foreign { .. }) => Callee::Outside,
            None => Callee::Indirect,
        }
    }

    pub(super) fn comes_back_from(&self, target: Value) -> bool {
        match self.bind(target) {
            Some(Import::Own(id)) => *self.may_return[id.index()].get_or_init(|| self.has_exit(id)),
            Some(Import::Foreign { may_return }) => may_return,
            None => true,
        }
    }

    fn bind(&self, target: Value) -> Option<Import> {
        let binary = self.binary;
        let in_slot = |slot| {
            let slot = LinkAddress(slot);
            let own = binary.got_targets().get(&slot).copied().map(Import::Own);
            self.imports.get(&slot).copied().or(own)
        };
        match target {
            Value::Slot(slot) => in_slot(slot),
            Value::Constant(address) => {
                let own = binary.containing(address);
                // Some linkers give symbols to the stubs of the procedure linkage table.
                let own = own.filter(|&id| !binary.section_name(id).starts_with(".plt"));
                let found = own
                    .map(Import::Own)
                    .or_else(|| in_slot(x86::stub_slot(binary.bytes_from(address)?, address)?));
                Some(found.unwrap_or(Import::Foreign { may_return: true }))
            }
            _ => None,
        }
    }

    /// Whether a function, or one that it jumps to, has a way back to the caller.
    ///
    /// A compiler that knows that a function cannot return emits no return in it. Where it does
    /// not know, it keeps the code after the call, so a wrong "yes" adds no false edge.
    fn has_exit(&self, id: FuncId) -> bool {
        let binary = self.binary;
        let mut seen = vec![id];
        let mut next = 0;
        while let Some(&id) = seen.get(next) {
            next += 1;
            let function = binary.function(id);
            let mut runs_off_the_end = false;
            for control in x86::controls(binary.code(id), function.address) {
                runs_off_the_end = matches!(control, Control::Next | Control::Branch(_));
                let target = match control {
                    Control::Return => return true,
                    Control::Branch(to) | Control::Jump(to)
                        if !(function.address..function.end()).contains(&to) =>
                    {
                        Operand::Constant(to)
                    }
                    Control::IndirectJump(operand) => operand,
                    _ => continue,
                };
                match self.bind(Registers::UNKNOWN.value(target)) {
                    Some(Import::Foreign { may_return: false }) => {}
                    Some(Import::Own(other)) if seen.contains(&other) => {}
                    Some(Import::Own(other)) if seen.len() < MAX_TAIL_CALLED => seen.push(other),
                    _ => return true,
                }
            }
            if runs_off_the_end {
                return true;
            }
        }
        false
    }
}
