//! Integers of 1 to 128 bits, with LLVM's wrapping arithmetic.

use crate::llvm::{Opcode, Predicate};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Int {
    /// The bits above the width are zero.
    value: u128,
    bits: u32,
}

impl Int {
    pub(crate) const MAX_BITS: u32 = 128;

    pub(crate) fn new(bits: u32, value: u128) -> Self {
        Self {
            value: value & Self::mask(bits),
            bits,
        }
    }

    pub(crate) fn bool(value: bool) -> Self {
        Self::new(1, value.into())
    }

    pub(crate) fn word(value: i64) -> Self {
        Self::new(64, value as u128)
    }

    /// The lowest `bits` bits.
    pub(crate) fn mask(bits: u32) -> u128 {
        u128::MAX
            .checked_shr(Self::MAX_BITS.saturating_sub(bits))
            .unwrap_or(0)
    }

    pub(crate) fn bits(self) -> u32 {
        self.bits
    }

    pub(crate) fn unsigned(self) -> u128 {
        self.value
    }

    pub(crate) fn signed(self) -> i128 {
        let spare = Self::MAX_BITS - self.bits;
        ((self.value << spare) as i128) >> spare
    }

    /// Another value of the same width.
    pub(crate) fn with(self, value: u128) -> Self {
        Self::new(self.bits, value)
    }

    pub(crate) fn is_signed_minimum(self) -> bool {
        self.value == 1 << (self.bits - 1)
    }

    pub(crate) fn leading_zeros(self) -> u32 {
        self.value.leading_zeros() - (Self::MAX_BITS - self.bits)
    }

    /// `None` where the result is poison.
    pub(crate) fn binary(self, opcode: Opcode, other: Self) -> Option<Self> {
        use Opcode::*;
        let (a, b) = (self.value, other.value);
        let shift = || (b < self.bits.into()).then_some(b as u32);
        let divisor =
            || Some(other.signed()).filter(|&d| d != 0 && !(d == -1 && self.is_signed_minimum()));
        Some(self.with(match opcode {
            LLVMAdd => a.wrapping_add(b),
            LLVMSub => a.wrapping_sub(b),
            LLVMMul => a.wrapping_mul(b),
            LLVMUDiv => a.checked_div(b)?,
            LLVMURem => a.checked_rem(b)?,
            LLVMSDiv => (self.signed() / divisor()?) as u128,
            LLVMSRem => (self.signed() % divisor()?) as u128,
            LLVMShl => a << shift()?,
            LLVMLShr => a >> shift()?,
            LLVMAShr => (self.signed() >> shift()?) as u128,
            LLVMAnd => a & b,
            LLVMOr => a | b,
            LLVMXor => a ^ b,
            _ => return None,
        }))
    }

    pub(crate) fn compare(self, predicate: Predicate, other: Self) -> bool {
        use Predicate::*;
        match predicate {
            LLVMIntEQ => self.value == other.value,
            LLVMIntNE => self.value != other.value,
            LLVMIntUGT => self.value > other.value,
            LLVMIntUGE => self.value >= other.value,
            LLVMIntULT => self.value < other.value,
            LLVMIntULE => self.value <= other.value,
            LLVMIntSGT => self.signed() > other.signed(),
            LLVMIntSGE => self.signed() >= other.signed(),
            LLVMIntSLT => self.signed() < other.signed(),
            LLVMIntSLE => self.signed() <= other.signed(),
        }
    }
}

pub(crate) fn is_equality(predicate: Predicate) -> bool {
    matches!(predicate, Predicate::LLVMIntEQ | Predicate::LLVMIntNE)
}
