//! The symbols that are no functions, which an order file may list all the same.

use std::borrow::Cow;

use address::LinkAddress;

use crate::Binary;
use crate::elf::{self, SymbolKind};

/// A variable, a constant, or a label such as the start of one of clang's cold parts.
pub struct OtherSymbol<'a> {
    /// As the symbol table has it.
    pub name: Cow<'a, str>,
    /// The index of its output section.
    pub section: usize,
    /// For a thread-local variable, its offset.
    pub address: LinkAddress,
    /// Whether it is declared to take any room.
    pub is_sized: bool,
}

// For our own crates. Not a promise.
#[doc(hidden)]
impl Binary {
    /// By section, and then by rising address.
    pub fn other_symbols(&self) -> Vec<OtherSymbol<'_>> {
        let others = self.symbols.entries.iter();
        let others = others.filter(|symbol| symbol.kind != SymbolKind::Function);
        let mut others = Vec::from_iter(others.filter_map(|symbol| {
            Some(OtherSymbol {
                section: symbol.section()?,
                name: elf::text(self.symbol_name(symbol)),
                address: symbol.address,
                is_sized: symbol.size > 0,
            })
        }));
        others.sort_by_key(|symbol| (symbol.section, symbol.address));
        others
    }
}
