//! The places in a file that a start-up passes. Unwind tables show functions even without symbols.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use address::LinkAddress;
use object::{LittleEndian as LE, Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::{Elf, contents, initialisers, with_elf};
use crate::{unwind, x86};

/// The start-up code of glibc names `main` within so many bytes.
const ENTRY_BYTES: u64 = 64;

/// Where the functions of a file are.
#[derive(Debug, Default)]
pub struct Landmarks {
    /// Each that has an unwind table or a symbol, by rising address. None overlap.
    pub functions: Vec<Range<LinkAddress>>,
    /// Those that run before `main`, each with its name if it has one.
    pub initialisers: Vec<(LinkAddress, Option<String>)>,
    /// The variables and constants that it shares with other files, each with whether it defines that.
    pub shared_data: HashMap<Vec<u8>, bool>,
    /// Of an executable.
    pub main: Option<LinkAddress>,
    /// Of the C library.
    pub exit: Option<LinkAddress>,
    /// Of the loader, which calls it for a debugger's sake when it has done its work.
    pub loader_hook: Option<LinkAddress>,
}

impl Landmarks {
    /// `None` unless the file is a linked one for x86-64.
    pub fn read(path: &Path) -> Option<Self> {
        with_elf(path, |file| {
            let (mut landmarks, initialisers) = (
                Self::default(),
                Vec::from_iter(initialisers::of(file).map(|it| it.1)),
            );
            let (wanted, mut names) = (HashSet::<_>::from_iter(&initialisers), HashMap::new());
            // The table of names is read whole, since a read for each name would take seconds.
            for (table, symbols) in [
                (".strtab", file.symbols()),
                (".dynstr", file.dynamic_symbols()),
            ] {
                let strings = contents(file, table).map_or(&[][..], |(_, bytes)| bytes);
                for symbol in
                    symbols.filter(|it| it.kind() == SymbolKind::Text && it.is_definition())
                {
                    let start = LinkAddress(symbol.address());
                    let name = strings.get(symbol.elf_symbol().st_name.get(LE) as usize..);
                    let name = name.and_then(|it| it.split(|&byte| byte == 0).next());
                    landmarks.note(name.unwrap_or_default(), start, symbol.size());
                    if wanted.contains(&start) {
                        names.extend(name.map(|it| (start, readable(it))));
                    }
                }
            }
            // Any number of files may define a weak one.
            let shared = file.dynamic_symbols().filter(|it| {
                matches!(it.kind(), SymbolKind::Data | SymbolKind::Tls) && !it.is_weak()
            });
            landmarks.shared_data = shared
                .filter_map(|it| Some((it.name_bytes().ok()?.into(), !it.is_undefined())))
                .collect();
            if let Some((address, frames)) = contents(file, ".eh_frame") {
                unwind::for_each_entry(address, frames, |frame| {
                    landmarks.note(b"", LinkAddress(frame.initial_address()), frame.len());
                });
            }
            landmarks.drop_overlaps();
            landmarks.main = landmarks.main.or_else(|| main_of_entry(file));
            let named = |&start: &LinkAddress| (start, names.get(&start).cloned());
            landmarks.initialisers = initialisers.iter().map(named).collect();
            Some(landmarks)
        })
    }

    fn note(&mut self, name: &[u8], start: LinkAddress, size: u64) {
        self.functions
            .extend((size > 0).then(|| start..start.saturating_add(size)));
        match name {
            b"main" => self.main = Some(start),
            b"exit" => self.exit = Some(start),
            b"_dl_debug_state" => self.loader_hook = Some(start),
            _ => {}
        }
    }

    fn drop_overlaps(&mut self) {
        (self.functions).sort_unstable_by_key(|it| (it.start, std::cmp::Reverse(it.end)));
        self.functions.dedup_by(|next, kept| next.start < kept.end);
    }
}

fn main_of_entry(file: &Elf) -> Option<LinkAddress> {
    let entry = file.entry();
    let code = |section: object::read::elf::ElfSection64<LE, _>| {
        let rest = section
            .size()
            .checked_sub(entry.checked_sub(section.address())?)?;
        let (offset, _) = section.file_range().filter(|_| rest > 0)?;
        let start = offset + (entry - section.address());
        object::ReadRef::read_bytes_at(file.data(), start, rest.min(ENTRY_BYTES)).ok()
    };
    x86::first_argument_of_call(code(file.section_by_name(".text")?)?, entry).map(LinkAddress)
}

fn readable(name: &[u8]) -> String {
    let name = String::from_utf8_lossy(name);
    let rust = rustc_demangle::try_demangle(&name)
        .ok()
        .map(|it| format!("{it:#}"));
    let cpp = || {
        let symbol = name
            .starts_with("_Z")
            .then(|| cpp_demangle::Symbol::new(&*name))?;
        symbol.ok()?.demangle().ok()
    };
    rust.or_else(cpp).unwrap_or_else(|| name.to_string())
}
