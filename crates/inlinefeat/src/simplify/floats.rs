//! Identities of floating-point arithmetic. Most hold only under fast-math flags.

use super::{MAX_DEPTH, Simplifier};
use crate::body::Operand;
use crate::llvm::{FastMath, Instruction, Opcode};
use Opcode::*;

/// The kinds of number that a value may be, as a set of bits.
#[derive(Clone, Copy)]
struct Kinds(u8);

impl Kinds {
    /// Finite, with a clear sign bit.
    const POSITIVE: Self = Self(1);
    /// Finite, and below zero.
    const NEGATIVE: Self = Self(2);
    const NEGATIVE_ZERO: Self = Self(4);
    const NOT_FINITE: Self = Self(8);
    const ANY: Self = Self(15);
}

impl<'m> Simplifier<'_, 'm> {
    pub(super) fn real(&self, operand: Operand) -> Option<f64> {
        match operand {
            Operand::Constant(id) => self.program.constants.splat(id)?.as_f64(),
            _ => None,
        }
    }

    /// Tells the two zeros apart.
    fn is_exactly(&self, operand: Operand, value: f64) -> bool {
        self.real(operand).map(f64::to_bits) == Some(value.to_bits())
    }

    fn real_constant(&mut self, value: f64) -> Option<Operand> {
        Some(Operand::Constant(
            self.program.constants.intern(self.ty.float(value)?),
        ))
    }

    /// `x`, if the value is `-x`.
    pub(super) fn negated(&self, operand: Operand) -> Option<Operand> {
        match self.definition(operand)? {
            (source, &[x]) if source.opcode() == LLVMFNeg => Some(x),
            (source, &[zero, x]) if source.opcode() == LLVMFSub && self.is_exactly(zero, -0.0) => {
                Some(x)
            }
            _ => None,
        }
    }

    pub(super) fn is_call_of(&self, operand: Operand, prefix: &str) -> bool {
        let callee = self
            .definition(operand)
            .and_then(|(source, _)| source.as_call()?.callee());
        callee.is_some_and(|callee| callee.name().starts_with(prefix.as_bytes()))
    }

    /// Follows selects and extensions to at most this depth.
    fn kinds(&self, x: Operand, depth: u32) -> Kinds {
        if let Some(real) = self.real(x) {
            return match (real.is_finite(), real.is_sign_negative()) {
                (false, _) => Kinds::ANY,
                (true, false) => Kinds::POSITIVE,
                (true, true) if real == 0.0 => Kinds::NEGATIVE_ZERO,
                (true, true) => Kinds::NEGATIVE,
            };
        }
        let Some((source, operands)) = self.definition(x).filter(|_| depth > 0) else {
            return Kinds::ANY;
        };
        let of = |index: usize| self.kinds(operands[index], depth - 1).0;
        Kinds(match source.opcode() {
            LLVMUIToFP => Kinds::POSITIVE.0,
            LLVMSIToFP => Kinds::POSITIVE.0 | Kinds::NEGATIVE.0,
            LLVMSelect => of(1) | of(2),
            LLVMFPExt => of(0),
            LLVMFAdd if operands.iter().any(|&term| self.is_exactly(term, 0.0)) => {
                Kinds::ANY.0 & !Kinds::NEGATIVE_ZERO.0
            }
            _ if self.is_call_of(x, "llvm.fabs.") => Kinds::POSITIVE.0 | Kinds::NOT_FINITE.0,
            _ => Kinds::ANY.0,
        })
    }

    fn is_never(&self, x: Operand, kinds: &[Kinds]) -> bool {
        let possible = self.kinds(x, MAX_DEPTH);
        kinds.iter().all(|kind| possible.0 & kind.0 == 0)
    }

    pub(super) fn negation(&mut self, source: Instruction<'m>, x: Operand) -> Option<Operand> {
        match x {
            Operand::Constant(id) => self
                .program
                .constants
                .fold(source, &[id])
                .map(Operand::Constant),
            _ => self.negated(x),
        }
    }

    pub(super) fn float(
        &mut self,
        source: Instruction<'m>,
        mut x: Operand,
        mut y: Operand,
    ) -> Option<Operand> {
        let (opcode, flags) = (source.opcode(), source.fast_math());
        if let Some(folded) = self.fold_or_order(opcode, &mut x, &mut y) {
            return Some(folded);
        }
        for operand in [x, y] {
            let (real, is_undef) = (self.real(operand), self.is_undef(operand));
            let (is_nan, is_infinite) = (
                real.is_some_and(f64::is_nan),
                real.is_some_and(f64::is_infinite),
            );
            if self.is_poison(operand)
                || (flags.no_nans && (is_nan || is_undef))
                || (flags.no_infinities && (is_infinite || is_undef))
            {
                return self.poison();
            }
            if is_nan || is_undef {
                return if is_nan {
                    Some(operand)
                } else {
                    self.real_constant(f64::NAN)
                };
            }
        }
        match opcode {
            LLVMFAdd => self.float_add(x, y, flags),
            LLVMFSub => self.float_subtract(x, y, flags),
            LLVMFMul => self.float_multiply(x, y, flags),
            LLVMFDiv => self.float_divide(x, y, flags),
            _ => (flags.no_nans && self.real(x) == Some(0.0)).then_some(x),
        }
    }

    fn are_negations(&self, x: Operand, y: Operand) -> bool {
        self.negated(x) == Some(y) || self.negated(y) == Some(x)
    }

    fn float_add(&mut self, x: Operand, y: Operand, flags: FastMath) -> Option<Operand> {
        let undoes = |difference, other| {
            self.parts(difference, LLVMFSub)
                .filter(|&(_, taken)| taken == other)
                .map(|(whole, _)| whole)
        };
        let minuend = undoes(x, y).or(undoes(y, x));
        match self.real(y) {
            Some(zero @ 0.0)
                if zero.is_sign_negative()
                    || flags.no_signed_zeros
                    || self.is_never(x, &[Kinds::NEGATIVE_ZERO]) =>
            {
                Some(x)
            }
            Some(real) if flags.no_nans && real.is_infinite() => Some(y),
            _ if flags.no_nans
                && (self.are_negations(x, y)
                    || minuend.is_some_and(|zero| self.real(zero) == Some(0.0))) =>
            {
                self.real_constant(0.0)
            }
            _ => minuend.filter(|_| flags.no_signed_zeros && flags.may_reassociate),
        }
    }

    fn float_subtract(&mut self, x: Operand, y: Operand, flags: FastMath) -> Option<Operand> {
        match (self.real(x), self.real(y)) {
            (_, Some(zero @ 0.0))
                if zero.is_sign_positive()
                    || flags.no_signed_zeros
                    || self.is_never(x, &[Kinds::NEGATIVE_ZERO]) =>
            {
                Some(x)
            }
            (Some(zero @ 0.0), _)
                if (zero.is_sign_negative() || flags.no_signed_zeros)
                    && self.negated(y).is_some() =>
            {
                self.negated(y)
            }
            _ if flags.no_nans && x == y => self.real_constant(0.0),
            (Some(real), _) if flags.no_nans && real.is_infinite() => Some(x),
            (_, Some(real)) if flags.no_nans && real.is_infinite() => self.real_constant(-real),
            _ if flags.no_signed_zeros && flags.may_reassociate => {
                let taken = self.parts(y, LLVMFSub).filter(|&(whole, _)| whole == x);
                taken
                    .map(|(_, taken)| taken)
                    .or(self.beside(x, LLVMFAdd, y))
            }
            _ => None,
        }
    }

    fn float_multiply(&mut self, x: Operand, y: Operand, flags: FastMath) -> Option<Operand> {
        match self.real(y) {
            Some(1.0) => Some(x),
            Some(0.0) if flags.no_nans && flags.no_signed_zeros => self.real_constant(0.0),
            Some(zero @ 0.0) if self.is_never(x, &[Kinds::NOT_FINITE]) => match () {
                _ if flags.no_signed_zeros => self.real_constant(0.0),
                _ if self.is_never(x, &[Kinds::NEGATIVE, Kinds::NEGATIVE_ZERO]) => Some(y),
                _ if self.is_never(x, &[Kinds::POSITIVE]) => self.real_constant(-zero),
                _ => None,
            },
            _ if x == y
                && flags.no_nans
                && flags.no_signed_zeros
                && flags.may_reassociate
                && self.is_call_of(x, "llvm.sqrt.") =>
            {
                self.definition(x).map(|(_, operands)| operands[0])
            }
            _ => None,
        }
    }

    fn float_divide(&mut self, x: Operand, y: Operand, flags: FastMath) -> Option<Operand> {
        match (self.real(x), self.real(y)) {
            (_, Some(1.0)) => Some(x),
            _ if !flags.no_nans => None,
            (Some(0.0), _) if flags.no_signed_zeros => self.real_constant(0.0),
            _ if x == y => self.real_constant(1.0),
            _ if self.are_negations(x, y) => self.real_constant(-1.0),
            _ if flags.may_reassociate && self.beside(x, LLVMFMul, y).is_some() => {
                self.beside(x, LLVMFMul, y)
            }
            (_, Some(0.0)) if flags.no_infinities => self.poison(),
            _ => None,
        }
    }
}
