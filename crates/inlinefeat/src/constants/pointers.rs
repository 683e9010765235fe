//! Constant addresses: a global plus an offset, or a plain number.

use super::{ConstId, Constants};
use crate::address::{Displacement, Stripped};
use crate::int::{Int, is_equality};
use crate::llvm::{Class, Constant, Global, Instruction, Opcode, Predicate, Shape};
use crate::x86::POINTER_BITS;

/// The operand of a constant cast of this kind.
fn uncast(constant: Constant, opcode: Opcode) -> Option<Constant> {
    let operand = constant
        .operands()
        .next()
        .filter(|_| constant.opcode() == Some(opcode))?;
    operand.as_constant()
}

/// The pointer that a `ptrtoint` holds without loss.
fn pointer_in(int: Constant) -> Option<Constant> {
    uncast(int, Opcode::LLVMPtrToInt).filter(|_| int.ty().shape() == Shape::Int(POINTER_BITS))
}

impl<'m> Constants<'m> {
    /// The address of a pointer that is based on null or on an integer.
    fn number(&self, pointer: Stripped<'m>) -> Option<Int> {
        let base = match pointer.base.class() {
            Class::Null => 0,
            _ => self
                .context
                .wide_value(uncast(pointer.base.as_constant()?, Opcode::LLVMIntToPtr)?)?,
        };
        Some(Int::word((base as i64).wrapping_add(pointer.offset)))
    }

    pub(super) fn pointer_to_int(
        &mut self,
        cast: Instruction<'m>,
        pointer: ConstId,
    ) -> Option<ConstId> {
        let address = self.number(Stripped::of(self.context, *self.get(pointer)))?;
        self.of_type(cast.ty(), address.unsigned() as i128)
    }

    pub(super) fn int_to_pointer(
        &mut self,
        cast: Instruction<'m>,
        int: ConstId,
    ) -> Option<ConstId> {
        let pointer = pointer_in(self.get(int)).filter(|pointer| pointer.ty() == cast.ty())?;
        Some(self.intern(pointer))
    }

    /// Spells the result in bytes from the base, so that equal addresses are one constant.
    pub(super) fn displace(
        &mut self,
        gep: Instruction<'m>,
        base: ConstId,
        indices: &[ConstId],
    ) -> Option<ConstId> {
        let gep = gep.as_gep().filter(|gep| gep.ty().is_pointer())?;
        let known = indices.iter().map(|&index| self.index(index));
        let bytes = Displacement::of(self.context, gep, known)?.fixed()?;
        let mut pointer = Stripped::of(self.context, *self.get(base));
        pointer.offset = pointer.offset.wrapping_add(bytes);
        let address = match self.number(pointer) {
            Some(number) if pointer.base.class() != Class::Null => {
                let number = self.of_int(number);
                gep.ty().pointer_to(self.get(number))
            }
            _ => {
                let is_inside = self
                    .size_of_variable(pointer)
                    .is_some_and(|size| pointer.offset as u64 <= size);
                let is_inbounds = is_inside || (pointer.is_inbounds && gep.is_inbounds());
                self.context
                    .offset(pointer.base.as_constant()?, pointer.offset, is_inbounds)
            }
        };
        Some(self.intern(address?))
    }

    fn size_of_variable(&self, pointer: Stripped<'m>) -> Option<u64> {
        let variable = pointer
            .base
            .as_global()
            .filter(|global| global.class() == Class::Variable)?;
        self.context.size_of(variable.value_type())
    }

    /// Any `icmp` that is not between two plain integers.
    pub(super) fn compare_addresses(
        &mut self,
        predicate: Predicate,
        left: ConstId,
        right: ConstId,
    ) -> Option<ConstId> {
        let (mut left, mut right) = (self.get(left), self.get(right));
        let null_beside = |pointer: Constant<'m>, int: Constant<'m>| {
            pointer.ty().pointer_to(int).filter(|_| int.is_zero())
        };
        match (pointer_in(left), pointer_in(right)) {
            (Some(a), Some(b)) if a.ty() == b.ty() => (left, right) = (a, b),
            (Some(a), None) if right.is_zero() => (left, right) = (a, null_beside(a, right)?),
            (None, Some(b)) if left.is_zero() => (left, right) = (null_beside(b, left)?, b),
            _ => {}
        }
        if left.ty().is_pointer() {
            let [a, b] = [left, right].map(|side| Stripped::through_aliases(self.context, *side));
            let by_offset = || {
                let is_base_defined = !matches!(a.base.class(), Class::Undef | Class::Poison);
                let predicate = offset_predicate(predicate, a.is_inbounds && b.is_inbounds)?;
                (a.base == b.base && is_base_defined)
                    .then(|| Int::word(a.offset).compare(predicate, Int::word(b.offset)))
            };
            let by_number = self
                .number(a)
                .zip(self.number(b))
                .map(|(a, b)| a.compare(predicate, b));
            if let Some(outcome) = by_offset().or(by_number) {
                return Some(self.of_int(Int::bool(outcome)));
            }
        }
        let outcome = self.context.fold_icmp(predicate, left, right)?;
        Some(self.intern(outcome))
    }

    /// The distance between two addresses in one global, and the low bits of an aligned one.
    pub(super) fn address_arithmetic(
        &self,
        opcode: Opcode,
        left: ConstId,
        right: ConstId,
    ) -> Option<Int> {
        let address = |id| {
            Some(Stripped::through_aliases(
                self.context,
                *uncast(self.get(id), Opcode::LLVMPtrToInt)?,
            ))
        };
        let Shape::Int(bits @ ..=Int::MAX_BITS) = self.get(left).ty().shape() else {
            return None;
        };
        match opcode {
            Opcode::LLVMSub => {
                let (to, from) = (address(left)?, address(right)?);
                (to.base == from.base)
                    .then(|| Int::new(bits, to.offset.wrapping_sub(from.offset) as u128))
            }
            Opcode::LLVMAnd => {
                let (pointer, mask) = address(left)
                    .zip(self.int(right))
                    .or_else(|| address(right).zip(self.int(left)))?;
                let is_aligned = |global: &Global| mask.unsigned() < global.alignment().into();
                let low_bits = self.number(pointer).or(pointer
                    .base
                    .as_global()
                    .filter(is_aligned)
                    .map(|_| Int::word(pointer.offset)))?;
                Some(mask.with(mask.unsigned() & low_bits.unsigned()))
            }
            _ => None,
        }
    }
}

/// How the offsets of two pointers with one base compare, if that decides the matter.
fn offset_predicate(predicate: Predicate, are_inbounds: bool) -> Option<Predicate> {
    use Predicate::*;
    match predicate {
        _ if is_equality(predicate) => Some(predicate),
        LLVMIntUGT if are_inbounds => Some(LLVMIntSGT),
        LLVMIntUGE if are_inbounds => Some(LLVMIntSGE),
        LLVMIntULT if are_inbounds => Some(LLVMIntSLT),
        LLVMIntULE if are_inbounds => Some(LLVMIntSLE),
        _ => None,
    }
}
