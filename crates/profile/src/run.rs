//! What was seen in one run of a program, in terms of one binary's functions.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use binary::FuncId;
use serde::{Deserialize, Serialize};

use crate::Blocks;

/// How counts were obtained.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Evidence {
    /// Every event was counted.
    Exact,
    /// Some events were seen; only the ratios between counts mean something.
    Sampled,
    /// Nothing was counted; the numbers are estimates.
    Inferred,
}

/// The calls from one place to one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    /// The function that calls, or jumps in place of a last call.
    pub caller: FuncId,
    /// The function entered.
    pub callee: FuncId,
    /// How many bytes into the caller the instruction is, where known.
    pub offset: Option<u32>,
    /// How often.
    pub count: u64,
}

/// How much each function ran, and who called it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// How the numbers were obtained.
    pub evidence: Evidence,
    /// Calls between the binary's own functions.
    pub calls: Vec<Call>,
    /// Instructions executed in each function, without those of its callees. May be empty.
    pub instructions: Vec<(FuncId, u64)>,
}

impl Counts {
    /// Without instructions.
    pub fn new(evidence: Evidence, calls: Vec<Call>) -> Self {
        Self {
            evidence,
            calls,
            instructions: Vec::new(),
        }
    }
}

/// One run of a program.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Run {
    /// How much this run matters beside others. Finite and above zero.
    pub weight: f64,
    /// Functions in order of first entry, without repeats. May be empty.
    pub trace: Vec<FuncId>,
    /// Counts, if any were taken.
    pub counts: Option<Counts>,
    /// Counts inside functions, if any were taken.
    pub blocks: Option<Blocks>,
}

impl Default for Run {
    fn default() -> Self {
        Self {
            weight: 1.0,
            trace: Vec::new(),
            counts: None,
            blocks: None,
        }
    }
}

impl Run {
    /// A run of weight 1, without counts.
    pub fn traced(trace: Vec<FuncId>) -> Self {
        Self {
            trace,
            ..Self::default()
        }
    }

    /// The same run with these counts.
    pub fn with_counts(self, counts: impl Into<Option<Counts>>) -> Self {
        let counts = counts.into();
        Self { counts, ..self }
    }

    /// The same run with these counts of blocks.
    pub fn with_blocks(self, blocks: impl Into<Option<Blocks>>) -> Self {
        let blocks = blocks.into();
        Self { blocks, ..self }
    }

    /// Whether it holds counts of blocks and nothing else. Those may sum up several other runs.
    pub fn has_only_blocks(&self) -> bool {
        self.blocks.is_some() && self.trace.is_empty() && self.counts.is_none()
    }

    /// The same run with this weight.
    pub fn with_weight(self, weight: f64) -> Self {
        Self { weight, ..self }
    }

    /// Every function that the run mentions, with repeats.
    pub(crate) fn functions(&self) -> impl Iterator<Item = FuncId> {
        let counted = self.counts.iter().flat_map(|counts| {
            let ends = counts
                .calls
                .iter()
                .flat_map(|call| [call.caller, call.callee]);
            ends.chain(counts.instructions.iter().map(|&(id, _)| id))
        });
        let in_blocks = self.blocks.iter().flat_map(Blocks::functions);
        self.trace.iter().copied().chain(counted).chain(in_blocks)
    }
}

/// The calls of all runs, each scaled by its run's weight, summed per caller, callee and offset.
///
/// Calls keep the order of their first appearance, on which C3's ties rest. Scaled counts are
/// rounded, but a call that happened never rounds to zero.
pub fn merged_calls(runs: &[Run]) -> Vec<Call> {
    summed_calls(runs.iter().flat_map(|run| {
        let calls = run.counts.iter().flat_map(|counts| &counts.calls);
        calls.map(|call| Call {
            count: weighted(call.count, run.weight),
            ..*call
        })
    }))
}

pub(crate) fn summed_calls(calls: impl IntoIterator<Item = Call>) -> Vec<Call> {
    summed(
        calls
            .into_iter()
            .map(|call| ((call.caller, call.callee, call.offset), call.count)),
    )
    .into_iter()
    .map(|((caller, callee, offset), count)| Call {
        caller,
        callee,
        offset,
        count,
    })
    .collect()
}

/// The first appearance of each item.
pub(crate) fn distinct<T: Copy + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items
        .into_iter()
        .filter(|&item| seen.insert(item))
        .collect()
}

pub(crate) fn weighted(count: u64, weight: f64) -> u64 {
    if weight == 1.0 || count == 0 {
        return count;
    }
    ((count as f64 * weight).round() as u64).max(1)
}

/// Adds up the counts of equal keys, in order of first appearance.
pub(crate) fn summed<K: Copy + Eq + Hash>(
    counts: impl IntoIterator<Item = (K, u64)>,
) -> Vec<(K, u64)> {
    let mut places: HashMap<K, usize> = HashMap::new();
    let mut sums: Vec<(K, u64)> = Vec::new();
    for (key, count) in counts {
        match places.entry(key) {
            Entry::Occupied(place) => {
                let sum = &mut sums[*place.get()].1;
                *sum = sum.saturating_add(count);
            }
            Entry::Vacant(place) => {
                place.insert(sums.len());
                sums.push((key, count));
            }
        }
    }
    sums
}
