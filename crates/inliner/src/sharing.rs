//! Inline functions and templates, of which a linked program keeps one copy.

use std::collections::BTreeMap;

use crate::clang::object::Linkage;
use crate::outcome::Outcome;

/// The functions of one compile that other modules may hold too.
pub(crate) fn shared_functions(outcome: &Outcome) -> Vec<String> {
    let functions = outcome.emitted();
    let shared = functions.filter(|(_, code)| code.linkage == Linkage::Shared);
    shared.map(|(name, _)| name.to_owned()).collect()
}

/// How many modules of a program hold each of some shared functions.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Sharing(BTreeMap<String, u32>);

impl Sharing {
    /// Takes the [`shared_functions`] of each module of one program.
    pub(crate) fn over(modules: &[Vec<String>]) -> Self {
        let mut holders = BTreeMap::new();
        for name in modules.iter().flatten() {
            *holders.entry(name.clone()).or_default() += 1;
        }
        Self(holders)
    }

    pub(crate) fn holders(&self, function: &str) -> u32 {
        self.0.get(function).copied().unwrap_or(0)
    }
}
