//! Which bits of an integer are certain, and how large it can be.

use super::Simplifier;
use crate::body::{Kind, Operand};
use crate::int::Int;
use crate::llvm::{Opcode, Position, Shape, Value};
use Opcode::*;

/// How many definitions deep bits are followed.
const MAX_DEPTH: u32 = 6;

#[derive(Clone, Copy, Debug)]
pub(super) struct Bits {
    pub(super) width: u32,
    pub(super) zeros: u128,
    pub(super) ones: u128,
}

impl Bits {
    fn unknown(width: u32) -> Self {
        Self {
            width,
            zeros: 0,
            ones: 0,
        }
    }

    fn with(self, zeros: u128, ones: u128) -> Self {
        Self {
            zeros: zeros & Int::mask(self.width),
            ones: ones & Int::mask(self.width),
            ..self
        }
    }

    /// What all numbers from `least` to `most` have in common.
    pub(super) fn between(width: u32, least: u128, most: u128) -> Self {
        let common = !Int::mask(Int::MAX_BITS - (least ^ most).leading_zeros());
        Self::unknown(width).with(!least & common, least & common)
    }

    fn either(self, other: Self) -> Self {
        self.with(self.zeros & other.zeros, self.ones & other.ones)
    }

    fn both(self, other: Self) -> Self {
        self.with(self.zeros | other.zeros, self.ones | other.ones)
    }

    fn inverted(self) -> Self {
        self.with(self.ones, self.zeros)
    }

    fn sign(self) -> u128 {
        1 << (self.width - 1)
    }

    pub(super) fn is_negative(self) -> Option<bool> {
        ((self.zeros | self.ones) & self.sign() != 0).then(|| self.ones & self.sign() != 0)
    }

    pub(super) fn unsigned_max(self) -> u128 {
        !self.zeros & Int::mask(self.width)
    }

    pub(super) fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// A bit of a sum is certain if both its inputs are, and the carry is the same in the
    /// smallest and in the largest sum.
    fn plus(self, other: Self, carry: u128) -> Self {
        let smallest = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        let largest = (!self.zeros).wrapping_add(!other.zeros).wrapping_add(carry);
        let certain = (self.zeros | self.ones) & (other.zeros | other.ones) & !(smallest ^ largest);
        self.with(!smallest & certain, smallest & certain)
    }

    fn shifted(self, opcode: Opcode, amount: u128) -> Option<Self> {
        let shift = |bits, opcode| {
            Some(
                Int::new(self.width, bits)
                    .binary(opcode, Int::new(self.width, amount))?
                    .unsigned(),
            )
        };
        let vacated = if opcode == LLVMAShr {
            0
        } else {
            !shift(u128::MAX, opcode)?
        };
        Some(self.with(
            shift(self.zeros, opcode)? | vacated,
            shift(self.ones, opcode)?,
        ))
    }

    fn binary(self, opcode: Opcode, other: Self) -> Option<Self> {
        let at_most = |most| Self::between(self.width, 0, most);
        let is_unsigned = self.is_negative() == Some(false);
        Some(match opcode {
            LLVMAnd => self.with(self.zeros | other.zeros, self.ones & other.ones),
            LLVMOr => self.with(self.zeros & other.zeros, self.ones | other.ones),
            LLVMXor => self.with(
                self.zeros & other.zeros | self.ones & other.ones,
                self.zeros & other.ones | self.ones & other.zeros,
            ),
            LLVMAdd => self.plus(other, 0),
            LLVMSub => self.plus(other.inverted(), 1),
            LLVMMul => {
                let low = self.with(Int::mask(self.trailing_zeros() + other.trailing_zeros()), 0);
                low.both(at_most(
                    self.unsigned_max().saturating_mul(other.unsigned_max()),
                ))
            }
            LLVMUDiv => at_most(self.unsigned_max() / other.ones.max(1)),
            LLVMSDiv if is_unsigned && other.is_negative() == Some(false) => {
                at_most(self.unsigned_max() / other.ones.max(1))
            }
            LLVMURem => at_most(
                self.unsigned_max()
                    .min(other.unsigned_max().wrapping_sub(1)),
            ),
            LLVMSRem if is_unsigned => at_most(self.unsigned_max()),
            LLVMShl | LLVMLShr | LLVMAShr => {
                let amounts = other.ones..=other.unsigned_max().min((self.width - 1).into());
                let possible = amounts.filter(|amount| {
                    amount & other.zeros == 0 && amount & other.ones == other.ones
                });
                possible
                    .filter_map(|amount| self.shifted(opcode, amount))
                    .reduce(Self::either)?
            }
            _ => return None,
        })
    }
}

impl<'m> Simplifier<'_, 'm> {
    fn source(&self, operand: Operand) -> Option<Value<'m>> {
        match operand {
            Operand::Constant(id) => Some(*self.program.constants.get(id)),
            Operand::Local(local) => match self.body.definition(operand) {
                Some(instruction) => Some(*instruction.source),
                None => Some(self.body.parameters[local as usize].source),
            },
            Operand::Other => None,
        }
    }

    /// `None` unless it is an integer of at most 128 bits, or a vector of them.
    pub(super) fn bits(&self, operand: Operand) -> Option<Bits> {
        self.bits_within(operand, MAX_DEPTH)
    }

    fn bits_within(&self, operand: Operand, depth: u32) -> Option<Bits> {
        if let Some(int) = self.int(operand) {
            return Some(Bits::between(int.bits(), int.unsigned(), int.unsigned()));
        }
        let Shape::Int(width @ ..=Int::MAX_BITS) = self.source(operand)?.ty().scalar().shape()
        else {
            return None;
        };
        let mut bits = Bits::unknown(width);
        if let Some((_, assumed)) = self.assumed.filter(|&(subject, _)| subject == operand) {
            bits = assumed;
        }
        if let Some((least, most)) = self
            .stated_range(operand, width)
            .filter(|(least, most)| least.unsigned() <= most.unsigned())
        {
            bits = bits.both(Bits::between(width, least.unsigned(), most.unsigned()));
        }
        let defined = depth
            .checked_sub(1)
            .and_then(|depth| self.defined_bits(operand, width, depth));
        Some(defined.map_or(bits, |defined| bits.both(defined)))
    }

    fn defined_bits(&self, operand: Operand, width: u32, depth: u32) -> Option<Bits> {
        let (source, operands) = self.definition(operand)?;
        let (unknown, of) = (Bits::unknown(width), |index: usize| {
            self.bits_within(*operands.get(index)?, depth)
        });
        match source.opcode() {
            LLVMTrunc => of(0).map(|from| unknown.with(from.zeros, from.ones)),
            LLVMZExt => of(0).map(|from| unknown.with(!from.unsigned_max(), from.ones)),
            LLVMSExt => of(0).map(|from| {
                let extend = |bits| Int::new(from.width, bits).signed() as u128;
                unknown.with(extend(from.zeros), extend(from.ones))
            }),
            LLVMSelect => Some(of(1)?.either(of(2)?)),
            LLVMFreeze => self.int(operands[0]).and_then(|_| of(0)),
            LLVMPHI => {
                let inputs = operands.iter().filter(|&&input| input != operand);
                inputs
                    .filter_map(|&input| self.bits_within(input, depth.min(1)))
                    .reduce(Bits::either)
            }
            LLVMCall => {
                let name = source.as_call()?.callee()?.name();
                match name
                    .strip_prefix(b"llvm.")?
                    .split(|&byte| byte == b'.')
                    .next()?
                {
                    b"ctpop" | b"ctlz" | b"cttz" => Some(Bits::between(width, 0, width.into())),
                    b"umin" => Some(Bits::between(
                        width,
                        0,
                        of(0)?.unsigned_max().min(of(1)?.unsigned_max()),
                    )),
                    b"umax" | b"smin" | b"smax" => Some(of(0)?.either(of(1)?)),
                    _ => None,
                }
            }
            opcode if matches!(self.body.definition(operand)?.kind, Kind::Arithmetic { .. }) => {
                let (a, b) = (of(0)?, of(1)?);
                let bits = a.binary(opcode, b)?;
                // Without signed overflow, terms of one sign give a sum of that sign.
                let term = if opcode == LLVMSub { b.inverted() } else { b };
                let keeps_sign = matches!(opcode, LLVMAdd | LLVMSub) && source.has_nsw();
                let signs = a.either(term);
                Some(if keeps_sign {
                    bits.both(signs.with(signs.zeros & a.sign(), signs.ones & a.sign()))
                } else {
                    bits
                })
            }
            _ => None,
        }
    }

    /// The first and last value of a `range` attribute or of `!range` metadata, which may wrap.
    fn stated_range(&self, operand: Operand, width: u32) -> Option<(Int, Int)> {
        let (start, end) = match (self.definition(operand), operand) {
            (Some((source, _)), _)
                if matches!(source.opcode(), LLVMLoad | LLVMCall | LLVMInvoke) =>
            {
                match source.metadata_constants(self.program.range_kind)[..] {
                    [start, .., end] => {
                        let value = |bound| {
                            self.program
                                .context
                                .wide_value(bound)
                                .map(|value| value as i128)
                        };
                        value(start).zip(value(end))?
                    }
                    _ => {
                        let call = source.as_call()?;
                        call.attributes(Position::Result)
                            .range()
                            .or_else(|| call.callee()?.attributes(Position::Result).range())?
                    }
                }
            }
            (None, Operand::Local(parameter)) => self
                .body
                .function
                .attributes(Position::Parameter(parameter as usize))
                .range()?,
            _ => return None,
        };
        Some((
            Int::new(width, start as u128),
            Int::new(width, (end as u128).wrapping_sub(1)),
        ))
    }

    /// How many of the highest bits are certainly equal.
    pub(super) fn sign_bits(&self, operand: Operand) -> u32 {
        let Some(bits) = self.bits(operand) else {
            return 1;
        };
        let leading = |set: u128| Int::new(bits.width, !set).leading_zeros();
        let by_definition = match self.definition(operand) {
            Some((cast, &[from])) if cast.opcode() == LLVMSExt => {
                self.bits(from).map(|from| bits.width - from.width + 1)
            }
            Some((shift, &[_, amount])) if shift.opcode() == LLVMAShr => self
                .int(amount)
                .map(|amount| amount.unsigned().min((bits.width - 1).into()) as u32 + 1),
            _ => None,
        };
        leading(bits.zeros)
            .max(leading(bits.ones))
            .max(by_definition.unwrap_or(1))
    }

    /// The least and the greatest absolute value.
    pub(super) fn magnitudes(&self, operand: Operand, is_signed: bool) -> Option<(u128, u128)> {
        let bits = self.bits(operand)?;
        let (mut least, mut most) = (bits.ones, bits.unsigned_max());
        if let Some((first, last)) = self
            .stated_range(operand, bits.width)
            .filter(|(first, last)| first.unsigned() <= last.unsigned())
        {
            (least, most) = (least.max(first.unsigned()), most.min(last.unsigned()));
        }
        if let Some((select, &[_, a, b])) = self.definition(operand)
            && let (LLVMSelect, Some(a), Some(b)) = (select.opcode(), self.int(a), self.int(b))
        {
            (least, most) = (
                a.unsigned().min(b.unsigned()),
                a.unsigned().max(b.unsigned()),
            );
        }
        let divisor = |opcode| {
            self.int(self.parts(operand, opcode)?.1)
                .filter(|int| int.unsigned() != 0)
        };
        most = most.min(divisor(LLVMURem).map_or(most, |int| int.unsigned() - 1));
        most =
            most.min(divisor(LLVMUDiv).map_or(most, |int| Int::mask(bits.width) / int.unsigned()));
        if is_signed && most >= bits.sign() {
            (least, most) = (0, 1 << (bits.width - self.sign_bits(operand)));
        }
        let by_remainder = divisor(LLVMSRem)
            .filter(|_| is_signed)
            .map(|int| int.signed().unsigned_abs() - 1);
        Some((least, most.min(by_remainder.unwrap_or(most))))
    }
}
