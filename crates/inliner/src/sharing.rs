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

    /// The same, for each module: only what it holds together with another.
    pub(crate) fn among(modules: &[Vec<String>]) -> Vec<Self> {
        let Self(holders) = Self::over(modules);
        let of_module = |names: &Vec<String>| {
            let counted = names.iter().map(|name| (name.clone(), holders[&**name]));
            Self(counted.filter(|&(_, holders)| holders > 1).collect())
        };
        modules.iter().map(of_module).collect()
    }

    pub(crate) fn holders(&self, function: &str) -> u32 {
        self.0.get(function).copied().unwrap_or(0)
    }

    /// The part of a function's bytes that this module answers for.
    pub(crate) fn part(&self, function: &str, bytes: u64) -> f64 {
        bytes as f64 / f64::from(self.holders(function).max(1))
    }
}
