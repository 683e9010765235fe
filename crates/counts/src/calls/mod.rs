//! Calls between functions, from block counts and from the return addresses that a run showed.
//!
//! | step | file |
//! |---|---|
//! | list the call sites of all that ran, and where each is known to lead | `graph.rs` |
//! | find the callers in a sample's stack | `unwind.rs` |
//! | say how often each call is expected | `prior.rs` |
//! | make the calls into each function agree with its own samples | `balance.rs` |

mod balance;
mod graph;
mod prior;
mod unwind;

use std::collections::{BTreeMap, BTreeSet};

use binary::{Binary, FuncId, LinkAddress};
use profile::{Call, Counts, Evidence};

use self::graph::Graph;
use crate::{FunctionCounts, Samples, estimate_blocks};

/// The first time that a function was entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FirstEntry {
    /// The function.
    pub function: FuncId,
    /// Where it was to return to, if that is in the same binary.
    pub return_address: Option<u64>,
}

impl FirstEntry {
    /// From its fields.
    pub fn new(function: FuncId, return_address: Option<u64>) -> Self {
        Self {
            function,
            return_address,
        }
    }
}

/// What one sample shows of its callers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stack {
    /// The address that was hit.
    pub address: u64,
    /// The words of the stack that point into the code, each after its distance in bytes from the
    /// stack pointer, nearest first.
    pub words: Vec<(u32, u64)>,
    /// Where there is no copy of the stack: the return addresses that following frame pointers
    /// gave, innermost first. They are believed only as far as the code keeps frame pointers.
    pub chain: Vec<u64>,
}

impl Stack {
    /// From its fields.
    pub fn new(address: u64, words: Vec<(u32, u64)>, chain: Vec<u64>) -> Self {
        Self {
            address,
            words,
            chain,
        }
    }
}

/// Estimates how often each function called which, and how many instructions each executed.
///
/// `trace` lists the functions that ran in the order of first entry, or is empty if that is not
/// known. `stacks` belong to all of the samples, to an even part of them, or to none.
pub fn estimate_calls(
    binary: &Binary,
    trace: &[FirstEntry],
    samples: &Samples,
    stacks: &[Stack],
) -> Counts {
    let ran = match trace {
        [] => unwind::functions_seen(binary, samples, stacks),
        _ => trace.iter().map(|entry| entry.function).collect(),
    };
    let functions = estimate_blocks(binary, &ran, samples);
    let mut graph = Graph::new(binary, &functions);
    trace
        .iter()
        .for_each(|&entry| graph.note_first_entry(entry));
    unwind::note_stacks(&mut graph, stacks);
    let balanced = balance::balance(&graph, samples);

    let mut calls = Vec::new();
    for (edge, count) in graph.edges.iter().zip(balanced.calls) {
        let address = graph.sites[edge.site].address;
        calls.extend(call(binary, address, functions[edge.callee].id, count));
    }
    let mut instructions = BTreeMap::new();
    let has_run = BTreeSet::from_iter(ran);
    for (function, entries) in functions.iter().zip(balanced.entries) {
        let scale = entries / graph::entries(function);
        let part_of = |block: usize| binary.containing(function.cfg.blocks[block].address);
        let cold_part = (0..function.blocks.len())
            .find(|&block| function.cfg.blocks[block].is_cold)
            .and_then(part_of)
            .filter(|part| has_run.contains(part));
        for (block, count) in function.cfg.blocks.iter().zip(&function.blocks) {
            let part = cold_part.filter(|_| block.is_cold).unwrap_or(function.id);
            let executed = scale * count * f64::from(block.instructions);
            *instructions.entry(part).or_insert(0.0) += executed;
        }
        if let Some(part) = cold_part {
            let (address, count) = jumps_to_cold_part(function);
            calls.extend(call(binary, address, part, (scale * count).max(1.0)));
        }
    }
    calls.sort_by_key(|call| (call.caller, call.offset, call.callee));
    let whole = |(id, executed): (_, f64)| (id, (executed.round() as u64).max(1));
    let evidence = match samples.hits() {
        [] => Evidence::Inferred,
        _ => Evidence::Sampled,
    };
    let mut counts = Counts::new(evidence, calls);
    counts.instructions = instructions.into_iter().map(whole).collect();
    counts
}

/// `None` if the count rounds to nothing.
fn call(binary: &Binary, address: LinkAddress, callee: FuncId, count: f64) -> Option<Call> {
    let caller = binary.function_at(address)?;
    let call = Call {
        caller,
        callee,
        offset: u32::try_from(address - binary.function(caller).start()).ok(),
        count: count.round() as u64,
    };
    (call.count > 0).then_some(call)
}

/// A `.cold` part is a function to the linker, so the jumps into it count as calls. They are all
/// put at the likeliest one.
fn jumps_to_cold_part(function: &FunctionCounts) -> (LinkAddress, f64) {
    let cfg = &function.cfg;
    let jumps = (cfg.edges.iter().zip(&function.edges))
        .filter(|&(&(from, to), _)| !cfg.blocks[from].is_cold && cfg.blocks[to].is_cold);
    let likeliest = jumps.clone().max_by(|a, b| a.1.total_cmp(b.1));
    let jump = likeliest.and_then(|(&(from, _), _)| cfg.instructions_of(from).last());
    let address = jump.map_or(cfg.blocks[0].address, |jump| jump.address);
    (LinkAddress(address), jumps.map(|(_, count)| count).sum())
}
