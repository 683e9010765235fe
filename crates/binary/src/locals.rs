//! Local symbols, and what tells equally named ones apart.

use std::sync::Arc;

use address::LinkAddress;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::elf::{self, SymbolKind};
use crate::{Binary, Function};

/// One local symbol of a function.
#[derive(Debug)]
#[non_exhaustive]
pub struct Local {
    /// Among the local symbols of its name, from 1 by rising address. BOLT calls it `name/number`.
    pub number: u32,
    /// The source file's name, without its folder. May be empty.
    pub file: Arc<str>,
    /// How many symbols of that name and file come earlier in the symbol table.
    pub place_in_file: u32,
}

/// The local function symbols of one file, by the hash of the name and the address.
#[derive(Debug)]
pub struct Locals(FxHashMap<(u64, LinkAddress), Local>);

impl Locals {
    /// Reads them from the symbol table.
    pub fn of(binary: &Binary) -> Self {
        let mut file: Arc<str> = Arc::default();
        let mut seen: FxHashMap<_, u32> = FxHashMap::default();
        let mut locals = Vec::new();
        for symbol in binary.symbols.entries.iter().filter(|symbol| symbol.local) {
            let name = || elf::text(binary.symbol_name(symbol));
            match symbol.kind {
                SymbolKind::File => file = name().rsplit('/').next().unwrap_or_default().into(),
                SymbolKind::Function => {
                    let name = xxh3_64(name().as_bytes());
                    let earlier = seen.entry((name, file.clone())).or_default();
                    let local = Local {
                        number: 0,
                        file: file.clone(),
                        place_in_file: *earlier,
                    };
                    locals.push(((name, symbol.address), local));
                    *earlier += 1;
                }
                SymbolKind::Data | SymbolKind::Label => {}
            }
        }
        locals.sort_by_key(|&(key, _)| key);
        locals.dedup_by_key(|&mut (key, _)| key);
        for namesakes in locals.chunk_by_mut(|((a, _), _), ((b, _), _)| a == b) {
            namesakes
                .iter_mut()
                .zip(1..)
                .for_each(|((_, local), number)| local.number = number);
        }
        Self(locals.into_iter().collect())
    }

    /// `None` if that name of the function is global.
    pub fn get(&self, function: &Function, name: &str) -> Option<&Local> {
        self.0.get(&(xxh3_64(name.as_bytes()), function.start()))
    }
}
