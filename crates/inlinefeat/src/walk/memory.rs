//! The rules for allocas, loads, stores and addresses.

use super::Visit::{self, Charged, Free};
use super::{Place, Walk};
use crate::address::Displacement;
use crate::body::Operand;
use crate::llvm::Instruction;
use crate::weights::PROPAGATED_ALLOCA_STACK_BYTES;
use crate::{Feature, Refusal};

impl<'m> Walk<'_, 'm> {
    pub(super) fn stack_slot(&mut self, bytes: u64) -> Visit {
        self.totals.stack_bytes = self.totals.stack_bytes.saturating_add(bytes);
        Charged("stack slot of the callee")
    }

    /// One that is not static is excused only if the arguments fix its count.
    pub(super) fn alloca(
        &mut self,
        source: Instruction<'m>,
        count: Operand,
    ) -> Result<Visit, Refusal> {
        let known = self
            .constant(count)
            .filter(|_| matches!(count, Operand::Local(_)));
        let count = known
            .and_then(|id| self.program.constants.int(id))
            .ok_or(Refusal::DynamicAlloca)?;
        let element = source
            .allocated_type()
            .map_or(0, |ty| self.program.size_of(ty));
        let visit = self
            .stack_slot(element.saturating_mul(count.unsigned().try_into().unwrap_or(u64::MAX)));
        if self.totals.stack_bytes > PROPAGATED_ALLOCA_STACK_BYTES {
            return Err(Refusal::DynamicAlloca);
        }
        Ok(visit)
    }

    pub(super) fn load(
        &mut self,
        source: Instruction<'m>,
        address: Operand,
        is_simple: bool,
    ) -> Visit {
        if self.use_slot(address, is_simple) {
            return Free("reads the caller's stack slot");
        }
        let is_repeat = !self.is_clobbered
            && match address {
                Operand::Local(local) => {
                    std::mem::replace(&mut self.known.facts[local as usize].was_loaded_from, true)
                }
                Operand::Constant(id) => !self.known.loaded_constants.insert(id),
                Operand::Other => false,
            };
        if !is_repeat || !source.is_unordered_access() {
            return Charged("remains");
        }
        self.repeated_loads += 1;
        self.totals.features[Feature::LoadElimination] += 1;
        Free("repeats a load")
    }

    pub(super) fn store(&mut self, address: Operand, is_simple: bool) -> Visit {
        if self.use_slot(address, is_simple) {
            return Free("writes the caller's stack slot");
        }
        self.clobber();
        Charged("remains")
    }

    pub(super) fn gep(&mut self, source: Instruction<'m>, operands: &[Operand]) -> Visit {
        let (Some(gep), &[pointer, ref indices @ ..]) = (source.as_gep(), operands) else {
            return self.default_rule(operands, false);
        };
        let displacement = |walk: &Self| {
            let known = indices
                .iter()
                .map(|&index| walk.program.constants.index(walk.constant(index)?));
            Displacement::of(walk.program.context, gep, known)
        };
        if indices.iter().any(|&index| self.constant(index).is_none()) {
            self.kill(pointer);
            let fits =
                displacement(self).is_some_and(|sum| self.program.addressing.fits(gep, &sum));
            return if fits {
                Free("fits an addressing mode")
            } else {
                Charged("fits no addressing mode")
            };
        }
        if let Some(Place { base, offset }) = self.fact(pointer).place
            && gep.is_inbounds()
            && let Some(bytes) = displacement(self).and_then(Displacement::fixed)
        {
            self.result().place = Some(Place {
                base,
                offset: offset.wrapping_add(bytes),
            });
        }
        self.result().tie = self.live_tie(pointer);
        Free("constant offset")
    }

    pub(super) fn pointer_cast(
        &mut self,
        operand: Operand,
        keeps_place: bool,
        is_free: bool,
    ) -> Visit {
        self.result().place = self.fact(operand).place.filter(|_| keeps_place);
        self.result().tie = self.live_tie(operand);
        if is_free {
            Free("free on the target")
        } else {
            Charged("remains")
        }
    }
}
