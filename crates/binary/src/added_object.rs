//! The start of an object file that we add to a link.

use object::write::Object;
use object::{Architecture, BinaryFormat, Endianness, SectionKind, elf};

/// As the x86-64 psABI numbers it.
const FEATURE_2_USED: elf::GnuPropertyType = elf::GnuPropertyType(0xc001_0001);

/// Linkers keep the stack from being executable, and the marks of hardening, only if every input says so.
pub(crate) fn harmless() -> Object<'static> {
    let mut file = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    file.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
    file.add_elf_gnu_property_u32(elf::GNU_PROPERTY_X86_FEATURE_1_AND, 0xf);
    file.add_elf_gnu_property_u32(FEATURE_2_USED, 0);
    file.add_elf_gnu_property_u32(elf::GNU_PROPERTY_X86_ISA_1_USED, 0);
    file
}
