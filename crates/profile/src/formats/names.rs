//! From the names in another tool's file to a binary's functions.

use std::collections::HashMap;

use binary::{Binary, FuncId, Resolver, plt_target};

use crate::run::{distinct, summed, summed_calls};
use crate::{Call, Counts, Evidence};

/// Looks names up, and remembers those that the binary lacks.
pub(super) struct Names<'a> {
    pub binary: &'a Binary,
    pub resolver: Resolver<'a>,
    unknown: HashMap<String, usize>,
    /// Whether a name was unknown since the last count was weighed.
    has_missed: bool,
    lost: f64,
    counted: f64,
}

impl<'a> Names<'a> {
    pub(super) fn new(binary: &'a Binary) -> Self {
        Self {
            binary,
            resolver: Resolver::new(binary),
            unknown: HashMap::new(),
            has_missed: false,
            lost: 0.0,
            counted: 0.0,
        }
    }

    /// The functions that a symbol stands for.
    pub(super) fn find(&mut self, name: &str) -> Vec<FuncId> {
        self.find_by(name, Resolver::symbol)
    }

    /// Notes a miss, unless it is a PLT entry, which may well lead to another image.
    pub(super) fn find_by(
        &mut self,
        name: &str,
        look_up: impl FnOnce(&Resolver<'a>, &str) -> Vec<FuncId>,
    ) -> Vec<FuncId> {
        let found = look_up(&self.resolver, name);
        if found.is_empty() && plt_target(name).is_none() {
            self.note_unknown(name);
        }
        found
    }

    pub(super) fn note_unknown(&mut self, name: &str) {
        let place = self.unknown.len();
        self.unknown.entry(name.to_owned()).or_insert(place);
        self.has_missed = true;
    }

    /// To be called with each count of the file, after the names that it belongs to were looked up.
    pub(super) fn weigh(&mut self, count: u64) {
        self.counted += count as f64;
        if std::mem::take(&mut self.has_missed) {
            self.lost += count as f64;
        }
    }

    pub(super) fn lost_share(&self) -> Option<f64> {
        (self.counted > 0.0).then(|| self.lost / self.counted)
    }

    pub(super) fn into_unknown(self) -> Vec<String> {
        let mut unknown: Vec<_> = self.unknown.into_iter().collect();
        unknown.sort_by_key(|&(_, place)| place);
        unknown.into_iter().map(|(name, _)| name).collect()
    }
}

/// Collects counts whose names may each stand for several functions.
pub(super) struct Tally<'a> {
    binary: &'a Binary,
    references: HashMap<FuncId, Vec<FuncId>>,
    calls: Vec<Call>,
    instructions: Vec<(FuncId, u64)>,
    has_guessed: bool,
}

impl<'a> Tally<'a> {
    pub(super) fn new(binary: &'a Binary) -> Self {
        let (calls, instructions) = (Vec::new(), Vec::new());
        Self {
            binary,
            references: HashMap::new(),
            calls,
            instructions,
            has_guessed: false,
        }
    }

    /// Those pairs of a caller and a callee (both by rising id) that the code bears out.
    pub(super) fn linked(
        &mut self,
        callers: &[FuncId],
        callees: &[FuncId],
    ) -> Vec<(FuncId, FuncId)> {
        let mut pairs = Vec::new();
        for &caller in callers {
            let references = self.references.entry(caller);
            let references = references.or_insert_with(|| distinct(self.binary.references(caller)));
            let reached = references
                .iter()
                .filter(|callee| callees.binary_search(callee).is_ok());
            pairs.extend(reached.map(|&callee| (caller, callee)));
        }
        pairs
    }

    /// Shares the count among the pairs that the code bears out, or else gives it to the first.
    pub(super) fn add_calls(
        &mut self,
        callers: &[FuncId],
        callees: &[FuncId],
        offset: Option<u32>,
        count: u64,
    ) {
        let (Some(&caller), Some(&callee)) = (callers.first(), callees.first()) else {
            return;
        };
        let is_plain = callers.len() == 1 && callees.len() == 1;
        let mut pairs = if is_plain {
            vec![(caller, callee)]
        } else {
            self.linked(callers, callees)
        };
        self.has_guessed |= pairs.len() != 1;
        if pairs.is_empty() {
            pairs.push((caller, callee));
        }
        let shares = shares(&pairs, count);
        self.calls
            .extend(shares.map(|((caller, callee), count)| Call {
                caller,
                callee,
                offset,
                count,
            }));
    }

    pub(super) fn add_instructions(&mut self, functions: &[FuncId], count: u64) {
        self.has_guessed |= functions.len() > 1;
        self.instructions
            .extend(shares(functions, count).filter(|&(_, count)| count > 0));
    }

    /// `evidence` is what the file offers. A count that had to be shared out lowers it.
    pub(super) fn finish(self, evidence: Evidence) -> Counts {
        Counts {
            evidence: if self.has_guessed {
                Evidence::Inferred
            } else {
                evidence
            },
            calls: summed_calls(self.calls),
            instructions: summed(self.instructions),
        }
    }
}

/// Nearly equal parts that add up to `count`. Only the first may be zero.
fn shares<T: Copy>(takers: &[T], count: u64) -> impl Iterator<Item = (T, u64)> {
    let parts = takers.len() as u64;
    let takers = takers.iter().zip(0..count.max(1));
    takers.map(move |(&taker, place)| (taker, count / parts + u64::from(place < count % parts)))
}
