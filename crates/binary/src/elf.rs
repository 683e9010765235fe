//! Reads the file and checks its headers, so that the rest of the crate can index it freely.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use object::LittleEndian as LE;
use object::elf;
use object::read::elf::{FileHeader, SectionHeader, Sym};

use crate::{Binary, Error};

/// The whole file is held in memory. A browser with full debug information fits.
const MAX_FILE_BYTES: u64 = 8 << 30;
/// No process has addresses this high, and sums of two of them cannot overflow.
const MAX_ADDRESS: u64 = 1 << 62;
const HEADER_BYTES: u64 = size_of::<Header>() as u64;
pub(crate) const SECTION_HEADER_BYTES: usize = size_of::<elf::SectionHeader64<LE>>();

type Header = elf::FileHeader64<LE>;

pub(crate) struct Section {
    pub(crate) name: String,
    pub(crate) addresses: Range<u64>,
    /// Inside the file. Empty for a section such as `.bss`.
    pub(crate) bytes: Range<usize>,
    pub(crate) loaded: bool,
    pub(crate) is_code: bool,
}

/// A function or data symbol that lies inside a code section.
pub(crate) struct Symbol<'a> {
    pub(crate) name: &'a [u8],
    pub(crate) address: u64,
    /// Cut at the end of its section.
    pub(crate) size: u64,
    pub(crate) section: usize,
    pub(crate) global: bool,
    pub(crate) is_function: bool,
}

pub(crate) struct Elf<'a> {
    pub(crate) sections: Vec<Section>,
    pub(crate) symbols: Vec<Symbol<'a>>,
    pub(crate) section_headers_offset: usize,
    /// Not position-independent, so its code may hold absolute addresses.
    pub(crate) fixed_address: bool,
}

/// Looks at the first bytes before it reads the rest, so a wrong file is refused at once.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let unreadable = |cause| Error::Read {
        path: path.into(),
        cause,
    };
    // Opening a pipe would block.
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(Error::NotAFile { path: path.into() });
    }
    let mut file = File::open(path).map_err(unreadable)?;
    let mut data = Vec::new();
    (&mut file)
        .take(HEADER_BYTES)
        .read_to_end(&mut data)
        .map_err(unreadable)?;
    check_header(path, &data)?;
    if metadata.len() > MAX_FILE_BYTES {
        return Err(Error::TooLarge {
            path: path.into(),
            bytes: metadata.len(),
            limit: MAX_FILE_BYTES,
        });
    }
    file.read_to_end(&mut data).map_err(unreadable)?;
    Ok(data)
}

fn check_header(path: &Path, start: &[u8]) -> Result<(), Error> {
    let path = path.to_owned();
    match start {
        [] => return Err(Error::Empty { path }),
        [b'#', b'!', ..] => return Err(Error::Script { path }),
        _ if start.starts_with(b"!<arch>\n") => {
            return Err(Error::NotLinked {
                path,
                kind: "a static library",
            });
        }
        _ if !start.starts_with(&elf::ELFMAG) => return Err(Error::NotElf { path }),
        _ => {}
    }
    let Ok((header, _)) = object::pod::from_bytes::<Header>(start) else {
        return Err(Error::Truncated {
            path,
            bytes: start.len() as u64,
            needed: HEADER_BYTES,
        });
    };
    let machine = match header.e_machine(LE) {
        _ if header.is_big_endian() => "a big-endian processor".to_owned(),
        _ if header.is_class_32() => "a 32-bit processor or ABI".to_owned(),
        elf::EM_AARCH64 => "AArch64".to_owned(),
        elf::EM_RISCV => "RISC-V".to_owned(),
        elf::EM_X86_64 => {
            let kind = match header.e_type(LE) {
                elf::ET_EXEC | elf::ET_DYN => return Ok(()),
                elf::ET_REL => "a relocatable object file",
                elf::ET_CORE => "a core dump",
                _ => "an ELF file of an unknown type",
            };
            return Err(Error::NotLinked { path, kind });
        }
        other => format!("ELF machine {}", other.0),
    };
    Err(Error::WrongMachine { path, machine })
}

pub(crate) fn parse<'a>(path: &Path, data: &'a [u8]) -> Result<Elf<'a>, Error> {
    let damaged = |detail: &str| Error::Damaged {
        path: path.into(),
        detail: detail.into(),
    };
    let unparsable = |error: object::Error| damaged(&error.to_string());
    let within_file = |offset: u64, size: u64| {
        let (bytes, needed) = (data.len() as u64, offset.saturating_add(size));
        if needed > bytes {
            return Err(Error::Truncated {
                path: path.into(),
                bytes,
                needed,
            });
        }
        Ok(offset as usize..needed as usize)
    };
    // Names may share their bytes, but not so much that copying them dwarfs the file.
    let mut name_budget = data.len().saturating_mul(4);
    let mut spend = |name: &'a [u8]| {
        name_budget = name_budget
            .checked_sub(name.len())
            .ok_or_else(|| damaged("its names overlap"))?;
        Ok(name)
    };

    let header = Header::parse(data).map_err(unparsable)?;
    let table_bytes = u64::from(header.e_shnum(LE)) * SECTION_HEADER_BYTES as u64;
    let section_headers_offset = within_file(header.e_shoff(LE), table_bytes)?.start;
    let table = header.sections(LE, data).map_err(unparsable)?;

    let mut sections = Vec::new();
    for section in table.iter() {
        let (offset, stored) = section.file_range(LE).unwrap_or_default();
        let bytes = within_file(offset, stored)?;
        let (address, size) = (section.sh_addr(LE), section.sh_size(LE));
        if address.saturating_add(size) > MAX_ADDRESS {
            return Err(damaged("a section lies outside a process's address space"));
        }
        let name = spend(table.section_name(LE, section).map_err(unparsable)?)?;
        let loaded = section.sh_flags(LE).contains(elf::SHF_ALLOC);
        let executable = loaded && section.sh_flags(LE).contains(elf::SHF_EXECINSTR);
        if name == b".text" && stored < size {
            return Err(Error::NotLinked {
                path: path.into(),
                kind: "debug information without code",
            });
        }
        sections.push(Section {
            name: String::from_utf8_lossy(name).into_owned(),
            addresses: address..address + size,
            bytes,
            loaded,
            is_code: executable && stored == size && size > 0,
        });
    }

    let symbol_table = table
        .symbols(LE, data, elf::SHT_SYMTAB)
        .map_err(unparsable)?;
    let mut symbols = Vec::new();
    for (index, symbol) in symbol_table.enumerate() {
        let is_function = matches!(symbol.st_type(), elf::STT_FUNC | elf::STT_GNU_IFUNC);
        if !is_function && symbol.st_type() != elf::STT_OBJECT {
            continue;
        }
        let Some(section) = symbol_table
            .symbol_section(LE, symbol, index)
            .map_err(unparsable)?
        else {
            continue;
        };
        let home = sections
            .get(section.0)
            .ok_or_else(|| damaged("a symbol's section does not exist"))?;
        let address = symbol.st_value(LE);
        if !home.is_code || !home.addresses.contains(&address) {
            continue;
        }
        let name = spend(symbol_table.symbol_name(LE, symbol).map_err(unparsable)?)?;
        symbols.push(Symbol {
            name,
            address,
            size: symbol.st_size(LE).min(home.addresses.end - address),
            section: section.0,
            global: !symbol.is_local(),
            is_function: is_function && !name.is_empty(),
        });
    }
    if !symbols.iter().any(|symbol| symbol.is_function) {
        return Err(Error::Stripped { path: path.into() });
    }
    let fixed_address = header.e_type(LE) == elf::ET_EXEC;
    Ok(Elf {
        sections,
        symbols,
        section_headers_offset,
        fixed_address,
    })
}

impl Binary {
    /// Each slot that the loader fills with an address in this image, and that address. Packed
    /// relocations (`.relr.dyn`) leave the address in the slot, and are not listed.
    pub fn relative_relocations(&self) -> impl Iterator<Item = (u64, u64)> {
        let table = self.section_named(".rela.dyn");
        let bytes = table.map_or(&[][..], |table| self.bytes_of(table));
        object::pod::slice_from_all_bytes::<elf::Rela64<LE>>(bytes)
            .unwrap_or_default()
            .iter()
            .filter(|entry| entry.r_type(LE, false) == elf::R_X86_64_RELATIVE)
            .map(|entry| (entry.r_offset.get(LE), entry.r_addend.get(LE) as u64))
    }
}
