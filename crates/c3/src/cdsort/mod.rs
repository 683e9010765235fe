//! Cache-directed sort: joins the two linked chains that gain most, again and again.
//!
//! `model` says what a join gains, `chains` holds the chains and the links between them,
//! and `queue` finds the best join.
//!
//! Cost: a join rates the links of the new chain again, each call in constant time. A
//! chain grows fewer than `max_chain_len` times, so no call is rated more than twice that
//! often, whatever the shape of the graph. Memory is linear.

mod chains;
mod model;
mod queue;

use crate::graph::{CallGraph, FuncId};
use crate::numbering::{Numbered, sum_repeats};
use chains::Chains;
use model::Model;
use queue::Queue;

/// The parameters of [`cdsort`]. The defaults are lld's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CdsortConfig {
    /// Entries in the modelled cache: 16.
    pub cache_entries: u32,
    /// Bytes that one entry covers: 2048.
    pub cache_entry_bytes: u32,
    /// The most functions in one chain: 128. The time on a hub grows in proportion.
    pub max_chain_len: u32,
    /// A call scores its count times its distance to the minus this power: 0.25.
    pub distance_power: f64,
    /// The worth of a saved cache miss, against the distance score: 0.25.
    pub frequency_scale: f64,
}

impl Default for CdsortConfig {
    fn default() -> Self {
        Self {
            cache_entries: 16,
            cache_entry_bytes: 2048,
            max_chain_len: 128,
            distance_power: 0.25,
            frequency_scale: 0.25,
        }
    }
}

/// Orders functions by CDSort, exactly as `ld.lld --call-graph-profile-sort=cdsort` does.
///
/// With call offsets, which lld cannot take, the order is that of LLVM's
/// `computeCacheDirectedLayout`. A call with a count of 0 gives its ends no place.
pub fn cdsort(graph: &CallGraph, config: &CdsortConfig) -> Vec<FuncId> {
    let mut calls = sum_repeats(graph, |call| (call.caller, call.callee, call.offset));
    calls.retain(|call| call.count > 0);
    let Numbered {
        functions,
        mut edges,
    } = Numbered::new(graph, calls);
    edges.retain(|edge| edge.caller != edge.callee);

    // Sizes and counts are doubles from here on: exact below 2^53, and they cannot overflow.
    let mut incoming = vec![0.0; functions.len()];
    let mut outgoing = vec![0.0; functions.len()];
    for edge in &edges {
        incoming[edge.callee as usize] += edge.count as f64;
        outgoing[edge.caller as usize] += edge.count as f64;
    }
    let (mut total_count, mut hot_bytes) = (0.0, 0.0);
    let mut nodes = Vec::with_capacity(functions.len());
    for (node, id) in functions.iter().enumerate() {
        let (count, bytes) = (incoming[node], graph.size(*id).max(1) as f64);
        // The totals come from the incoming calls, before outgoing ones raise a count.
        total_count += count;
        if count > 0.0 {
            hot_bytes += bytes;
        }
        nodes.push((count.max(outgoing[node]), bytes));
    }

    let model = Model::new(config, total_count, hot_bytes);
    let mut chains = Chains::new(model, config.max_chain_len, &nodes, edges);
    let mut queue = Queue::new(&mut chains);
    while let Some(join) = queue.best(&chains) {
        let joined = chains.join(&join);
        queue.renew(joined, &mut chains);
    }
    chains.order().map(|node| functions[node]).collect()
}
