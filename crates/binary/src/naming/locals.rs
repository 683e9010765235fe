//! Local symbols, and what tells equally named ones apart.

use std::sync::Arc;

use address::LinkAddress;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use crate::elf::{self, SymbolKind};
use crate::{Binary, Function};

/// One local symbol of a function.
#[derive(Debug)]
#[non_exhaustive]
pub struct Local {
    /// Among all local symbols of its name, those of data too, from 1 by rising address. BOLT calls
    /// it `name/number`.
    pub number: u32,
    /// The same among those of its file. BOLT also calls it `name/file/number`.
    pub number_in_file: u32,
    /// The source file's name, without its folder. May be empty.
    pub file: Arc<str>,
    /// How many functions of that name and file come earlier in the symbol table.
    pub place_in_file: u32,
    /// Whether no other symbol of any kind has its name.
    pub is_alone: bool,
}

/// The local function symbols of one file, by the hash of the name and the address. Folded
/// namesakes share both.
#[derive(Debug)]
pub struct Locals(FxHashMap<(u64, LinkAddress), Vec<Local>>);

impl Locals {
    /// Reads them from the symbol table.
    pub fn of(binary: &Binary) -> Self {
        let mut file: Arc<str> = Arc::default();
        let mut places: FxHashMap<_, u32> = FxHashMap::default();
        let (mut locals, mut globals) = (Vec::new(), FxHashSet::default());
        for symbol in &binary.symbols.entries {
            let text = elf::text(binary.symbol_name(symbol));
            let name = xxh3_64(text.as_bytes());
            let section = symbol.section().and_then(|it| binary.sections.get(it));
            if symbol.kind == SymbolKind::File {
                file = text.rsplit('/').next().unwrap_or_default().into();
            } else if symbol.kind == SymbolKind::ThreadLocal
                || symbol.address.0 == 0
                || !section.is_some_and(|it| it.loaded)
            {
                // BOLT gives it no name.
            } else if !symbol.local {
                globals.insert(name);
            } else {
                let place = (symbol.kind == SymbolKind::Function).then(|| {
                    let earlier = places.entry((name, file.clone())).or_default();
                    std::mem::replace(earlier, *earlier + 1)
                });
                locals.push((name, symbol.address, file.clone(), place));
            }
        }
        locals.sort_by_key(|&(name, address, ..)| (name, address));
        let mut functions = FxHashMap::<_, Vec<_>>::default();
        for namesakes in locals.chunk_by(|a, b| a.0 == b.0) {
            let mut in_file = FxHashMap::<&str, u32>::default();
            for ((name, address, file, place), number) in namesakes.iter().zip(1..) {
                let number_in_file = in_file.entry(file).or_default();
                *number_in_file += 1;
                let Some(place_in_file) = *place else {
                    continue;
                };
                functions.entry((*name, *address)).or_default().push(Local {
                    number,
                    number_in_file: *number_in_file,
                    file: file.clone(),
                    place_in_file,
                    is_alone: namesakes.len() == 1 && !globals.contains(name),
                });
            }
        }
        Self(functions)
    }

    /// `None` if that name of the function is global.
    pub fn get(&self, function: &Function, name: &str) -> Option<&Local> {
        self.all(function, name).first()
    }

    /// There are several where the linker has folded equally named statics.
    pub(super) fn all(&self, function: &Function, name: &str) -> &[Local] {
        let locals = self.0.get(&(xxh3_64(name.as_bytes()), function.start()));
        locals.map_or(&[], Vec::as_slice)
    }
}
