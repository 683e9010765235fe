//! What matching needs from an ELF file besides its functions: the source files of local symbols,
//! and the tables of pointers through which functions are called.
//!
//! [`Binary`] has checked the headers. Whatever still cannot be read is only a lost hint.

mod locals;
mod tables;
mod x86_64;

use binary::Binary;
use object::LittleEndian;
use object::read::elf::ElfFile64;

pub(crate) use self::locals::{Local, Locals};
pub(crate) use self::tables::Tables;

type Elf<'a> = ElfFile64<'a, LittleEndian>;

pub(crate) fn read(binary: &Binary) -> (Locals, Tables) {
    match Elf::parse(binary.bytes()) {
        Ok(elf) => (Locals::new(&elf), Tables::new(&elf, binary)),
        Err(_) => Default::default(),
    }
}
