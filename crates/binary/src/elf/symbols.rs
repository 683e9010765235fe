//! The symbol table, in the order that the linker wrote it.

use std::borrow::Cow;
use std::ops::Range;

use address::LinkAddress;
use object::read::elf::{SectionTable, Sym};
use object::{LittleEndian as LE, StringTable, elf};

use super::{Header, Section};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SymbolKind {
    Function,
    Data,
    /// Its address is an offset into each thread's block.
    ThreadLocal,
    /// It has no type, like a bare label in assembly.
    Label,
    /// It names a source file, and precedes the local symbols of that file.
    File,
}

pub(crate) struct Symbol {
    pub(crate) kind: SymbolKind,
    pub(crate) local: bool,
    pub(crate) address: LinkAddress,
    /// As declared, so it may be absurd.
    pub(crate) size: u64,
    section: Option<u32>,
    name_offset: u32,
}

impl Symbol {
    /// `None` if it is undefined or absolute.
    pub(crate) fn section(&self) -> Option<usize> {
        self.section.map(|index| index as usize)
    }
}

/// A function or data symbol that lies inside a code section.
pub(crate) struct CodeSymbol<'a> {
    pub(crate) name: &'a [u8],
    /// The name again, checked once: names can be a third of the file.
    pub(crate) text: Cow<'a, str>,
    pub(crate) address: LinkAddress,
    /// Cut at the end of its section.
    pub(crate) size: u64,
    pub(crate) section: usize,
    pub(crate) global: bool,
    pub(crate) is_function: bool,
}

pub(crate) struct SymbolTable {
    pub(crate) entries: Vec<Symbol>,
    /// Inside the file.
    names: Range<usize>,
}

impl SymbolTable {
    pub(super) fn parse(
        headers: &SectionTable<Header>,
        data: &[u8],
        sections: &[Section],
    ) -> object::Result<Self> {
        let table = headers.symbols(LE, data, elf::SHT_SYMTAB)?;
        let mut entries = Vec::with_capacity(table.len());
        for (index, symbol) in table.enumerate().skip(1) {
            let section = table.symbol_section(LE, symbol, index);
            // Only functions and data are worth refusing a file for.
            let (kind, section) = match symbol.st_type() {
                elf::STT_FUNC | elf::STT_GNU_IFUNC => (SymbolKind::Function, section?),
                elf::STT_OBJECT => (SymbolKind::Data, section?),
                elf::STT_NOTYPE => (SymbolKind::Label, section.unwrap_or_default()),
                elf::STT_TLS => (SymbolKind::ThreadLocal, section.unwrap_or_default()),
                elf::STT_FILE => (SymbolKind::File, None),
                _ => continue,
            };
            entries.push(Symbol {
                kind,
                local: symbol.is_local(),
                address: LinkAddress(symbol.st_value(LE)),
                size: symbol.st_size(LE),
                section: section.map(|index| index.0 as u32),
                name_offset: symbol.st_name(LE),
            });
        }
        let names = sections.get(table.string_section().0);
        Ok(Self {
            entries,
            names: names.map_or(0..0, |names| names.bytes.clone()),
        })
    }

    /// `data` is the whole file.
    pub(crate) fn name<'a>(&self, symbol: &Symbol, data: &'a [u8]) -> Option<&'a [u8]> {
        let names: StringTable = StringTable::new(&data[self.names.clone()]);
        names.get(symbol.name_offset).ok()
    }
}
