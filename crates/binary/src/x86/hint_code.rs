//! The one function that layoutlab adds to a program. It calls `madvise` for each entry of the
//! table that follows it, and ignores the results.

use object::elf;

/// An entry is the distance of a range from the table in 8 bytes, its length in 4, and the advice
/// in 4. The advice 0 ends the table.
#[rustfmt::skip]
pub(crate) const CODE: [u8; 48] = [
    0xf3, 0x0f, 0x1e, 0xfa,                   //       endbr64
    0x4c, 0x8d, 0x05, 0x25, 0x00, 0x00, 0x00, //       lea  r8, [rip + table]
    0x4d, 0x89, 0xc1,                         //       mov  r9, r8
    0x41, 0x8b, 0x51, 0x0c,                   // next: mov  edx, [r9 + 12]
    0x85, 0xd2,                               //       test edx, edx
    0x74, 0x17,                               //       jz   done
    0x49, 0x8b, 0x39,                         //       mov  rdi, [r9]
    0x4c, 0x01, 0xc7,                         //       add  rdi, r8
    0x41, 0x8b, 0x71, 0x08,                   //       mov  esi, [r9 + 8]
    0xb8, 0x1c, 0x00, 0x00, 0x00,             //       mov  eax, 28 (madvise)
    0x0f, 0x05,                               //       syscall
    0x49, 0x83, 0xc1, 0x10,                   //       add  r9, 16
    0xeb, 0xe1,                               //       jmp  next
    0xc3,                                     // done: ret
    0xcc, 0xcc,
];
pub(crate) const ENTRY_BYTES: usize = 16;
pub(crate) const MADV_WILLNEED: u32 = 3;
pub(crate) const MADV_HUGEPAGE: u32 = 14;
/// The relocation that stores an address.
pub(crate) const POINTER: elf::RelocationType = elf::R_X86_64_64;
