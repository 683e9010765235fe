//! Runs on their way into a profile, and out of it onto some build of the program.

use std::collections::HashMap;
use std::path::Path;

use binary::{Binary, FuncId};

use crate::file::{Contents, StoredBlocks, StoredCounts, StoredRun};
use crate::identity::Index;
use crate::matching::{self, Matches};
use crate::run::{distinct, summed, summed_calls};
use crate::{BlockCount, Blocks, Call, Counts, EdgeCount, Error, Place, Run};

/// Runs of a program, with functions named by identities that outlive a rebuild.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile(pub(crate) Contents);

/// A profile in terms of one binary's functions.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Resolved {
    /// The profile's runs, without the functions that the binary lacks.
    pub runs: Vec<Run>,
    /// The recorded size of the functions that were found.
    pub matched_bytes: u64,
    /// The recorded size of all the profile's functions.
    pub total_bytes: u64,
    /// For each run, the share of it that was found, from 0 to 1. A function matters by its part
    /// of the run's code and, where the run has counts, as much by its part of the run's work.
    pub found: Vec<f64>,
    /// For each run that has blocks, the share of their executions that was kept. Those of a
    /// function whose code has changed are lost.
    pub blocks_found: Vec<Option<f64>>,
}

impl Resolved {
    /// The mean of [`found`](Self::found), by the runs' weights.
    pub fn share(&self) -> f64 {
        let weights = self.runs.iter().map(|run| run.weight);
        let found = weights
            .clone()
            .zip(&self.found)
            .map(|(weight, found)| weight * found);
        found.sum::<f64>() / weights.sum::<f64>().max(f64::MIN_POSITIVE)
    }
}

impl Profile {
    /// Describes `runs` of `binary`.
    ///
    /// # Panics
    /// If a run names a function of another binary, or its weight is not finite and above zero.
    pub fn new(binary: &Binary, runs: &[Run]) -> Self {
        let has_weight = |run: &Run| run.weight.is_finite() && run.weight > 0.0;
        assert!(
            runs.iter().all(has_weight),
            "a run's weight must be finite and above zero"
        );
        let executed = distinct(runs.iter().flat_map(Run::functions));
        let index: HashMap<FuncId, Index> = executed.iter().copied().zip(0..).collect();
        let store = |run: &Run| StoredRun {
            weight: run.weight,
            trace: distinct(run.trace.iter().map(|id| index[id])),
            counts: run.counts.as_ref().map(|counts| StoredCounts {
                evidence: counts.evidence,
                calls: (counts.calls.iter())
                    .map(|call| {
                        (
                            index[&call.caller],
                            index[&call.callee],
                            call.offset,
                            call.count,
                        )
                    })
                    .collect(),
                instructions: counts
                    .instructions
                    .iter()
                    .map(|(id, count)| (index[id], *count))
                    .collect(),
            }),
            blocks: run.blocks.as_ref().map(|it| store_blocks(it, &index)),
        };
        Self(Contents {
            build: binary.fingerprint().to_owned(),
            functions: matching::identify(binary, &executed, &index),
            runs: runs.iter().map(store).collect(),
        })
    }

    /// Reads and validates a profile file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        Contents::read(path).map(Self)
    }

    /// The contents of the profile file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    /// Whether any run has counts of blocks.
    pub fn has_blocks(&self) -> bool {
        self.0.runs.iter().any(|run| run.blocks.is_some())
    }

    /// Finds the profile's functions in `binary`: the recorded build, a relink or a later build.
    pub fn resolve(&self, binary: &Binary) -> Resolved {
        let functions = &self.0.functions;
        let by_address = if self.0.build == binary.fingerprint() {
            Matches::by_address(functions, binary)
        } else {
            None
        };
        let matches = by_address.unwrap_or_else(|| Matches::across_builds(functions, binary));
        let (mut matched_bytes, mut total_bytes) = (0_u64, 0_u64);
        for (index, function) in (0..).zip(functions) {
            total_bytes = total_bytes.saturating_add(function.size);
            if !matches.of(index).is_empty() {
                matched_bytes = matched_bytes.saturating_add(function.size);
            }
        }
        let restore = |run: &StoredRun| Run {
            weight: run.weight,
            trace: distinct(
                run.trace
                    .iter()
                    .flat_map(|&index| matches.of(index))
                    .copied(),
            ),
            counts: run
                .counts
                .as_ref()
                .map(|counts| restore_counts(counts, &matches)),
            blocks: run.blocks.as_ref().map(|it| restore_blocks(it, &matches)),
        };
        Resolved {
            runs: self.0.runs.iter().map(restore).collect(),
            matched_bytes,
            total_bytes,
            found: (self.0.runs.iter().map(|run| self.found(run, &matches))).collect(),
            blocks_found: (self.0.runs.iter())
                .map(|run| Some(share_kept(run.blocks.as_ref()?, &matches)))
                .collect(),
        }
    }

    fn found(&self, run: &StoredRun, matches: &Matches) -> f64 {
        let share = |weights: Vec<(Index, u64)>| {
            let (mut found, mut all) = (0.0, 0.0);
            for (index, weight) in weights {
                all += weight as f64;
                found += if matches.of(index).is_empty() {
                    0.0
                } else {
                    weight as f64
                };
            }
            (all > 0.0).then(|| found / all)
        };
        let (mut work, mut executed) = (Vec::new(), run.trace.clone());
        if let Some(counts) = &run.counts {
            work.clone_from(&counts.instructions);
            if work.is_empty() {
                work.extend(
                    counts
                        .calls
                        .iter()
                        .map(|&(_, callee, _, count)| (callee, count)),
                );
            }
            executed.extend(work.iter().map(|&(index, _)| index));
        }
        let size = |index: Index| (index, self.0.functions[index as usize].size.max(1));
        let code = distinct(executed).into_iter().map(size).collect();
        let shares = Vec::from_iter([share(code), share(work)].into_iter().flatten());
        match shares.len() {
            0 => 1.0,
            count => shares.iter().sum::<f64>() / count as f64,
        }
    }
}

/// Counts go to a function's best match alone, so that none is counted twice.
fn restore_counts(counts: &StoredCounts, matches: &Matches) -> Counts {
    let best = |index| matches.of(index).first().copied();
    let calls = counts
        .calls
        .iter()
        .filter_map(|&(caller, callee, offset, count)| {
            let offset = offset.filter(|_| matches.has_same_code(caller));
            Some(Call {
                caller: best(caller)?,
                callee: best(callee)?,
                offset,
                count,
            })
        });
    let instructions = counts
        .instructions
        .iter()
        .filter_map(|&(index, count)| Some((best(index)?, count)));
    Counts {
        evidence: counts.evidence,
        calls: summed_calls(calls),
        instructions: summed(instructions),
    }
}

fn store_blocks(blocks: &Blocks, index: &HashMap<FuncId, Index>) -> StoredBlocks {
    let of = |place: Place| index[&place.function];
    let block = |it: &BlockCount| (of(it.start), it.start.offset, it.size, it.count);
    let edge = |it: &EdgeCount| {
        (
            of(it.from),
            it.from.offset,
            of(it.to),
            it.to.offset,
            it.count,
        )
    };
    StoredBlocks {
        evidence: blocks.evidence,
        blocks: blocks.blocks.iter().map(block).collect(),
        edges: blocks.edges.iter().map(edge).collect(),
    }
}

fn restore_blocks(stored: &StoredBlocks, matches: &Matches) -> Blocks {
    let place = |index, offset| {
        let function = *matches.of(index).first()?;
        (matches.has_same_code(index)).then_some(Place { function, offset })
    };
    let block = |&(index, offset, size, count)| {
        let start = place(index, offset)?;
        Some(BlockCount { start, size, count })
    };
    let edge = |&(source, last, target, start, count)| {
        let (from, to) = (place(source, last)?, place(target, start)?);
        Some(EdgeCount { from, to, count })
    };
    Blocks {
        evidence: stored.evidence,
        blocks: stored.blocks.iter().filter_map(block).collect(),
        edges: stored.edges.iter().filter_map(edge).collect(),
    }
}

fn share_kept(stored: &StoredBlocks, matches: &Matches) -> f64 {
    let (mut kept, mut all) = (0.0, 0.0);
    for &(index, _, size, count) in &stored.blocks {
        let bytes = f64::from(size) * count as f64;
        all += bytes;
        kept += if matches.has_same_code(index) {
            bytes
        } else {
            0.0
        };
    }
    if all > 0.0 { kept / all } else { 1.0 }
}
