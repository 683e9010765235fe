//! Rebalances unknown regions: all routes through unknown blocks are free, so the cheapest flow
//! may send everything down one of them.
//!
//! An unknown block is a *funnel* if all that leaves it arrives at one *sink*: the next block that
//! is no funnel, or the outside. Flow can move between any edges of a block that have the same
//! sink, and no count changes but those of funnels. One pass backwards finds the sinks and one
//! forwards deals the flow, so regions may overlap and nest at no extra cost.

use crate::shape::Shape;
use crate::{Counted, Flow, Problem};

const OUTSIDE: usize = usize::MAX;

pub(crate) fn rebalance_unknown(problem: &Problem, shape: &Shape, flow: &mut Flow) {
    let graph = problem.graph;
    let is_unknown = |block| problem.cost(Counted::Block(block)).is_empty();
    // `None` for a block that is to stay cold: it is known and has no flow, or leads only to such.
    let mut sinks: Vec<Option<usize>> = (0..graph.blocks())
        .map(|block| (flow.blocks[block] > 0 || is_unknown(block)).then_some(block))
        .collect();
    let is_free = |edge: &usize| problem.cost(Counted::Edge(*edge)).is_empty();
    for &block in shape.order.iter().rev() {
        let heads_a_loop = |from| shape.is_reachable(from) && shape.is_back_edge(from, block);
        let is_pinned = |edge| !is_free(&edge) && flow.edges[edge] > 0;
        if block == 0
            || !is_unknown(block)
            || graph.predecessors(block).any(heads_a_loop)
            || graph.out_edges(block).any(is_pinned)
        {
            continue;
        }
        if graph.is_exit(block) {
            sinks[block] = Some(OUTSIDE);
        } else if !shape.may_end[block] {
            let free = graph.out_edges(block).filter(is_free);
            let mut beyond = free.filter_map(|edge| sinks[graph.target(edge)]);
            let first = beyond.next();
            if beyond.all(|sink| Some(sink) == first) {
                sinks[block] = first;
            }
        }
    }

    let mut by_sink = Vec::new();
    for &block in &shape.order {
        if flow.blocks[block] == 0 && !is_unknown(block) {
            continue;
        }
        let is_funnel = sinks[block] != Some(block);
        if is_funnel {
            flow.blocks[block] = graph.in_edges(block).map(|edge| flow.edges[edge]).sum();
        }
        let free = graph.out_edges(block).filter(is_free);
        by_sink.clear();
        by_sink.extend(free.filter_map(|edge| Some((sinks[graph.target(edge)]?, edge))));
        by_sink.sort_unstable();
        let groups = by_sink.chunk_by(|a, b| a.0 == b.0);
        for group in groups.filter(|group| is_funnel || group.len() > 1) {
            let edges = group.iter().map(|&(_, edge)| edge);
            let amount = match is_funnel {
                true => flow.blocks[block],
                false => edges.clone().map(|edge| flow.edges[edge]).sum(),
            };
            deal(amount, edges, &problem.weights, &mut flow.edges);
        }
    }
}

/// Gives each edge in turn its rounded share of what is left.
fn deal(
    mut amount: u64,
    edges: impl Iterator<Item = usize> + Clone,
    weights: &[f64],
    counts: &mut [u64],
) {
    // Whole numbers keep the shares of a huge amount exact.
    let weight = |edge: usize| u128::from((weights[edge] * (1u64 << 48) as f64) as u64);
    let mut weight_left: u128 = edges.clone().map(weight).sum();
    for edge in edges {
        counts[edge] = ((u128::from(amount) * weight(edge) + weight_left / 2) / weight_left) as u64;
        amount -= counts[edge];
        weight_left -= weight(edge);
    }
}
