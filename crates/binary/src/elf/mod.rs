//! Parses the headers once, and checks them, so that the rest of the crate can index the file freely.
//!
//! | file | its job |
//! |---|---|
//! | `file.rs` | reads the bytes, or says what else the file is |
//! | `symbols.rs` | the symbol table |
//! | `relocations.rs` | the slots that the dynamic loader fills |

mod file;
pub(crate) mod relocations;
mod symbols;

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use address::LinkAddress;
use object::LittleEndian as LE;
use object::elf;
use object::read::elf::{FileHeader, SectionHeader, SectionTable};

pub use self::file::is_whole_image;
pub(crate) use self::file::read;
pub(crate) use self::symbols::{CodeSymbol, Symbol, SymbolKind, SymbolTable};
use crate::Error;

/// No process has addresses this high, and sums of two of them cannot overflow.
const MAX_ADDRESS: u64 = 1 << 62;
pub(crate) const SECTION_HEADER_BYTES: usize = size_of::<elf::SectionHeader64<LE>>();

type Header = elf::FileHeader64<LE>;

pub(crate) struct Section {
    pub(crate) name: String,
    pub(crate) addresses: Range<LinkAddress>,
    /// Inside the file. Empty for a section such as `.bss`.
    pub(crate) bytes: Range<usize>,
    pub(crate) loaded: bool,
    pub(crate) is_code: bool,
    /// The program's own constants or variables: stored in the file, and not thread-local.
    pub(crate) is_data: bool,
    pub(crate) writable: bool,
}

pub(crate) struct Elf<'a> {
    pub(crate) sections: Vec<Section>,
    pub(crate) symbols: SymbolTable,
    pub(crate) code_symbols: Vec<CodeSymbol<'a>>,
    pub(crate) build_id: Option<&'a [u8]>,
    pub(crate) section_headers_offset: usize,
    /// Not position-independent, so its code may hold absolute addresses.
    pub(crate) fixed_address: bool,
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
        let flags = section.sh_flags(LE);
        let loaded = flags.contains(elf::SHF_ALLOC);
        let executable = loaded && flags.contains(elf::SHF_EXECINSTR);
        if name == b".text" && stored < size {
            return Err(Error::NotLinked {
                path: path.into(),
                kind: "debug information without code",
            });
        }
        sections.push(Section {
            name: String::from_utf8_lossy(name).into_owned(),
            addresses: LinkAddress(address)..LinkAddress(address + size),
            bytes,
            loaded,
            is_code: executable && stored == size && size > 0,
            is_data: section.sh_type(LE) == elf::SHT_PROGBITS
                && loaded
                && !executable
                && !flags.contains(elf::SHF_TLS),
            writable: flags.contains(elf::SHF_WRITE),
        });
    }

    let symbols = SymbolTable::parse(&table, data, &sections).map_err(unparsable)?;
    let mut code_symbols = Vec::with_capacity(symbols.entries.len());
    for symbol in &symbols.entries {
        let (SymbolKind::Function | SymbolKind::Data, Some(section)) =
            (symbol.kind, symbol.section())
        else {
            continue;
        };
        let home = sections
            .get(section)
            .ok_or_else(|| damaged("a symbol's section does not exist"))?;
        let address = symbol.address;
        if !home.is_code || !home.addresses.contains(&address) {
            continue;
        }
        let name = symbols.name(symbol, data);
        let name = spend(name.ok_or_else(|| damaged("Invalid ELF symbol name offset"))?)?;
        code_symbols.push(CodeSymbol {
            name,
            text: text(name),
            address,
            size: symbol.size.min(home.addresses.end - address),
            section,
            global: !symbol.local,
            is_function: symbol.kind == SymbolKind::Function && !name.is_empty(),
        });
    }
    if !code_symbols.iter().any(|symbol| symbol.is_function) {
        return Err(Error::Stripped { path: path.into() });
    }
    let fixed_address = header.e_type(LE) == elf::ET_EXEC;
    Ok(Elf {
        sections,
        symbols,
        code_symbols,
        build_id: build_id(&table, data),
        section_headers_offset,
        fixed_address,
    })
}

/// A name as text. The strict check is several times faster, and nearly always passes.
pub(crate) fn text(name: &[u8]) -> Cow<'_, str> {
    str::from_utf8(name).map_or_else(|_| String::from_utf8_lossy(name), Cow::Borrowed)
}

/// A damaged note is no reason to refuse the file.
fn build_id<'a>(table: &SectionTable<Header>, data: &'a [u8]) -> Option<&'a [u8]> {
    for section in table.iter() {
        let Some(mut notes) = section.notes(LE, data).ok()? else {
            continue;
        };
        while let Some(note) = notes.next().ok()? {
            if note.name() == elf::ELF_NOTE_GNU && note.n_type(LE) == elf::NT_GNU_BUILD_ID {
                return Some(note.desc());
            }
        }
    }
    None
}
