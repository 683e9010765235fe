//! All that this crate knows of x86-64.

use iced_x86::{Decoder, DecoderOptions, Instruction, OpKind};

/// Operands that may be the address of data, each with the offset of its instruction.
pub(super) fn mentioned_addresses(
    code: &[u8],
    address: u64,
    has_fixed_addresses: bool,
) -> Vec<(u32, u64)> {
    let mut decoder = Decoder::with_ip(64, code, address, DecoderOptions::NONE);
    let mut instruction = Instruction::default();
    let mut mentions = Vec::new();
    while decoder.can_decode() {
        let offset = decoder.position() as u32;
        decoder.decode_out(&mut instruction);
        if instruction.is_ip_rel_memory_operand() {
            mentions.push((offset, instruction.memory_displacement64()));
        } else if has_fixed_addresses {
            if matches!(
                instruction.op1_kind(),
                OpKind::Immediate32 | OpKind::Immediate32to64
            ) {
                mentions.push((offset, instruction.immediate32().into()));
            } else if instruction.memory_displ_size() >= 4 {
                mentions.push((offset, instruction.memory_displacement64()));
            }
        }
    }
    mentions
}
