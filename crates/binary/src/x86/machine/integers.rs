//! The instructions on integer registers that do not jump.

use iced_x86::Mnemonic::*;
use iced_x86::{ConditionCode, Instruction, OpKind};

use super::flags::Flags;
use super::{Machine, RAX, RBP, RCX, RDI, RDX, RSI, RSP, bytes_of, mask, signed};

impl Machine<'_> {
    pub(super) fn compute(&mut self, it: &Instruction) -> Option<()> {
        let bytes = bytes_of(it, 0);
        let result = match it.mnemonic() {
            Nop | Endbr64 | Prefetcht0 | Prefetcht1 | Prefetcht2 | Prefetchnta | Prefetchw
            | Mfence | Lfence | Sfence => return Some(()),
            Mov | Movzx => self.get(it, 1)?,
            Movsx | Movsxd => signed(self.get(it, 1)?, bytes_of(it, 1)).cast_unsigned(),
            Lea => self.address(it, 1)?,
            Push => return self.get(it, 0).and_then(|value| self.push(value)),
            Pop => self.pop()?,
            Add | Adc | Sub | Sbb | Cmp | And | Or | Xor | Test => return self.combine(it, bytes),
            Inc | Dec | Neg | Not | Bswap => self.change(it, bytes)?,
            Shl | Sal | Shr | Sar | Rol | Ror | Shld | Shrd => self.shift(it, bytes)?,
            Shlx | Shrx | Sarx | Rorx | Andn | Bzhi | Blsr | Movbe => self.extension(it, bytes)?,
            Bt | Bts | Btr | Btc => return self.test_bit(it, bytes),
            Bsf | Bsr | Tzcnt | Lzcnt | Popcnt => self.count_bits(it, bytes)?,
            Imul if it.op_count() > 1 => {
                let last = it.op_count() - 1;
                let [a, b] =
                    [self.get(it, last - 1)?, self.get(it, last)?].map(|it| signed(it, bytes));
                self.note_product(i128::from(a) * i128::from(b), bytes)
            }
            Mulx => {
                let product =
                    u128::from(self.integers[RDX] & mask(bytes)) * u128::from(self.get(it, 2)?);
                self.set(it, 1, product as u64)?;
                (product >> (8 * bytes)) as u64
            }
            Mul | Imul | Div | Idiv => return self.on_register_pair(it, bytes),
            Cbw | Cwde | Cdqe | Cwd | Cdq | Cqo | Leave => return self.on_fixed_registers(it),
            Xchg | Xadd | Cmpxchg => return self.exchange(it, bytes),
            _ if it.is_string_instruction() => return self.on_strings(it),
            _ if it.condition_code() == ConditionCode::None => return self.compute_vector(it),
            // Only `setcc` and `cmovcc` are left.
            _ => match (self.flags.holds(it.condition_code()), it.op_count()) {
                (holds, 1) => holds.into(),
                (holds, _) => self.get(it, holds.into())?,
            },
        };
        self.set(it, 0, result)
    }

    fn combine(&mut self, it: &Instruction, bytes: usize) -> Option<()> {
        let (a, b) = (self.get(it, 0)?, self.get(it, 1)?);
        let logical = |result| (result, Flags::of(result, bytes));
        let carry = self.flags.carry && matches!(it.mnemonic(), Adc | Sbb);
        let result;
        (result, self.flags) = match it.mnemonic() {
            Add | Adc => Flags::of_sum(a, b, carry, 1, bytes),
            Sub | Sbb | Cmp => Flags::of_sum(a, b, carry, -1, bytes),
            Or => logical(a | b),
            Xor => logical(a ^ b),
            _ => logical(a & b),
        };
        match it.mnemonic() {
            Cmp | Test => Some(()),
            _ => self.set(it, 0, result),
        }
    }

    fn change(&mut self, it: &Instruction, bytes: usize) -> Option<u64> {
        let (value, carry) = (self.get(it, 0)?, self.flags.carry);
        let keeping_carry = |(result, flags)| (result, Flags { carry, ..flags });
        let result;
        (result, self.flags) = match it.mnemonic() {
            Inc => keeping_carry(Flags::of_sum(value, 1, false, 1, bytes)),
            Dec => keeping_carry(Flags::of_sum(value, 1, false, -1, bytes)),
            Neg => Flags::of_sum(0, value, false, -1, bytes),
            Not => (!value, self.flags),
            _ => (value.swap_bytes() >> (64 - 8 * bytes), self.flags),
        };
        Some(result)
    }

    fn shift(&mut self, it: &Instruction, bytes: usize) -> Option<u64> {
        let (value, bits) = (self.get(it, 0)?, 8 * bytes as u32);
        let count = self.get(it, it.op_count() - 1)? as u32 % bits.max(32);
        if count == 0 {
            return Some(value);
        }
        let (is_rotation, is_left) = (
            matches!(it.mnemonic(), Rol | Ror),
            matches!(it.mnemonic(), Shl | Sal | Rol | Shld),
        );
        // The bits that come in.
        let filler = match it.mnemonic() {
            Rol | Ror => value,
            Shld | Shrd => self.get(it, 1)?,
            Sar => (signed(value, bytes) >> 63).cast_unsigned(),
            _ => 0,
        };
        let count = if is_rotation {
            (count - 1) % bits + 1
        } else {
            count
        };
        let (value, filler) = (u128::from(value), u128::from(filler));
        let (result, carry) = match is_left {
            true => (
                value << count | (filler << count) >> bits,
                value << count >> bits,
            ),
            false => (
                (filler << bits | value) >> count,
                (filler << bits | value) >> (count - 1),
            ),
        };
        let others = if is_rotation {
            self.flags
        } else {
            Flags::of(result as u64, bytes)
        };
        self.flags = Flags {
            carry: carry & 1 == 1,
            overflow: (result ^ value) >> (bits - 1) & 1 == 1,
            ..others
        };
        Some(result as u64)
    }

    /// Those of BMI and MOVBE, which builds for newer processors use.
    fn extension(&mut self, it: &Instruction, bytes: usize) -> Option<u64> {
        let (a, b, bits) = (
            self.get(it, 1)?,
            self.get(it, it.op_count() - 1)?,
            8 * bytes as u64,
        );
        let (result, carry) = match it.mnemonic() {
            Shlx => return Some(a << (b % bits)),
            Shrx => return Some(a >> (b % bits)),
            Sarx => return Some((signed(a, bytes) >> (b % bits)).cast_unsigned()),
            Rorx => return Some(a >> (b % bits) | a << ((bits - b % bits) % bits)),
            Movbe => return Some(a.swap_bytes() >> (64 - bits)),
            Andn => (!a & b, false),
            Blsr => (a & a.wrapping_sub(1), a == 0),
            _ if b & 0xff < bits => (a & !(u64::MAX << (b & 0xff)), false),
            _ => (a, true),
        };
        self.flags = Flags {
            carry,
            ..Flags::of(result, bytes)
        };
        Some(result)
    }

    fn test_bit(&mut self, it: &Instruction, bytes: usize) -> Option<()> {
        let (value, place, bits) = (self.get(it, 0)?, self.get(it, 1)?, 8 * bytes as u64);
        // In memory, a place may lie beyond the operand.
        (place < bits || it.op0_kind() == OpKind::Register).then_some(())?;
        let bit = 1 << (place % bits);
        self.flags.carry = value & bit != 0;
        match it.mnemonic() {
            Bts => self.set(it, 0, value | bit),
            Btr => self.set(it, 0, value & !bit),
            Btc => self.set(it, 0, value ^ bit),
            _ => Some(()),
        }
    }

    fn count_bits(&mut self, it: &Instruction, bytes: usize) -> Option<u64> {
        let (value, bits) = (self.get(it, 1)?, 8 * bytes as u32);
        self.flags = Flags {
            zero: value == 0,
            ..Flags::default()
        };
        let count = match it.mnemonic() {
            Bsf | Bsr if value == 0 => return self.get(it, 0),
            Bsf | Tzcnt => value.trailing_zeros().min(bits),
            Bsr => value.ilog2(),
            Lzcnt => value.leading_zeros() + bits - 64,
            _ => value.count_ones(),
        };
        if matches!(it.mnemonic(), Tzcnt | Lzcnt) {
            (self.flags.carry, self.flags.zero) = (value == 0, count == 0);
        }
        Some(count.into())
    }

    fn note_product(&mut self, product: i128, bytes: usize) -> u64 {
        let is_too_large = product != signed(product as u64, bytes).into();
        (self.flags.carry, self.flags.overflow) = (is_too_large, is_too_large);
        product as u64
    }

    /// Multiplies into, or divides, `rdx:rax` or the two halves of `ax`.
    fn on_register_pair(&mut self, it: &Instruction, bytes: usize) -> Option<()> {
        let (operand, bits) = (self.get(it, 0)?, 8 * bytes as u32);
        let (upper, shift) = if bytes == 1 { (RAX, 8) } else { (RDX, 0) };
        let (low, high) = (
            self.integers[RAX] & mask(bytes),
            self.integers[upper] >> shift & mask(bytes),
        );
        let wide = |value| i128::from(signed(value, bytes));
        let (low, high) = match it.mnemonic() {
            Mul => {
                let product = u128::from(low) * u128::from(operand);
                (self.flags.carry, self.flags.overflow) =
                    (product >> bits != 0, product >> bits != 0);
                (product as u64, (product >> bits) as u64)
            }
            Imul => {
                let product = wide(low) * wide(operand);
                (self.note_product(product, bytes), (product >> bits) as u64)
            }
            Div => {
                let (whole, by) = (u128::from(high) << bits | u128::from(low), operand.into());
                (whole.checked_div(by)? as u64, (whole % by) as u64)
            }
            _ => {
                let (whole, by) = (wide(high) << bits | i128::from(low), wide(operand));
                (whole.checked_div(by)? as u64, (whole % by) as u64)
            }
        };
        self.set_part(RAX, 0, bytes, low);
        self.set_part(upper, shift, bytes, high);
        Some(())
    }

    fn on_fixed_registers(&mut self, it: &Instruction) -> Option<()> {
        let extended = |bytes| signed(self.integers[RAX], bytes);
        let (register, bytes, value) = match it.mnemonic() {
            Cbw => (RAX, 2, extended(1)),
            Cwde => (RAX, 4, extended(2)),
            Cdqe => (RAX, 8, extended(4)),
            Cwd => (RDX, 2, extended(2) >> 63),
            Cdq => (RDX, 4, extended(4) >> 63),
            Cqo => (RDX, 8, extended(8) >> 63),
            _ => {
                self.integers[RSP] = self.integers[RBP];
                (RBP, 8, self.pop()?.cast_signed())
            }
        };
        self.set_part(register, 0, bytes, value.cast_unsigned());
        Some(())
    }

    fn exchange(&mut self, it: &Instruction, bytes: usize) -> Option<()> {
        let (a, mut b) = (self.get(it, 0)?, self.get(it, 1)?);
        match it.mnemonic() {
            Xadd => (b, self.flags) = Flags::of_sum(a, b, false, 1, bytes),
            Cmpxchg => {
                self.flags = Flags::of_sum(self.integers[RAX], a, false, -1, bytes).1;
                if self.flags.zero {
                    return self.set(it, 0, b);
                }
                self.set_part(RAX, 0, bytes, a);
                return Some(());
            }
            _ => {}
        }
        self.set(it, 0, b)?;
        self.set(it, 1, a)
    }

    /// The calling convention has them go upwards.
    fn on_strings(&mut self, it: &Instruction) -> Option<()> {
        let bytes = it.memory_size().size();
        let count = if it.has_rep_prefix() {
            self.integers[RCX]
        } else {
            1
        };
        let length = count.checked_mul(bytes as u64)?;
        match it.mnemonic() {
            Movsb | Movsw | Movsd | Movsq => {
                self.copy(self.integers[RDI], self.integers[RSI], length)?;
                self.integers[RSI] += length;
            }
            Stosb | Stosw | Stosd | Stosq => {
                self.fill(
                    self.integers[RDI],
                    &self.integers[RAX].to_le_bytes()[..bytes],
                    count,
                )?;
            }
            _ => return Option::None,
        }
        self.integers[RDI] += length;
        self.integers[RCX] -= if it.has_rep_prefix() { count } else { 0 };
        Some(())
    }
}
