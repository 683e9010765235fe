//! The graph as lld sees it: repeated calls summed, and functions renumbered as *nodes*
//! by first appearance, caller before callee. Every tie rests on these numbers.

use std::hash::Hash;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::graph::{Call, CallGraph, FuncId};

/// The absent index.
pub(crate) const NONE: u32 = u32::MAX;

/// A call between nodes.
pub(crate) struct Edge {
    pub(crate) caller: u32,
    pub(crate) callee: u32,
    pub(crate) count: u64,
    pub(crate) offset: u64,
}

pub(crate) struct Numbered {
    /// The function behind each node.
    pub(crate) functions: Vec<FuncId>,
    pub(crate) edges: Vec<Edge>,
}

/// Sums the calls that have the same `key` into the first of them.
pub(crate) fn sum_repeats<K: Hash + Eq>(graph: &CallGraph, key: impl Fn(&Call) -> K) -> Vec<Call> {
    let mut places = FxHashMap::with_capacity_and_hasher(graph.calls.len(), FxBuildHasher);
    let mut summed: Vec<Call> = Vec::with_capacity(graph.calls.len());
    for call in &graph.calls {
        let place = *places.entry(key(call)).or_insert(summed.len() as u32);
        match summed.get_mut(place as usize) {
            Some(first) => first.count = first.count.saturating_add(call.count),
            None => summed.push(*call),
        }
    }
    summed
}

impl Numbered {
    /// Numbers the ends of `calls`.
    pub(crate) fn new(graph: &CallGraph, calls: Vec<Call>) -> Self {
        let mut functions = Vec::new();
        let mut nodes = vec![NONE; graph.sizes.len()];
        let mut node_of = |id: FuncId| {
            if nodes[id.index()] == NONE {
                nodes[id.index()] = functions.len() as u32;
                functions.push(id);
            }
            nodes[id.index()]
        };
        let edges = calls
            .into_iter()
            .map(|call| Edge {
                caller: node_of(call.caller),
                callee: node_of(call.callee),
                count: call.count,
                offset: call.offset,
            })
            .collect();
        Self { functions, edges }
    }
}

/// Sorts `(density, node)` pairs by falling density, ties by node, and yields the nodes.
pub(crate) fn densest_first(items: impl Iterator<Item = (f64, u32)>) -> impl Iterator<Item = u32> {
    let mut items: Vec<_> = items.collect();
    items.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    items.into_iter().map(|(_, node)| node)
}

/// Walks a list that is threaded through `next`.
pub(crate) fn follow(next: &[u32], head: u32) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(head), |&node| {
        Some(next[node as usize]).filter(|&n| n != NONE)
    })
    .map(|node| node as usize)
}
