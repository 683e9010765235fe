//! An opened file and the look-ups on it.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, Weak};

use address::{FileOffset, LinkAddress};

use crate::elf::{self, Section, Symbol, SymbolTable};
use crate::functions::{self, Function};
use crate::naming::NameIndex;
use crate::{Cfg, Error, FuncId, InputPlace};

/// A linked executable or shared library, as it was when it was opened.
///
/// Methods that take a [`FuncId`] may panic if it comes from another binary.
pub struct Binary {
    path: PathBuf,
    functions: Vec<Function>,
    /// The functions' addresses again, packed so that a search stays in the cache.
    pub(crate) starts: Vec<LinkAddress>,
    names: NameIndex,
    text_section: usize,
    pub(crate) data: Vec<u8>,
    pub(crate) sections: Vec<Section>,
    pub(crate) symbols: SymbolTable,
    pub(crate) build_id: Option<Box<[u8]>>,
    pub(crate) section_headers_offset: usize,
    pub(crate) enclosing: Vec<Option<FuncId>>,
    /// The extents of data symbols in code sections.
    pub(crate) data_in_code: Vec<Range<LinkAddress>>,
    /// The numbers that may be absolute addresses. Empty if the code is position-independent.
    pub(crate) absolute_addresses: Range<LinkAddress>,
    pub(crate) fingerprint: OnceLock<String>,
    pub(crate) got_targets: OnceLock<HashMap<LinkAddress, FuncId>>,
    pub(crate) input_places: OnceLock<Vec<Option<InputPlace>>>,
    pub(crate) breakable: OnceLock<Vec<bool>>,
    pub(crate) graphs: Mutex<Weak<Vec<OnceLock<Cfg>>>>,
}

impl Binary {
    /// Reads a file of at most 8 GiB.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let data = elf::read(path)?;
        let elf::Elf {
            sections,
            symbols,
            mut code_symbols,
            build_id,
            section_headers_offset,
            fixed_address,
        } = elf::parse(path, &data)?;
        let data_in_code = code_symbols
            .extract_if(.., |symbol| !symbol.is_function)
            .map(|symbol| symbol.address..symbol.address + symbol.size.max(1))
            .collect();
        let (functions, names) = functions::group(code_symbols, &sections);
        let text_section = (0..sections.len())
            .filter(|&index| sections[index].is_code)
            .max_by_key(|&index| (sections[index].name == ".text", sections[index].bytes.len()))
            .unwrap_or_default();
        Ok(Self {
            path: path.to_owned(),
            enclosing: functions::enclosing(&functions),
            absolute_addresses: if fixed_address {
                loaded_span(&sections)
            } else {
                LinkAddress(0)..LinkAddress(0)
            },
            starts: functions.iter().map(Function::start).collect(),
            functions,
            names,
            text_section,
            build_id: build_id.map(Box::from),
            data,
            sections,
            symbols,
            section_headers_offset,
            data_in_code,
            fingerprint: OnceLock::new(),
            got_targets: OnceLock::new(),
            input_places: OnceLock::new(),
            breakable: OnceLock::new(),
            graphs: Mutex::default(),
        })
    }

    /// The path that it was opened by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The whole file.
    pub fn bytes(&self) -> &[u8] {
        &self.data
    }

    /// Every function, by rising address. There is at least one.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// One function.
    pub fn function(&self, id: FuncId) -> &Function {
        &self.functions[id.index()]
    }

    /// Every function's id, by rising address.
    pub fn ids(
        &self,
    ) -> impl DoubleEndedIterator<Item = FuncId> + ExactSizeIterator + Clone + use<> {
        (0..self.functions.len() as u32).map(FuncId)
    }

    /// The functions that have this name or alias, by rising address. Static functions of
    /// different source files may share a name.
    pub fn named(&self, name: &str) -> &[FuncId] {
        self.names.get(name)
    }

    /// [`function_at`](Self::function_at) for a plain number.
    pub fn containing(&self, address: u64) -> Option<FuncId> {
        self.function_at(LinkAddress(address))
    }

    /// The innermost function that covers an address. `None` in padding and outside the code.
    pub fn function_at(&self, address: LinkAddress) -> Option<FuncId> {
        let after = self.starts.partition_point(|&start| start <= address);
        let nearest = after.checked_sub(1).map(|index| FuncId(index as u32));
        std::iter::successors(nearest, |id| self.enclosing[id.index()])
            .find(|&id| address.0 < self.function(id).end())
    }

    pub(crate) fn starting_at(&self, address: LinkAddress) -> Option<FuncId> {
        let index = self.starts.binary_search(&address);
        index.ok().map(|index| FuncId(index as u32))
    }

    /// Where in the file a function starts.
    pub fn file_offset(&self, id: FuncId) -> u64 {
        let function = self.function(id);
        let section = &self.sections[function.section];
        section.bytes.start as u64 + (function.start() - section.addresses.start)
    }

    /// [`link_address`](Self::link_address) in plain numbers.
    pub fn address_at(&self, file_offset: u64) -> Option<u64> {
        Some(self.link_address(FileOffset(file_offset))?.0)
    }

    /// The address of the code at an offset in the file. `None` outside the code sections.
    pub fn link_address(&self, offset: FileOffset) -> Option<LinkAddress> {
        let offset = usize::try_from(offset.0).ok()?;
        let mut code = self.sections.iter().filter(|section| section.is_code);
        let section = code.find(|section| section.bytes.contains(&offset))?;
        Some(section.addresses.start + (offset - section.bytes.start) as u64)
    }

    /// A function's bytes.
    pub fn code(&self, id: FuncId) -> &[u8] {
        &self.data[self.file_offset(id) as usize..][..self.function(id).size as usize]
    }

    /// Whether a function is in the main code section, where a linker can order it.
    pub fn in_text(&self, id: FuncId) -> bool {
        self.function(id).section == self.text_section
    }

    /// The bytes of the main code section: `.text`, or else the largest one.
    pub fn text(&self) -> &[u8] {
        self.bytes_of(&self.sections[self.text_section])
    }

    /// Where in the file [`text`](Self::text) starts.
    pub fn text_offset(&self) -> u64 {
        self.sections[self.text_section].bytes.start as u64
    }

    /// The bytes of the first section of this name. Empty for one such as `.bss`.
    pub fn section_bytes(&self, name: &str) -> Option<&[u8]> {
        Some(self.bytes_of(self.section_named(name)?))
    }

    /// Empty if it cannot be read.
    pub(crate) fn symbol_name(&self, symbol: &Symbol) -> &[u8] {
        self.symbols.name(symbol, &self.data).unwrap_or_default()
    }

    /// The name of a function's output section.
    #[doc(hidden)]
    pub fn section_name(&self, id: FuncId) -> &str {
        &self.sections[self.function(id).section].name
    }

    pub(crate) fn section_named(&self, name: &str) -> Option<&Section> {
        self.sections.iter().find(|section| section.name == name)
    }

    pub(crate) fn bytes_of(&self, section: &Section) -> &[u8] {
        &self.data[section.bytes.clone()]
    }
}

/// Includes the address just past the last section, which ends an array there.
fn loaded_span(sections: &[Section]) -> Range<LinkAddress> {
    let loaded = || sections.iter().filter(|section| section.loaded);
    let start = loaded().map(|section| section.addresses.start).min();
    let end = loaded().map(|section| section.addresses.end + 1).max();
    start.unwrap_or(LinkAddress(0))..end.unwrap_or(LinkAddress(0))
}

impl fmt::Debug for Binary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Binary")
            .field("path", &self.path)
            .field("functions", &self.functions.len())
            .finish_non_exhaustive()
    }
}
