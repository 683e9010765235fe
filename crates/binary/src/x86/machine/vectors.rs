//! The instructions on vector registers: moves, and the common work on 16 or 32 bytes.

use iced_x86::Mnemonic::*;
use iced_x86::{EncodingKind, Instruction, OpKind};

use super::flags::Flags;
use super::{Machine, bytes_of, mask, signed};

/// `None` if it is unknown.
type Value = Option<u128>;

const LOW_HALF: u128 = u64::MAX as u128;

fn is_vector(it: &Instruction, operand: u32) -> bool {
    it.op_kind(operand) == OpKind::Register && it.op_register(operand).is_vector_register()
}

fn low_bytes(bytes: usize) -> u128 {
    u128::MAX >> (128 - 8 * bytes.clamp(1, 16))
}

fn lane(value: u128, bytes: usize, index: usize) -> u64 {
    (value >> (8 * bytes * index)) as u64 & mask(bytes)
}

fn from_lanes(bytes: usize, lane: impl Fn(usize) -> u64) -> u128 {
    (0..16 / bytes)
        .map(|index| u128::from(lane(index) & mask(bytes)) << (8 * bytes * index))
        .sum()
}

fn real(value: u128, bytes: usize) -> f64 {
    match bytes {
        4 => f32::from_bits(value as u32).into(),
        _ => f64::from_bits(value as u64),
    }
}

/// `base` with another number in its lowest lane.
fn with_real(base: u128, number: f64, bytes: usize) -> u128 {
    let bits = if bytes == 4 {
        (number as f32).to_bits().into()
    } else {
        number.to_bits()
    };
    base & !low_bytes(bytes) | u128::from(bits)
}

impl Machine<'_> {
    pub(super) fn compute_vector(&mut self, it: &Instruction) -> Option<()> {
        let last = it.op_count().saturating_sub(1);
        let has_vectors = (0..=last).any(|at| is_vector(it, at))
            || matches!(
                it.mnemonic(),
                Cvttsd2si | Cvttss2si | Vcvttsd2si | Vcvttss2si
            );
        let is_packed_move = matches!(
            it.mnemonic(),
            Movaps
                | Movups
                | Movapd
                | Movupd
                | Movdqa
                | Movdqu
                | Movntdq
                | Vmovaps
                | Vmovups
                | Vmovapd
                | Vmovupd
                | Vmovdqa
                | Vmovdqu
                | Vmovntdq
        );
        match it.mnemonic() {
            Vzeroupper => self.vectors.iter_mut().for_each(|it| it[1] = Some(0)),
            _ if it.encoding() == EncodingKind::EVEX || !has_vectors => {
                return Option::None;
            }
            _ if is_packed_move => {
                let halves = [0, 1].map(|half| self.vector(it, 1, half));
                self.set_vector(it, halves)?;
            }
            Ucomisd | Comisd | Ucomiss | Comiss | Vucomisd | Vcomisd | Vucomiss | Vcomiss => {
                let [a, b] =
                    [0, 1].map(|at| Some(real(self.vector(it, at, 0)?, it.memory_size().size())));
                let order = a?.partial_cmp(&b?);
                self.flags = Flags {
                    carry: order.is_none_or(|it| it.is_lt()),
                    zero: order.is_none_or(|it| it.is_eq()),
                    parity: order.is_none(),
                    ..Flags::default()
                };
            }
            _ if it.rflags_modified() != 0 => return Option::None,
            _ if it.op0_kind() == OpKind::Register && !is_vector(it, 0) => {
                let value = self.integer_from_vector(it)?;
                self.set(it, 0, value)?;
            }
            _ if is_vector(it, 0) && bytes_of(it, 0) > 16 => {
                let halves = [0, 1].map(|half| self.result(it, half));
                self.set_vector(it, halves)?;
            }
            _ => {
                let value = self.result(it, 0);
                self.set_vector(it, [value, Some(0)])?;
            }
        }
        Some(())
    }

    /// Any kind of operand. What it lacks of 32 bytes is 0.
    fn vector(&mut self, it: &Instruction, operand: u32, half: usize) -> Value {
        let bytes = bytes_of(it, operand);
        match it.op_kind(operand) {
            _ if half > 0 && bytes <= 16 => Some(0),
            OpKind::Memory => {
                let address = self.address(it, operand)?.wrapping_add(16 * half as u64);
                self.memory.load(address, bytes.min(16))
            }
            _ if is_vector(it, operand) => self.vectors[it.op_register(operand).number()][half],
            _ => self.get(it, operand).map(u128::from),
        }
    }

    fn set_vector(&mut self, it: &Instruction, halves: [Value; 2]) -> Option<()> {
        if is_vector(it, 0) {
            // The older encoding leaves the high half alone.
            let written = if it.encoding() == EncodingKind::Legacy {
                1
            } else {
                2
            };
            self.vectors[it.op0_register().number()][..written].copy_from_slice(&halves[..written]);
            return Some(());
        }
        let (start, bytes) = (self.address(it, 0)?, bytes_of(it, 0));
        for (offset, value) in (0..bytes).step_by(16).zip(halves) {
            let address = start.wrapping_add(offset as u64);
            match value {
                Some(value) => self.memory.store(address, bytes.min(16), value)?,
                Option::None => self.memory.forget(address, bytes.min(16)),
            }
        }
        Some(())
    }

    fn integer_from_vector(&mut self, it: &Instruction) -> Option<u64> {
        let (value, high) = (self.vector(it, 1, 0)?, self.vector(it, 1, 1)?);
        let signs = |bytes| {
            let lanes = [value, high]
                .into_iter()
                .flat_map(|half| (0..16 / bytes).map(move |at| lane(half, bytes, at)));
            lanes
                .enumerate()
                .map(|(at, lane)| u64::from(signed(lane, bytes) < 0) << at)
                .sum()
        };
        Some(match it.mnemonic() {
            Movd | Movq | Vmovd | Vmovq => value as u64,
            Pmovmskb | Vpmovmskb => signs(1),
            Movmskps | Vmovmskps => signs(4),
            Movmskpd | Vmovmskpd => signs(8),
            Pextrw | Vpextrw => lane(value, 2, usize::from(it.immediate8() % 8)),
            Cvttsd2si | Cvttss2si | Vcvttsd2si | Vcvttss2si => {
                let (number, top) = (
                    real(value, it.memory_size().size()),
                    8 * bytes_of(it, 0) - 1,
                );
                match number.trunc().abs() < 2f64.powi(top as i32) {
                    true => (number as i64).cast_unsigned(),
                    false => 1 << top,
                }
            }
            _ => return Option::None,
        })
    }

    /// Its sources are its last two operands, apart from an immediate one. The halves of a wide one
    /// have nothing to do with each other.
    fn result(&mut self, it: &Instruction, half: usize) -> Value {
        let last = it.op_count() - 1;
        let has_immediate = it.op_kind(last) == OpKind::Immediate8;
        let (second, code) = (
            last - u32::from(has_immediate),
            usize::from(it.immediate8()),
        );
        let first = second.saturating_sub(1);
        let is_same = is_vector(it, second)
            && is_vector(it, first)
            && it.op_register(first) == it.op_register(second);
        let (a, b) = (self.vector(it, first, half), self.vector(it, second, half));
        let (bytes, is_store) = (
            it.memory_size().element_size().clamp(1, 8),
            it.op0_kind() == OpKind::Memory,
        );
        let each = |with: fn(u64, u64) -> u64| {
            let (a, b) = (a?, b?);
            Some(from_lanes(bytes, |at| {
                with(lane(a, bytes, at), lane(b, bytes, at))
            }))
        };
        let scalar = |with: fn(f64, f64) -> f64| {
            Some(with_real(a?, with(real(a?, bytes), real(b?, bytes)), bytes))
        };
        let mixed = |bytes: usize, from: usize| {
            let sources = [a?, b?];
            Some(from_lanes(bytes, |at| {
                lane(sources[at % 2], bytes, from + at / 2)
            }))
        };
        let shifted = |bytes: usize, with: fn(u64, u32) -> Option<u64>| {
            let (value, count) = if has_immediate {
                (b?, code)
            } else {
                (a?, b? as usize)
            };
            Some(from_lanes(bytes, |at| {
                with(lane(value, bytes, at), count.min(64) as u32).unwrap_or(0)
            }))
        };
        let picked =
            |sources: [u128; 2]| from_lanes(4, |at| lane(sources[at / 2], 4, code >> (2 * at) & 3));
        Some(match it.mnemonic() {
            Pxor | Xorps | Xorpd | Vpxor | Vxorps | Vxorpd if is_same => 0,
            Pcmpeqd | Vpcmpeqd if is_same => u128::MAX,
            Movsd | Movss | Vmovsd | Vmovss if is_vector(it, 0) && is_vector(it, second) => {
                a? & !low_bytes(bytes) | b? & low_bytes(bytes)
            }
            Movd | Movq | Movsd | Movss | Vmovd | Vmovq | Vmovsd | Vmovss => b? & LOW_HALF,
            Movlps | Movlpd | Vmovlps | Vmovlpd if is_store => b?,
            Movhps | Movhpd | Vmovhps | Vmovhpd if is_store => b? >> 64,
            Movlps | Movlpd => a? & !LOW_HALF | b?,
            Movhlps => a? & !LOW_HALF | b? >> 64,
            Movhps | Movhpd | Movlhps | Punpcklqdq | Unpcklpd | Vpunpcklqdq | Vmovlhps => {
                mixed(8, 0)?
            }
            Punpckhqdq | Unpckhpd => mixed(8, 1)?,
            Punpckldq | Unpcklps | Vpunpckldq => mixed(4, 0)?,
            Punpckhdq | Unpckhps => mixed(4, 2)?,
            Punpcklwd => mixed(2, 0)?,
            Punpckhwd => mixed(2, 4)?,
            Punpcklbw => mixed(1, 0)?,
            Punpckhbw => mixed(1, 8)?,
            Pshufd | Vpshufd => picked([b?; 2]),
            Shufps | Vshufps => picked([a?, b?]),
            Shufpd => {
                u128::from(lane(a?, 8, code & 1)) | u128::from(lane(b?, 8, code >> 1 & 1)) << 64
            }
            Pshuflw => b.map(|b| {
                from_lanes(2, |at| {
                    lane(b, 2, if at < 4 { code >> (2 * at) & 3 } else { at })
                })
            })?,
            Pand | Andps | Andpd | Vpand | Vandps | Vandpd => a? & b?,
            Pandn | Andnps | Andnpd | Vpandn | Vandnps | Vandnpd => !a? & b?,
            Por | Orps | Orpd | Vpor | Vorps | Vorpd => a? | b?,
            Pxor | Xorps | Xorpd | Vpxor | Vxorps | Vxorpd => a? ^ b?,
            Paddb | Paddw | Paddd | Paddq | Vpaddd | Vpaddq => each(u64::wrapping_add)?,
            Psubb | Psubw | Psubd | Psubq | Vpsubd | Vpsubq => each(u64::wrapping_sub)?,
            Vpbroadcastb | Vpbroadcastd | Vpbroadcastq => {
                let source = self.vector(it, second, 0)?;
                from_lanes(bytes, |_| source as u64)
            }
            Pminub | Vpminub => each(u64::min)?,
            Pcmpeqb | Pcmpeqw | Pcmpeqd | Vpcmpeqb | Vpcmpeqd | Vpcmpeqq => {
                each(|a, b| if a == b { u64::MAX } else { 0 })?
            }
            Pcmpgtb => each(|a, b| {
                if signed(a, 1) > signed(b, 1) {
                    u64::MAX
                } else {
                    0
                }
            })?,
            Pcmpgtd => each(|a, b| {
                if signed(a, 4) > signed(b, 4) {
                    u64::MAX
                } else {
                    0
                }
            })?,
            Pslld => shifted(4, u64::checked_shl)?,
            Psllq => shifted(8, u64::checked_shl)?,
            Psrld => shifted(4, u64::checked_shr)?,
            Psrlq => shifted(8, u64::checked_shr)?,
            Pslldq => b?.checked_shl(8 * code as u32).unwrap_or(0),
            Psrldq => b?.checked_shr(8 * code as u32).unwrap_or(0),
            Addsd | Addss | Vaddsd | Vaddss => scalar(|a, b| a + b)?,
            Subsd | Subss | Vsubsd | Vsubss => scalar(|a, b| a - b)?,
            Mulsd | Mulss | Vmulsd | Vmulss => scalar(|a, b| a * b)?,
            Divsd | Divss | Vdivsd | Vdivss => scalar(|a, b| a / b)?,
            Minsd | Minss | Vminsd | Vminss => scalar(|a, b| if a < b { a } else { b })?,
            Maxsd | Maxss | Vmaxsd | Vmaxss => scalar(|a, b| if a > b { a } else { b })?,
            Sqrtsd | Sqrtss | Vsqrtsd | Vsqrtss => scalar(|_, b| b.sqrt())?,
            // The other lanes of these two groups are there only by chance.
            Cvtsi2sd | Vcvtsi2sd => with_real(
                a.unwrap_or(0),
                signed(b? as u64, bytes_of(it, second)) as f64,
                8,
            ),
            Cvtsi2ss | Vcvtsi2ss => with_real(
                a.unwrap_or(0),
                signed(b? as u64, bytes_of(it, second)) as f64,
                4,
            ),
            Cvtss2sd | Vcvtss2sd => with_real(a.unwrap_or(0), real(b?, 4), 8),
            Cvtsd2ss | Vcvtsd2ss => with_real(a.unwrap_or(0), real(b?, 8), 4),
            Roundsd | Vroundsd => {
                let round = [f64::round_ties_even, f64::floor, f64::ceil, f64::trunc]
                    [if code & 4 == 0 { code & 3 } else { 0 }];
                with_real(a.unwrap_or(0), round(real(b?, 8)), 8)
            }
            Cmpsd | Cmpss | Vcmpsd | Vcmpss if code < 8 => {
                let (x, y) = (real(a?, bytes), real(b?, bytes));
                let holds =
                    [x == y, x < y, x <= y, x.is_nan() || y.is_nan()][code % 4] != (code >= 4);
                a? & !low_bytes(bytes) | if holds { low_bytes(bytes) } else { 0 }
            }
            _ => return Option::None,
        })
    }
}
