//! Functions by their demangled names, which is all that callgrind writes by default.
//!
//! No two demanglers agree on every detail. Names are compared without blanks and, failing that,
//! in outline: `void ns::Map<int>::put(int) const` is `ns::Map::put`.

use std::cell::OnceCell;
use std::collections::HashMap;

use binary::{Binary, FuncId, Function};
use rayon::prelude::*;

pub(super) struct Demangled<'a> {
    binary: &'a Binary,
    /// Built on first need, since it demangles every name.
    index: OnceCell<Index>,
}

#[derive(Default)]
struct Index {
    whole: HashMap<String, Vec<FuncId>>,
    outline: HashMap<String, Vec<FuncId>>,
}

impl<'a> Demangled<'a> {
    pub(super) fn new(binary: &'a Binary) -> Self {
        Self {
            binary,
            index: OnceCell::new(),
        }
    }

    /// By rising id.
    pub(super) fn look_up(&self, name: &str) -> &[FuncId] {
        let index = self.index.get_or_init(|| Index::new(self.binary));
        let found = index
            .whole
            .get(&without_blanks(name))
            .or_else(|| index.outline.get(&outline(name)));
        found.map_or(&[], Vec::as_slice)
    }
}

impl Index {
    fn new(binary: &Binary) -> Self {
        let keys_of = |function: &Function| {
            let names = function.names().filter_map(demangle);
            names
                .map(|name| [without_blanks(&name), outline(&name)])
                .collect()
        };
        let keys: Vec<Vec<_>> = binary.functions().par_iter().map(keys_of).collect();
        let mut index = Self::default();
        for (id, keys) in binary.ids().zip(keys) {
            for [whole, outline] in keys {
                for functions in [
                    index.whole.entry(whole).or_default(),
                    index.outline.entry(outline).or_default(),
                ] {
                    if functions.last() != Some(&id) {
                        functions.push(id);
                    }
                }
            }
        }
        index.outline.remove("");
        index
    }
}

/// `None` unless it is a symbol of Rust or C++.
pub fn demangle(name: &str) -> Option<String> {
    // A C++ name can pass for a legacy Rust one, but then both read the same.
    match rustc_demangle::try_demangle(name) {
        Ok(rust) => Some(format!("{rust:#}")),
        Err(_) if name.starts_with("_Z") => cpp_demangle::Symbol::new(name).ok()?.demangle().ok(),
        Err(_) => None,
    }
}

fn without_blanks(name: &str) -> String {
    name.split_whitespace().collect()
}

/// The qualified name, without anything in brackets, the return type or trailing qualifiers.
fn outline(name: &str) -> String {
    let mut depth = 0_usize;
    let mut outside = String::new();
    for character in name.chars() {
        match character {
            '<' | '(' | '[' | '{' => depth += 1,
            '>' | ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ if depth == 0 => outside.push(character),
            _ => {}
        }
    }
    let is_qualifier = |word: &&str| matches!(*word, "const" | "volatile" | "&" | "&&");
    outside
        .split_whitespace()
        .rfind(|word| !is_qualifier(word))
        .unwrap_or_default()
        .to_owned()
}
