//! A run from another sampler's samples, with no breakpoints.

use std::collections::HashSet;

use binary::Binary;
use host::Watcher;
use profile::{Blocks, Call, Evidence, Executions, Run};

use super::breakpoints::estimate;

/// The order of first samples stands in for its trace.
pub fn run_of_samples(binary: &Binary, samples: probe::Samples, watcher: &dyn Watcher) -> Run {
    let function_at = |offset| binary.containing(binary.address_at(offset)?);
    let hit = samples.hits.iter().map(|&(offset, _)| offset);
    let ends = samples
        .branches
        .iter()
        .flat_map(|&(from, to, _)| [from, to]);
    let mut listed = HashSet::new();
    let trace = hit
        .chain(ends)
        .filter_map(function_at)
        .filter(|&id| listed.insert(id))
        .collect();
    let calls = Vec::from_iter(samples.branches.iter().filter_map(|&it| call(binary, it)));
    if calls.is_empty() && samples.event == probe::Event::Other {
        watcher.note("the samples are of neither cycles nor a clock; calls are estimated as if they were of cycles");
    }
    let blocks = blocks(binary, &samples.stretches);
    let mut counts = estimate(binary, &[], samples, watcher);
    // What was seen is better than any estimate.
    if !calls.is_empty() {
        (counts.calls, counts.evidence) = (calls, Evidence::Sampled);
    }
    Run::traced(trace).with_counts(counts).with_blocks(blocks)
}

/// `None` without branch stacks.
fn blocks(binary: &Binary, stretches: &[(u64, u64, Option<u64>, u64)]) -> Option<Blocks> {
    let address = |offset| binary.address_at(offset);
    let linked = |&(first, last, next, count): &(_, _, Option<u64>, _)| {
        Some((
            address(first)?,
            address(last)?,
            next.and_then(address),
            count,
        ))
    };
    let executions =
        Executions::of_stretches(binary, &Vec::from_iter(stretches.iter().filter_map(linked)));
    Some(Blocks::of_executions(
        binary,
        &executions,
        Evidence::Sampled,
    ))
    .filter(|it| !it.blocks.is_empty())
}

/// A branch to the start of another function is a call, or a jump in place of one.
fn call(binary: &Binary, (from, to, count): (u64, u64, u64)) -> Option<Call> {
    let (from, to) = (binary.address_at(from)?, binary.address_at(to)?);
    let (caller, callee) = (binary.containing(from)?, binary.containing(to)?);
    (caller != callee && binary.function(callee).address == to).then(|| Call {
        caller,
        callee,
        offset: u32::try_from(from - binary.function(caller).address).ok(),
        count,
    })
}
