//! From symbols to functions: one for each address at which a function symbol starts.

use std::cmp::Reverse;

use address::LinkAddress;

use crate::FuncId;
use crate::elf::{CodeSymbol, Section};
use crate::naming::NameIndex;

/// The code that starts at one address.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Function {
    /// The raw symbol that best identifies it: where there is a choice, one that has a size,
    /// that no other function has, and that is global.
    pub name: String,
    /// Its other symbols, those of functions folded into it included.
    pub aliases: Vec<String>,
    /// Where it starts.
    pub address: u64,
    /// Its length in bytes, never 0.
    pub size: u64,
    /// False if its symbols have size 0. `size` then runs to the next function.
    pub sized: bool,
    /// Whether `name` is a local symbol, as a static function's is.
    pub local: bool,
    /// The index of its output section.
    pub section: usize,
}

impl Function {
    /// Its name, then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.name)
            .chain(&self.aliases)
            .map(String::as_str)
    }

    /// [`address`](Self::address), with its type.
    pub fn start(&self) -> LinkAddress {
        LinkAddress(self.address)
    }

    /// The address just past its last byte.
    pub fn end(&self) -> u64 {
        self.address + self.size
    }
}

pub(crate) fn group(
    mut symbols: Vec<CodeSymbol>,
    sections: &[Section],
) -> (Vec<Function>, NameIndex) {
    symbols.sort_unstable_by_key(|symbol| {
        (
            symbol.address,
            symbol.name,
            Reverse(symbol.size),
            !symbol.global,
            symbol.section,
        )
    });
    symbols.dedup_by_key(|symbol| (symbol.address, symbol.name));
    let same_address = |a: &CodeSymbol, b: &CodeSymbol| a.address == b.address;
    let index = NameIndex::new(
        symbols
            .chunk_by(same_address)
            .zip(0..)
            .flat_map(|(group, id)| group.iter().map(move |symbol| (&symbol.text, FuncId(id)))),
    );

    let mut functions = Vec::with_capacity(symbols.len());
    let mut groups = symbols.chunk_by_mut(same_address).peekable();
    while let Some(group) = groups.next() {
        // An empty function has the address of whatever follows it, and must not name that.
        group.sort_by_cached_key(|symbol| {
            (
                symbol.size == 0,
                index.get(&symbol.text).len() > 1,
                !symbol.global,
            )
        });
        let CodeSymbol {
            address, section, ..
        } = group[0];
        let declared = group.iter().map(|symbol| symbol.size).max().unwrap_or(0);
        let end = match groups.peek() {
            _ if declared > 0 => address + declared,
            Some(next) => next[0].address,
            None => LinkAddress(u64::MAX),
        };
        functions.push(Function {
            name: (*group[0].text).to_owned(),
            aliases: group[1..]
                .iter()
                .map(|symbol| (*symbol.text).to_owned())
                .collect(),
            address: address.0,
            size: end.min(sections[section].addresses.end) - address,
            sized: declared > 0,
            local: !group[0].global,
            section,
        });
    }
    (functions, index)
}

/// For each function, the nearest earlier one whose extent covers its start. Hand-written
/// assembly has such second entry points.
pub(crate) fn enclosing(functions: &[Function]) -> Vec<Option<FuncId>> {
    let mut open: Vec<FuncId> = Vec::new();
    let mut enclosing = Vec::with_capacity(functions.len());
    for (function, id) in functions.iter().zip(0..) {
        while open
            .pop_if(|outer| functions[outer.index()].end() <= function.address)
            .is_some()
        {}
        enclosing.push(open.last().copied());
        open.push(FuncId(id));
    }
    enclosing
}
