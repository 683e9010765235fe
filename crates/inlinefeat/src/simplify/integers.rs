//! Identities of integer arithmetic.

use smallvec::SmallVec;

use super::Simplifier;
use crate::address::Stripped;
use crate::body::Operand;
use crate::int::Int;
use crate::llvm::{Instruction, Opcode, Shape};
use Opcode::*;

impl Simplifier<'_, '_> {
    pub(super) fn integer(
        &mut self,
        opcode: Opcode,
        mut x: Operand,
        mut y: Operand,
        depth: u32,
    ) -> Option<Operand> {
        if let Some(folded) = self.fold_or_order(opcode, &mut x, &mut y) {
            return Some(folded);
        }
        if self.is_poison(x) || self.is_poison(y) {
            return self.poison();
        }
        match opcode {
            LLVMAdd => self.add(x, y, depth),
            LLVMSub => self.subtract(x, y, depth),
            LLVMMul => self.multiply(x, y, depth),
            LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem => self.divide(opcode, x, y, depth),
            LLVMShl | LLVMLShr | LLVMAShr => self.shift(opcode, x, y, depth),
            LLVMAnd | LLVMOr => self.and_or(opcode, x, y, depth),
            _ => self.xor(x, y, depth),
        }
    }

    pub(super) fn width(&self) -> u32 {
        match self.ty.scalar().shape() {
            Shape::Int(bits) => bits,
            _ => 0,
        }
    }

    /// On single bits, sums and products are logic.
    fn as_logic(&mut self, opcode: Opcode, x: Operand, y: Operand, depth: u32) -> Option<Operand> {
        (depth > 0 && self.width() == 1).then(|| self.integer(opcode, x, y, depth - 1))?
    }

    pub(super) fn are_opposite(&self, x: Operand, y: Operand) -> bool {
        let (a, b) = (self.parts(x, LLVMSub), self.parts(y, LLVMSub));
        let negates = |parts: Option<(Operand, Operand)>, other| {
            parts.is_some_and(|(zero, value)| value == other && self.is(zero, 0))
        };
        negates(a, y) || negates(b, x) || a.is_some_and(|(p, q)| b == Some((q, p)))
    }

    fn add(&mut self, x: Operand, y: Operand, depth: u32) -> Option<Operand> {
        let undoes = |difference, other| {
            self.parts(difference, LLVMSub)
                .filter(|&(_, taken)| taken == other)
        };
        match undoes(y, x).or(undoes(x, y)) {
            _ if self.is_undef(y) => Some(y),
            _ if self.is(y, 0) => Some(x),
            _ if self.are_opposite(x, y) => self.constant(0),
            Some((minuend, _)) => Some(minuend),
            _ if self.are_inverses(x, y) => self.constant(-1),
            _ => self
                .as_logic(LLVMXor, x, y, depth)
                .or_else(|| self.reassociate(LLVMAdd, x, y, depth)),
        }
    }

    fn subtract(&mut self, x: Operand, y: Operand, depth: u32) -> Option<Operand> {
        match () {
            _ if self.is_undef(x) => return Some(x),
            _ if self.is_undef(y) => return Some(y),
            _ if self.is(y, 0) => return Some(x),
            _ if x == y => return self.constant(0),
            // Zero and the least number are their own negations.
            _ if self.is(x, 0)
                && self
                    .bits(y)
                    .is_some_and(|bits| bits.trailing_zeros() + 1 >= bits.width) =>
            {
                return Some(y);
            }
            _ => {}
        }
        let inner = depth.checked_sub(1)?;
        // Each is `(a - b) . c`.
        let mut regroupings = SmallVec::<[_; 5]>::new();
        if let Some((a, b)) = self.parts(x, LLVMAdd) {
            regroupings.extend([(b, y, LLVMAdd, a), (a, y, LLVMAdd, b)]);
        }
        if let Some((a, b)) = self.parts(y, LLVMAdd) {
            regroupings.extend([(x, a, LLVMSub, b), (x, b, LLVMSub, a)]);
        }
        if let Some((a, b)) = self.parts(y, LLVMSub) {
            regroupings.push((x, a, LLVMAdd, b));
        }
        let regrouped = regroupings.into_iter().find_map(|(a, b, opcode, c)| {
            let difference = self.integer(LLVMSub, a, b, inner)?;
            self.integer(opcode, difference, c, inner)
        });
        regrouped
            .or_else(|| self.pointer_distance(x, y))
            .or_else(|| self.as_logic(LLVMXor, x, y, depth))
    }

    fn pointer_distance(&mut self, x: Operand, y: Operand) -> Option<Operand> {
        let pointer = |int| {
            let (cast, _) = self
                .definition(int)
                .filter(|(cast, _)| cast.opcode() == LLVMPtrToInt)?;
            Some(Stripped::of(self.program.context, cast.operands().next()?))
        };
        let (to, from) = (pointer(x)?, pointer(y)?);
        (to.base == from.base).then(|| self.constant(to.offset.wrapping_sub(from.offset).into()))?
    }

    fn multiply(&mut self, x: Operand, y: Operand, depth: u32) -> Option<Operand> {
        let undoes = |quotient, divisor| {
            let parts = [LLVMUDiv, LLVMSDiv]
                .into_iter()
                .find_map(|opcode| self.parts_if(quotient, opcode, Instruction::is_exact));
            parts.filter(|&(_, by)| by == divisor)
        };
        match undoes(x, y).or(undoes(y, x)) {
            _ if self.is_undef(y) || self.is(y, 0) => self.constant(0),
            _ if self.is(y, 1) => Some(x),
            Some((dividend, _)) => Some(dividend),
            None => (self.as_logic(LLVMAnd, x, y, depth))
                .or_else(|| self.reassociate(LLVMMul, x, y, depth))
                .or_else(|| self.distribute(LLVMMul, LLVMAdd, x, y, depth))
                .or_else(|| self.thread(LLVMMul, x, y, depth)),
        }
    }

    pub(super) fn is_extended_bool(&self, operand: Operand) -> bool {
        self.definition(operand).is_some_and(|(cast, _)| {
            cast.opcode() == LLVMSExt
                && cast
                    .operands()
                    .all(|from| from.ty().scalar().shape() == Shape::Int(1))
        })
    }

    fn divide(&mut self, opcode: Opcode, x: Operand, y: Operand, depth: u32) -> Option<Operand> {
        let is_signed = matches!(opcode, LLVMSDiv | LLVMSRem);
        let is_quotient = matches!(opcode, LLVMUDiv | LLVMSDiv);
        let remainder = if is_signed { LLVMSRem } else { LLVMURem };
        let cannot_wrap = if is_signed {
            Instruction::has_nsw
        } else {
            Instruction::has_nuw
        };
        // The quotient of a division that leaves nothing over.
        let whole = |this: &mut Self, quotient: Option<Operand>| {
            if is_quotient {
                quotient
            } else {
                this.constant(0)
            }
        };
        let largest_divisor = self.bits(y).map(|bits| bits.unsigned_max());
        let factor = self
            .parts_if(x, LLVMMul, cannot_wrap)
            .and_then(|_| self.beside(x, LLVMMul, y));
        match () {
            _ if opcode == LLVMSRem && (self.is_extended_bool(y) || self.are_opposite(x, y)) => {
                self.constant(0)
            }
            _ if self.is_undef(y) || largest_divisor == Some(0) => self.poison(),
            _ if self.is_undef(x) || self.is(x, 0) => self.constant(0),
            _ if x == y => self.constant(is_quotient.into()),
            _ if largest_divisor == Some(1) || self.is(y, 1) => whole(self, Some(x)),
            _ if factor.is_some() => whole(self, factor),
            _ if self.parts(x, remainder).is_some_and(|(_, by)| by == y)
                || self.is_smaller(x, y, is_signed) =>
            {
                if is_quotient {
                    self.constant(0)
                } else {
                    Some(x)
                }
            }
            _ if !is_quotient && self.is_multiple(x, y, is_signed) => self.constant(0),
            _ => self.thread(opcode, x, y, depth),
        }
    }

    /// In magnitude.
    fn is_smaller(&self, x: Operand, y: Operand, is_signed: bool) -> bool {
        let magnitude = |int: Int| {
            if is_signed {
                int.signed().unsigned_abs()
            } else {
                int.unsigned()
            }
        };
        match (self.int(x), self.int(y)) {
            (_, Some(divisor)) => self
                .magnitudes(x, is_signed)
                .is_some_and(|(_, most)| most < magnitude(divisor)),
            (Some(dividend), _) => self
                .magnitudes(y, is_signed)
                .is_some_and(|(least, _)| magnitude(dividend) < least),
            _ => false,
        }
    }

    fn is_multiple(&self, x: Operand, y: Operand, is_signed: bool) -> bool {
        let cannot_wrap = if is_signed {
            Instruction::has_nsw
        } else {
            Instruction::has_nuw
        };
        let factor = self
            .parts_if(x, LLVMMul, cannot_wrap)
            .and_then(|(_, factor)| self.int(factor));
        let left_over = factor
            .zip(self.int(y))
            .and_then(|(a, b)| a.binary(if is_signed { LLVMSRem } else { LLVMURem }, b));
        self.parts_if(x, LLVMShl, cannot_wrap)
            .is_some_and(|(shifted, _)| shifted == y)
            || left_over.is_some_and(|rest| rest.unsigned() == 0)
    }

    fn shift(&mut self, opcode: Opcode, x: Operand, y: Operand, depth: u32) -> Option<Operand> {
        let width = self.width();
        match self.int(y) {
            _ if self.is(x, 0) => return self.constant(0),
            _ if self.is(y, 0) || self.is_extended_bool(y) => return Some(x),
            _ if self.is_undef(y) => return self.poison(),
            Some(amount) if amount.unsigned() >= width.into() => return self.poison(),
            _ => {}
        }
        if let Some(threaded) = self.thread(opcode, x, y, depth) {
            return Some(threaded);
        }
        let opposite = match opcode {
            LLVMShl => self
                .parts_if(x, LLVMLShr, Instruction::is_exact)
                .or(self.parts_if(x, LLVMAShr, Instruction::is_exact)),
            LLVMLShr => self
                .parts_if(x, LLVMShl, Instruction::has_nuw)
                .or_else(|| self.shifted_above_rest(x, y)),
            _ => self.parts_if(x, LLVMShl, Instruction::has_nsw),
        };
        match (self.bits(y), opposite) {
            (Some(amount), _) if amount.ones >= width.into() => self.poison(),
            // The amount is zero, or too large.
            (Some(amount), _) if amount.trailing_zeros() >= width.next_power_of_two().ilog2() => {
                Some(x)
            }
            _ if self.is_undef(x) || (opcode != LLVMShl && x == y) => self.constant(0),
            (_, Some((original, amount))) if amount == y => Some(original),
            _ if opcode == LLVMAShr && self.sign_bits(x) == width => Some(x),
            _ => None,
        }
    }

    /// The parts of the shift in `(a << amount) | rest`, if the rest lies wholly below it.
    fn shifted_above_rest(&self, x: Operand, amount: Operand) -> Option<(Operand, Operand)> {
        let ((a, b), amount) = (self.parts(x, LLVMOr)?, self.int(amount)?);
        [(a, b), (b, a)].into_iter().find_map(|(shifted, rest)| {
            let parts = self.parts_if(shifted, LLVMShl, Instruction::has_nuw)?;
            (self.bits(rest)?.unsigned_max() >> amount.unsigned() == 0).then_some(parts)
        })
    }
}
