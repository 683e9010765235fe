//! Call-chain clustering (Ottoni and Maher, CGO 2017), with the rules of lld's `hfsort`.
//!
//! Each function, densest first, takes its cluster to the end of the cluster that holds
//! its most frequent caller. If `main` calls `parse` 10 times and `parse` calls `lex`
//! 5,000 times, `lex` goes behind `parse`, and then both go behind `main`.
//!
//! Cost: two sorts and a union-find, O(calls + n log n).

use crate::graph::{CallGraph, FuncId};
use crate::numbering::{NONE, Numbered, densest_first, follow, sum_repeats};

const MAX_CLUSTER_BYTES: u128 = 1 << 20;
/// A join may thin the caller's cluster by this factor at most.
const MAX_DENSITY_LOSS: f64 = 8.0;
/// The best caller must make more than one in this many of a function's calls.
const UNLIKELY_CALLER: u128 = 10;

#[derive(Clone, Copy)]
struct Cluster {
    /// Calls into the cluster's functions.
    weight: u128,
    bytes: u128,
    last: u32,
}

impl Cluster {
    fn density(&self) -> f64 {
        match self.bytes {
            0 => 0.0,
            bytes => self.weight as f64 / bytes as f64,
        }
    }

    /// This cluster with `tail` appended, unless that is too large or too thin.
    fn followed_by(&self, tail: &Cluster) -> Option<Cluster> {
        let weight = self.weight + tail.weight;
        let bytes = self.bytes + tail.bytes;
        let refused = bytes > MAX_CLUSTER_BYTES
            || weight as f64 / (bytes as f64) < self.density() / MAX_DENSITY_LOSS;
        (!refused).then_some(Cluster {
            weight,
            bytes,
            last: tail.last,
        })
    }
}

/// Orders functions by C3, exactly as `ld.lld --call-graph-profile-sort=hfsort` does.
///
/// As there, a call with a count of 0 still gives its ends a place, and a function of
/// size 0 gets none unless it shares a cluster with some code.
pub fn c3(graph: &CallGraph) -> Vec<FuncId> {
    let calls = sum_repeats(graph, |call| (call.caller, call.callee));
    let Numbered { functions, edges } = Numbered::new(graph, calls);
    let nodes = 0..functions.len() as u32;

    let mut clusters: Vec<_> = (functions.iter().zip(nodes.clone()))
        .map(|(&id, last)| Cluster {
            weight: 0,
            bytes: graph.size(id).into(),
            last,
        })
        .collect();
    let mut best_callers: Vec<Option<(u32, u64)>> = vec![None; functions.len()];
    for edge in &edges {
        clusters[edge.callee as usize].weight += u128::from(edge.count);
        let best = &mut best_callers[edge.callee as usize];
        if edge.caller != edge.callee && best.is_none_or(|(_, count)| count < edge.count) {
            *best = Some((edge.caller, edge.count));
        }
    }
    for (best, alone) in best_callers.iter_mut().zip(&clusters) {
        best.take_if(|(_, count)| u128::from(*count) * UNLIKELY_CALLER <= alone.weight);
    }

    let mut leaders: Vec<u32> = nodes.clone().collect();
    let mut next = vec![NONE; functions.len()];
    let visits: Vec<_> = densest_first(clusters.iter().map(Cluster::density).zip(0..)).collect();
    for node in visits {
        let Some((caller, _)) = best_callers[node as usize] else {
            continue;
        };
        let head = find_head(&mut leaders, caller);
        let front = clusters[head as usize];
        if head != node
            && let Some(joined) = front.followed_by(&clusters[node as usize])
        {
            next[front.last as usize] = node;
            leaders[node as usize] = head;
            clusters[head as usize] = joined;
        }
    }

    let heads = (clusters.iter().zip(nodes))
        .filter(|&(cluster, node)| leaders[node as usize] == node && cluster.bytes > 0)
        .map(|(cluster, node)| (cluster.density(), node));
    densest_first(heads)
        .flat_map(|head| follow(&next, head))
        .map(|node| functions[node])
        .collect()
}

/// Halves the path on the way, so that a long call chain is not walked again and again.
fn find_head(leaders: &mut [u32], mut node: u32) -> u32 {
    while leaders[node as usize] != node {
        leaders[node as usize] = leaders[leaders[node as usize] as usize];
        node = leaders[node as usize];
    }
    node
}
