//! Proves from a linked binary alone that it shows an order.
//!
//! `lookup` finds each name's functions, `sequence` the most names that lie in the listed
//! sequence, and `packing` those of them that also lie together. Sequence alone proves nothing:
//! any subset of the functions, listed as they stand, is in sequence without a linker's help.
//!
//! Cost: O(n log n) in the names and functions.

mod lookup;
mod packing;
mod reason;
mod sequence;

use std::collections::HashSet;

use binary::Binary;
use serde::Serialize;

pub use reason::Reason;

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
}

impl Verification {
    /// Applied over listed. An empty order proves nothing, and gives 0.
    pub fn share(&self) -> f64 {
        self.applied as f64 / self.listed.max(1) as f64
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
    let found = lookup::find_all(binary, &names);
    let candidates: Vec<_> = found
        .iter()
        .map(|found| found.as_deref().unwrap_or_default())
        .collect();
    let faults = packing::judge(binary, &candidates, &sequence::longest_rising(&candidates));

    let mut misses = Vec::new();
    for ((name, found), fault) in names.iter().zip(&found).zip(faults) {
        let reason = match (found, fault) {
            (Err(reason), _) => *reason,
            (Ok(_), None) => continue,
            (Ok(functions), Some(_)) if functions.len() > 1 => Reason::Ambiguous,
            (Ok(_), Some(reason)) => reason,
        };
        misses.push(Miss {
            name: (*name).to_owned(),
            reason,
        });
    }
    Verification {
        listed: names.len(),
        applied: names.len() - misses.len(),
        misses,
    }
}
