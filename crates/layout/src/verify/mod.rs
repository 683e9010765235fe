//! Proves from a linked binary alone that it shows an order.
//!
//! `lookup` finds each name's functions, `sequence` the most names that lie in the listed
//! sequence, and `packing` those of them that also lie together. Sequence alone proves nothing:
//! any subset of the functions, listed as they stand, is in sequence without a linker's help.
//!
//! `others` judges the names of data and labels. `reason` and `remedy` explain a miss.
//!
//! Cost: O(n log n) in the names and functions.

mod lookup;
mod others;
mod packing;
mod reason;
mod remedy;
mod sequence;

use std::collections::HashSet;

use binary::{Binary, Resolver};
use serde::Serialize;

pub use reason::Reason;
pub use remedy::for_section as remedy_for_section;

/// How much of an order a binary shows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// The distinct names in the order.
    pub listed: usize,
    /// Those that are in sequence and packed with their neighbours.
    pub applied: usize,
    /// The others, as listed.
    pub misses: Vec<Miss>,
}

/// A listed name that is not where the order puts it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Miss {
    /// As the order has it.
    pub name: String,
    /// The likeliest cause.
    pub reason: Reason,
    /// What the user can do, and by all signs has not done yet.
    pub remedy: &'static str,
}

impl Verification {
    /// Applied over listed, apart from harmless misses. An empty order proves nothing, and gives 0.
    pub fn share(&self) -> f64 {
        self.applied as f64 / (self.listed - self.harmless()).max(1) as f64
    }

    /// How many of the misses [do no harm](Reason::is_harmless).
    pub fn harmless(&self) -> usize {
        self.misses
            .iter()
            .filter(|it| it.reason.is_harmless())
            .count()
    }
}

/// Checks `order` against a binary that should have been linked with it. A repeated name keeps
/// its first place, as in lld.
pub fn verify(binary: &Binary, order: &[String]) -> Verification {
    let mut seen = HashSet::new();
    let names: Vec<&str> = order
        .iter()
        .map(String::as_str)
        .filter(|&name| seen.insert(name))
        .collect();
    let resolver = Resolver::new(binary);
    let found = lookup::find_all(binary, &resolver, &names);
    let others = others::judge(binary, &names, &found);
    let candidates: Vec<_> = found
        .iter()
        .map(|found| found.as_deref().unwrap_or_default())
        .collect();
    let chain = sequence::longest_rising(&candidates);
    let (faults, is_followed) = packing::judge(binary, &resolver, &candidates, &chain);

    let mut misses = Vec::new();
    for (entry, &name) in names.iter().enumerate() {
        let symbol = lookup::symbol_of(binary, name);
        let is_immovable = |&id| packing::always_rides_along(binary, &resolver, id);
        let reason = match (&found[entry], faults[entry], others.get(&entry)) {
            (_, _, Some(true)) | (Ok(_), None, _) => continue,
            (_, _, Some(false)) => Reason::NotMoved,
            (Err(Reason::OtherSection), ..) if binary.named(symbol).iter().any(is_immovable) => {
                Reason::Immovable
            }
            (Err(reason), ..) => *reason,
            (Ok(functions), ..) if functions.iter().all(is_immovable) => Reason::Immovable,
            (Ok(functions), ..) if functions.len() > 1 => Reason::Ambiguous,
            (Ok(_), Some(reason), _) => reason,
        };
        misses.push(Miss {
            name: name.to_owned(),
            reason,
            remedy: remedy::for_miss(binary, symbol, reason, is_followed),
        });
    }
    Verification {
        listed: names.len(),
        applied: names.len() - misses.len(),
        misses,
    }
}
