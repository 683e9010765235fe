//! Finds the bytes of instructions whose value the linker chose.

use std::ops::Range;

use address::LinkAddress;
use iced_x86::{Instruction, Mnemonic, OpKind, Register};

use super::{branch_target, decoder};

/// Anything narrower was settled by the assembler.
const LEAST_FIELD_BYTES: usize = 4;

pub(crate) struct LinkedField {
    /// Where its instruction starts. Like `bytes`, it counts from the start of the function.
    pub(crate) instruction: usize,
    pub(crate) bytes: Range<usize>,
    pub(crate) usage: Use,
    /// Whether this is the one operand by which profiles know its instruction: a displacement
    /// from `rip`, or else a 32-bit immediate in second place, or else any other displacement.
    /// Stored profiles depend on this choice.
    pub(crate) is_principal: bool,
}

pub(crate) enum Use {
    /// Control goes to this address.
    Branch(LinkAddress),
    /// This address is a value.
    Address(LinkAddress),
    /// Memory at this address is read or written.
    Memory(LinkAddress),
    ThreadLocal,
}

/// Visits the fields of one function in code order. `absolute` holds the numbers that may be
/// addresses.
pub(crate) fn for_each_linked_field(
    code: &[u8],
    address: LinkAddress,
    absolute: &Range<LinkAddress>,
    mut visit: impl FnMut(LinkedField),
) {
    let extent = address..address + code.len() as u64;
    let mut decoder = decoder(code, address.0);
    let mut instruction = Instruction::default();
    while decoder.can_decode() {
        let start = decoder.position();
        decoder.decode_out(&mut instruction);
        // Most instructions are too short to hold an opcode and a field.
        if instruction.len() <= LEAST_FIELD_BYTES || instruction.is_invalid() {
            continue;
        }
        let displacement = displacement_use(&instruction, absolute);
        let immediate = immediate_use(&instruction, &extent, absolute);
        // Locating the fields is slow, and most hold no address.
        if displacement.is_none() && immediate.is_none() {
            continue;
        }
        let offsets = decoder.get_constant_offsets(&instruction);
        let mut found = |offset: usize, size: usize, usage, is_principal| {
            visit(LinkedField {
                instruction: start,
                bytes: start + offset..start + offset + size,
                usage,
                is_principal,
            });
        };
        if offsets.displacement_size() >= LEAST_FIELD_BYTES
            && let Some(usage) = displacement
        {
            let (offset, size) = (offsets.displacement_offset(), offsets.displacement_size());
            found(offset, size, usage, !immediate_is_principal(&instruction));
        }
        if offsets.immediate_size() >= LEAST_FIELD_BYTES
            && let Some(usage) = immediate
        {
            let (offset, size) = (offsets.immediate_offset(), offsets.immediate_size());
            found(offset, size, usage, immediate_is_principal(&instruction));
        }
    }
}

fn immediate_is_principal(instruction: &Instruction) -> bool {
    matches!(
        instruction.op1_kind(),
        OpKind::Immediate32 | OpKind::Immediate32to64
    ) && !instruction.is_ip_rel_memory_operand()
}

fn displacement_use(instruction: &Instruction, absolute: &Range<LinkAddress>) -> Option<Use> {
    let value = instruction.memory_displacement64();
    if instruction.segment_prefix() == Register::FS {
        // Variables lie below the thread pointer; the ABI fixes what lies above it.
        return ((value as i64) < 0).then_some(Use::ThreadLocal);
    }
    let value = LinkAddress(value);
    let usage = if instruction.mnemonic() == Mnemonic::Lea {
        Use::Address(value)
    } else {
        Use::Memory(value)
    };
    (instruction.is_ip_rel_memory_operand() || absolute.contains(&value)).then_some(usage)
}

fn immediate_use(
    instruction: &Instruction,
    extent: &Range<LinkAddress>,
    absolute: &Range<LinkAddress>,
) -> Option<Use> {
    if let Some(target) = branch_target(instruction).map(LinkAddress) {
        return (!extent.contains(&target)).then_some(Use::Branch(target));
    }
    // The operand of `and`, `test`, `imul` and their kin is a constant, whatever its value.
    use Mnemonic::{Add, Cmp, Mov, Push, Sub};
    if !matches!(instruction.mnemonic(), Mov | Push | Cmp | Add | Sub) {
        return None;
    }
    let value = LinkAddress(instruction.try_immediate(instruction.op_count() - 1).ok()?);
    absolute.contains(&value).then_some(Use::Address(value))
}
