//! Which casts cost nothing.

use super::cpu::Level;
use super::{Cpu, POINTER_BITS};
use crate::llvm::{Instruction, Opcode, Shape, Type, Value};

/// Address spaces from here on are segments, or have pointers of another size.
const FIRST_SPECIAL_ADDRESS_SPACE: u32 = 256;

fn int_bits(ty: Type) -> u32 {
    match ty.scalar().shape() {
        Shape::Int(bits) => bits,
        _ => 0,
    }
}

/// The width of the register, or of the registers, that hold an integer.
fn promoted(bits: u32) -> u32 {
    bits.max(8).next_power_of_two()
}

pub(crate) fn is_cast_free(cast: Instruction, operand: Value, cpu: impl FnOnce() -> Cpu) -> bool {
    let (from, to) = (int_bits(operand.ty()), int_bits(cast.ty()));
    let lanes = match cast.ty().shape() {
        Shape::Vector { lanes, .. } => Some(lanes),
        _ => None,
    };
    let is_native = |bits| matches!(bits, 8 | 16 | 32 | 64);
    let is_from_load =
        || lanes.is_none() && operand.opcode() == Some(Opcode::LLVMLoad) && is_native(to);
    match (cast.opcode(), lanes.unwrap_or(1)) {
        (Opcode::LLVMTrunc, 1) => true,
        (Opcode::LLVMTrunc, lanes) => cpu().is_vector_truncation_free(lanes, from, to),
        // Writing a 32-bit register clears its upper half.
        (Opcode::LLVMZExt, 1) if promoted(from) == 32 && promoted(to) >= 64 => true,
        (Opcode::LLVMZExt, _) => is_from_load() && (from == 1 || is_native(from)),
        (Opcode::LLVMSExt, _) => is_from_load() && is_native(from),
        (Opcode::LLVMPtrToInt | Opcode::LLVMPtrToAddr, _) => to == POINTER_BITS,
        (Opcode::LLVMIntToPtr, _) => is_native(from),
        (Opcode::LLVMAddrSpaceCast, _) => [operand.ty(), cast.ty()]
            .iter()
            .all(|ty| ty.scalar().address_space() < Some(FIRST_SPECIAL_ADDRESS_SPACE)),
        _ => false,
    }
}

impl Cpu {
    /// Free if the lanes are no narrower in their registers than before.
    fn is_vector_truncation_free(&self, lanes: u32, from: u32, to: u32) -> bool {
        if to == 1 {
            // Without mask registers, a vector of booleans is widened until it fills a register.
            let filled = (128 / lanes.next_power_of_two()).max(8);
            return self.level < Level::Avx512 && promoted(from) == filled;
        }
        promoted(from) == promoted(to)
    }
}
