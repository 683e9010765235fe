//! Whether a replayed link is the one that made a built binary.

use std::collections::HashSet;

use binary::Binary;
use bstr::ByteSlice;

const LEAST_SHARED_FUNCTIONS: f64 = 0.95;

#[derive(Clone, Copy)]
pub(super) enum Match {
    /// The same functions and data, wherever the build's own order put the code.
    Bytes,
    Functions,
    /// Another release of lld may fold or discard a few functions differently.
    MostFunctions,
}

impl Match {
    pub(super) fn holds(self, built: &Binary, replayed: &Binary) -> bool {
        let (ours, theirs) = (functions(built), functions(replayed));
        let shared =
            ours.intersection(&theirs).count() as f64 / ours.len().max(theirs.len()) as f64;
        let is_same = |name| built.section_bytes(name) == replayed.section_bytes(name);
        match self {
            Self::MostFunctions => shared >= LEAST_SHARED_FUNCTIONS,
            Self::Functions => shared == 1.0,
            Self::Bytes => {
                shared == 1.0
                    && is_same(".rodata")
                    && is_same(".data")
                    && code(built) == code(replayed)
            }
        }
    }
}

fn functions(binary: &Binary) -> HashSet<(&str, Option<u64>)> {
    binary
        .functions()
        .iter()
        .map(|f| (f.name.as_str(), f.sized.then_some(f.size)))
        .collect()
}

fn code(binary: &Binary) -> HashSet<Vec<u8>> {
    binary
        .ids()
        .filter(|&id| binary.function(id).sized)
        .map(|id| binary.masked_code(id))
        .collect()
}

/// lld signs its output in the `.comment` section.
pub(super) fn was_linked_by_lld(binary: &Binary) -> bool {
    (binary.section_bytes(".comment")).is_some_and(|text| text.contains_str("LLD"))
}
