//! Folding an instruction whose operands are all constants.

use smallvec::SmallVec;

use super::{ConstId, Constants};
use crate::int::Int;
use crate::llvm::{Class, Constant, Instruction, Opcode, Shape, Value};
use Opcode::*;

impl<'m> Constants<'m> {
    pub(crate) fn fold(
        &mut self,
        instruction: Instruction<'m>,
        operands: &[ConstId],
    ) -> Option<ConstId> {
        let opcode = instruction.opcode();
        let ours = match (opcode, operands) {
            (LLVMICmp, &[left, right]) => {
                let predicate = instruction.int_predicate()?;
                return match self.int(left).zip(self.int(right)) {
                    Some((left, right)) => {
                        Some(self.of_int(Int::bool(left.compare(predicate, right))))
                    }
                    None => self.compare_addresses(predicate, left, right),
                };
            }
            (LLVMTrunc | LLVMZExt | LLVMSExt, &[operand]) => self.resize(instruction, operand),
            (LLVMPtrToInt | LLVMPtrToAddr, &[pointer]) => self.pointer_to_int(instruction, pointer),
            (LLVMIntToPtr, &[int]) => self.int_to_pointer(instruction, int),
            (LLVMGetElementPtr, &[base, ref indices @ ..]) => {
                self.displace(instruction, base, indices)
            }
            _ => None,
        };
        if ours.is_some() {
            return ours;
        }
        let theirs = self.context.fold(instruction, &self.handles(operands));
        let needs_layout =
            opcode == LLVMBitCast && theirs.is_some_and(|cast| cast.class() == Class::Expression);
        if needs_layout || instruction.member_path().len() > 1 {
            return self.fold_slowly(*instruction, instruction, operands);
        }
        Some(self.intern(theirs?))
    }

    pub(crate) fn fold_binary(
        &mut self,
        opcode: Opcode,
        left: ConstId,
        right: ConstId,
    ) -> Option<ConstId> {
        let ours = match self.int(left).zip(self.int(right)) {
            Some((left, right)) => left.binary(opcode, right),
            None => self.address_arithmetic(opcode, left, right),
        };
        if let Some(result) = ours {
            return Some(self.of_int(result));
        }
        let theirs = self
            .context
            .fold_binary(opcode, self.get(left), self.get(right))?;
        Some(self.intern(theirs))
    }

    /// The member at the end of `path`.
    pub(crate) fn member(&mut self, aggregate: ConstId, path: &[u32]) -> Option<ConstId> {
        let member = path
            .iter()
            .try_fold(self.get(aggregate), |outer, &index| outer.element(index))?;
        Some(self.intern(member))
    }

    /// `operation` stands for all instructions that give the same for the same operands.
    pub(super) fn fold_slowly(
        &mut self,
        operation: Value<'m>,
        instruction: Instruction<'m>,
        operands: &[ConstId],
    ) -> Option<ConstId> {
        let key = (operation, operands.into());
        if let Some(&known) = self.slow_folds.get(&key) {
            return known;
        }
        let result = self
            .context
            .fold_in_pass(instruction, &self.handles(operands));
        let result = result.map(|constant| self.intern(constant));
        self.slow_folds.insert(key, result);
        result
    }

    fn handles(&self, ids: &[ConstId]) -> SmallVec<[Constant<'m>; 4]> {
        ids.iter().map(|&id| self.get(id)).collect()
    }

    fn resize(&mut self, cast: Instruction<'m>, operand: ConstId) -> Option<ConstId> {
        let (int, Shape::Int(bits @ ..=Int::MAX_BITS)) = (self.int(operand)?, cast.ty().shape())
        else {
            return None;
        };
        let value = if cast.opcode() == LLVMSExt {
            int.signed() as u128
        } else {
            int.unsigned()
        };
        Some(self.of_int(Int::new(bits, value)))
    }
}
