//! The code in an object file that has a section for each function.

use std::collections::{BTreeMap, HashSet};

use object::{
    Object, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget, SectionKind, SymbolKind,
};
use serde::{Deserialize, Serialize};

use crate::Error;

/// Who can see a function, which says whether inlining every call removes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Linkage {
    Local,
    /// An inline function or a template: the linker keeps one module's copy.
    Shared,
    Exported,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Code {
    pub bytes: u64,
    pub linkage: Linkage,
    pub is_address_taken: bool,
}

impl Code {
    pub(crate) fn goes_with_its_last_call(self) -> bool {
        self.linkage != Linkage::Exported && !self.is_address_taken
    }
}

/// Every function, under one of its names if it has aliases.
pub(crate) fn measure(bytes: &[u8], module: &str) -> Result<BTreeMap<String, Code>, Error> {
    functions(bytes).map_err(|error| Error::Object {
        module: module.to_owned(),
        reason: error.to_string(),
    })
}

fn functions(bytes: &[u8]) -> object::Result<BTreeMap<String, Code>> {
    let file = object::File::parse(bytes)?;
    let mut address_taken = HashSet::new();
    for section in file.sections() {
        // Unwind tables and jump tables point into functions without keeping them alive.
        if section.name()? == ".eh_frame" || section.kind() == SectionKind::ReadOnlyData {
            continue;
        }
        for (_, relocation) in section.relocations() {
            if let RelocationTarget::Symbol(symbol) = relocation.target()
                && relocation.kind() != RelocationKind::PltRelative
            {
                address_taken.extend(file.symbol_by_index(symbol)?.section_index());
            }
        }
    }

    let mut symbols = Vec::new();
    for symbol in file.symbols() {
        if let (SymbolKind::Text, Some(index)) = (symbol.kind(), symbol.section_index()) {
            // A section is named after the function itself, as remarks are.
            let section = file.section_by_index(index)?;
            let is_alias = !section.name_bytes()?.ends_with(symbol.name_bytes()?);
            symbols.push((is_alias, index, symbol));
        }
    }
    symbols.sort_by_key(|&(is_alias, ..)| is_alias);
    let (mut seen, mut functions) = (HashSet::new(), BTreeMap::new());
    for (_, section, symbol) in symbols {
        if !seen.insert((section, symbol.address())) {
            continue;
        }
        let code = Code {
            bytes: symbol.size(),
            linkage: match (symbol.is_local(), symbol.is_weak()) {
                (true, _) => Linkage::Local,
                (_, true) => Linkage::Shared,
                _ => Linkage::Exported,
            },
            is_address_taken: address_taken.contains(&section),
        };
        functions.insert(String::from_utf8_lossy(symbol.name_bytes()?).into(), code);
    }
    Ok(functions)
}
