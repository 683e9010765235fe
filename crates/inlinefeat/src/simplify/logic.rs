//! Identities of `and`, `or` and `xor`.

use super::Simplifier;
use crate::body::Operand;
use crate::int::Int;
use crate::llvm::{Instruction, Opcode, Predicate};
use Opcode::*;

impl Simplifier<'_, '_> {
    pub(super) fn xor(&mut self, x: Operand, y: Operand, depth: u32) -> Option<Operand> {
        match () {
            _ if self.is_undef(y) => Some(y),
            _ if self.is(y, 0) => Some(x),
            _ if x == y => self.constant(0),
            _ if self.are_inverses(x, y) => self.constant(-1),
            _ => self.reassociate(LLVMXor, x, y, depth),
        }
    }

    /// The two are duals: they trade places, as do 0 and -1.
    pub(super) fn and_or(
        &mut self,
        opcode: Opcode,
        x: Operand,
        y: Operand,
        depth: u32,
    ) -> Option<Operand> {
        let (dual, absorbing) = if opcode == LLVMAnd {
            (LLVMOr, 0)
        } else {
            (LLVMAnd, -1)
        };
        if self.is_undef(y) || self.is(y, absorbing) || self.are_inverses(x, y) {
            return self.constant(absorbing);
        }
        if x == y || self.is(y, !absorbing) {
            return Some(x);
        }
        for (a, b) in [(x, y), (y, x)] {
            if self.beside(a, dual, b).is_some() {
                return Some(b);
            }
            if opcode == LLVMOr
                && self
                    .inverted(a)
                    .is_some_and(|inner| self.beside(inner, LLVMAnd, b).is_some())
            {
                return self.constant(-1);
            }
            let is_either = |(p, q)| self.beside(b, LLVMOr, p) == Some(q);
            if opcode == LLVMOr && self.parts(a, LLVMXor).is_some_and(is_either) {
                return Some(b);
            }
        }
        (opcode == LLVMAnd)
            .then(|| self.mask(x, y))
            .flatten()
            .or_else(|| self.comparisons(opcode, x, y))
            .or_else(|| self.reassociate(opcode, x, y, depth))
            .or_else(|| self.distribute(opcode, dual, x, y, depth))
            .or_else(|| {
                (opcode == LLVMAnd).then(|| self.distribute(opcode, LLVMXor, x, y, depth))?
            })
            .or_else(|| self.thread(opcode, x, y, depth))
    }

    /// A constant mask that clears nothing, or that picks one half of `(a << n) | b`.
    fn mask(&self, x: Operand, mask: Operand) -> Option<Operand> {
        let mask = self.int(mask)?;
        let keeps = |bits: u128| bits & !mask.unsigned() == 0;
        for opcode in [LLVMShl, LLVMLShr] {
            let amount = self
                .parts(x, opcode)
                .and_then(|(_, amount)| self.int(amount));
            if amount
                .and_then(|amount| mask.with(u128::MAX).binary(opcode, amount))
                .is_some_and(|live| keeps(live.unsigned()))
            {
                return Some(x);
            }
        }
        let (a, b) = self.parts(x, LLVMOr)?;
        [(a, b), (b, a)].into_iter().find_map(|(high, low)| {
            let (shifted, amount) = self.parts_if(high, LLVMShl, Instruction::has_nuw)?;
            let span = |value| {
                Some(Int::mask(
                    Int::MAX_BITS - self.bits(value)?.unsigned_max().leading_zeros(),
                ))
            };
            let (low_bits, high_bits) = (
                span(low)?,
                mask.with(span(shifted)?)
                    .binary(LLVMShl, self.int(amount)?)?
                    .unsigned(),
            );
            match (mask.unsigned() & low_bits, mask.unsigned() & high_bits) {
                _ if low_bits & high_bits != 0 => None,
                (kept, 0) if kept == low_bits => Some(low),
                (0, kept) if kept == high_bits => Some(high),
                _ => None,
            }
        })
    }

    /// Two comparisons of the same values, or of one value with two constants.
    fn comparisons(&mut self, opcode: Opcode, x: Operand, y: Operand) -> Option<Operand> {
        let comparison = |value| -> Option<(Predicate, Operand, Operand)> {
            let (source, operands) = self.definition(value)?;
            Some((source.int_predicate()?, operands[0], operands[1]))
        };
        let ((p, value, a), (q, other, b)) = (comparison(x)?, comparison(y)?);
        let (a, b) = match self.int(a).zip(self.int(b)) {
            _ if value != other => return None,
            Some(bounds) => bounds,
            // Any bound with values on both sides of it, signed and unsigned, will do.
            None if a == b => (Int::word(1), Int::word(1)),
            None => return None,
        };
        // Each comparison changes its answer only beside its bound, or where the numbers wrap.
        let edges = [a.unsigned(), b.unsigned(), 0, 1 << (a.bits() - 1)];
        let samples = edges.map(|edge| {
            [edge.wrapping_sub(1), edge, edge.wrapping_add(1)].map(|sample| a.with(sample))
        });
        let answers = samples
            .as_flattened()
            .iter()
            .map(|sample| (sample.compare(p, a), sample.compare(q, b)));
        let joined = |(first, second): (bool, bool)| {
            if opcode == LLVMAnd {
                first && second
            } else {
                first || second
            }
        };
        let always = |expected: fn((bool, bool)) -> bool| {
            answers.clone().all(|pair| joined(pair) == expected(pair))
        };
        match () {
            _ if opcode == LLVMAnd && always(|_| false) => self.constant(0),
            _ if opcode == LLVMOr && always(|_| true) => self.constant(-1),
            _ if always(|(first, _)| first) => Some(x),
            _ if always(|(_, second)| second) => Some(y),
            _ => None,
        }
    }
}
