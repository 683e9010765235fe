//! Local symbols, and what tells equally named ones apart.

use std::collections::HashMap;
use std::sync::Arc;

use binary::{Binary, FuncId};
use object::{Object, ObjectSymbol, SymbolKind};
use xxhash_rust::xxh3::xxh3_64;

use super::Elf;

pub(crate) struct Local {
    /// Among the local symbols of its name, from 1 by rising address. BOLT calls it `name/number`.
    pub number: u32,
    /// The source file's name, without its folder. May be empty.
    pub file: Arc<str>,
    /// How many symbols of that name and file come earlier in the symbol table.
    pub place_in_file: u32,
}

/// By the hash of the name, and the address.
#[derive(Default)]
pub(crate) struct Locals(HashMap<(u64, u64), Local>);

impl Locals {
    pub(super) fn new(elf: &Elf) -> Self {
        let mut file: Arc<str> = Arc::default();
        let mut seen: HashMap<_, u32> = HashMap::new();
        let mut locals = Vec::new();
        for symbol in elf.symbols().filter(ObjectSymbol::is_local) {
            let name = || String::from_utf8_lossy(symbol.name_bytes().unwrap_or_default());
            match symbol.kind() {
                // A file symbol precedes the local symbols of its file.
                SymbolKind::File => file = name().rsplit('/').next().unwrap_or_default().into(),
                SymbolKind::Text => {
                    let name = xxh3_64(name().as_bytes());
                    let earlier = seen.entry((name, file.clone())).or_default();
                    locals.push((
                        (name, symbol.address()),
                        Local {
                            number: 0,
                            file: file.clone(),
                            place_in_file: *earlier,
                        },
                    ));
                    *earlier += 1;
                }
                _ => {}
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
    pub(crate) fn get(&self, binary: &Binary, id: FuncId, name: &str) -> Option<&Local> {
        self.0
            .get(&(xxh3_64(name.as_bytes()), binary.function(id).address))
    }
}
