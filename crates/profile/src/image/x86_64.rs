//! All that this crate knows of x86-64.

use iced_x86::{Decoder, DecoderOptions, Instruction, OpKind};
use object::elf::{R_X86_64_RELATIVE, Rela64};
use object::{LittleEndian as LE, Object, ObjectSection};

use super::Elf;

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

/// The slots that the loader fills with an address in the image, and those addresses.
pub(super) fn relative_relocations(elf: &Elf) -> impl Iterator<Item = (u64, u64)> {
    let bytes = elf
        .section_by_name(".rela.dyn")
        .and_then(|section| section.data().ok())
        .unwrap_or_default();
    let entries = object::pod::slice_from_all_bytes::<Rela64<LE>>(bytes)
        .unwrap_or_default()
        .iter();
    let relative = entries.filter(|entry| entry.r_type(LE, false) == R_X86_64_RELATIVE);
    relative.map(|entry| (entry.r_offset.get(LE), entry.r_addend.get(LE) as u64))
}
