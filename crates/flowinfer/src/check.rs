//! Judges any flow, by the definitions and with none of the solver's code.

use crate::{Counted, Flow, Graph, Piece, Problem};

/// What is wrong with a flow.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Violation {
    #[error(
        "the flow has {blocks} block counts and {edges} edge counts, which is not the graph's size"
    )]
    Size { blocks: usize, edges: usize },
    #[error("block {block} has count {count}, but its incoming edges carry {carried}")]
    Inflow {
        block: usize,
        count: u64,
        carried: u128,
    },
    #[error("block {block} has count {count}, but its outgoing edges carry {carried}")]
    Outflow {
        block: usize,
        count: u64,
        carried: u128,
    },
    #[error("block {block} has flow, but none leads to it from the entry")]
    Isolated { block: usize },
    #[error("the function is called {calls} times, but must be called at least {least} times")]
    TooFewCalls { calls: u64, least: u64 },
    #[error("a cheaper flow exists: it pays to move flow round some cycle")]
    NotOptimal,
}

/// Each block's count is what its edges bring, and what they take away. But the entry may get
/// more, from calls; and an exit, or a block in a loop with no way out, may pass on less.
pub fn check_conservation(graph: &Graph, flow: &Flow) -> Result<(), Violation> {
    check_size(graph, flow)?;
    let may_end = may_end(graph);
    for (block, &count) in flow.blocks.iter().enumerate() {
        let carried = total(flow, graph.in_edges(block));
        if carried > count.into() || (carried < count.into() && block != 0) {
            return Err(Violation::Inflow {
                block,
                count,
                carried,
            });
        }
        let carried = total(flow, graph.out_edges(block));
        if carried > count.into() || (carried < count.into() && !may_end[block]) {
            return Err(Violation::Outflow {
                block,
                count,
                carried,
            });
        }
    }
    Ok(())
}

/// Edges with flow lead from the entry to every block with flow.
pub fn check_reachability(graph: &Graph, flow: &Flow) -> Result<(), Violation> {
    check_size(graph, flow)?;
    let reached = reached(graph, |edge| flow.edges[edge] > 0);
    match (0..graph.blocks()).find(|&block| flow.blocks[block] > 0 && !reached[block]) {
        Some(block) => Err(Violation::Isolated { block }),
        None => Ok(()),
    }
}

/// The sum of what each count of a conserved flow costs beyond the best count for its place.
pub fn objective(problem: &Problem, flow: &Flow) -> Result<u128, Violation> {
    check_conservation(problem.graph, flow)?;
    let blocks = (0..).map(Counted::Block).zip(&flow.blocks);
    let edges = (0..).map(Counted::Edge).zip(&flow.edges);
    let calls = calls(problem.graph, flow);
    let mut sum = 0;
    for (of, &count) in blocks.chain(edges).chain([(Counted::Calls, &calls)]) {
        let pieces = problem.cost(of);
        for (index, piece) in pieces.iter().enumerate() {
            let end = pieces.get(index + 1).map_or(u64::MAX, |next| next.from);
            let within = count.clamp(piece.from, end);
            let paid_for = if piece.slope < 0 {
                end - within
            } else {
                within - piece.from
            };
            sum += u128::from(paid_for) * u128::from(piece.slope.unsigned_abs());
        }
    }
    Ok(sum)
}

/// The flow is conserved, and no other conserved flow on the blocks that the entry reaches has a
/// smaller [`objective`]. Joining components may spoil that, so check a flow made without it.
///
/// This is Bellman and Ford's search for a negative cycle: O(blocks × edges) at worst.
pub fn check_optimality(problem: &Problem, flow: &Flow) -> Result<(), Violation> {
    let graph = problem.graph;
    check_conservation(graph, flow)?;
    let calls = calls(graph, flow);
    let least = problem.least_entry;
    if calls < least {
        return Err(Violation::TooFewCalls { calls, least });
    }

    // Every way to change one count by one, with its cost.
    let mut moves: Vec<(usize, usize, i128)> = Vec::new();
    let mut allow = |from, to, count: u64, least: u64, cost: &[Piece]| {
        moves.extend((count < u64::MAX).then(|| (from, to, slope(cost, count))));
        moves.extend((count > least).then(|| (to, from, -slope(cost, count - 1))));
    };
    let (top, bottom) = (|block| 2 * block, |block| 2 * block + 1);
    let outside = 2 * graph.blocks();
    allow(outside, top(0), calls, least, problem.cost(Counted::Calls));
    let (may_end, reached) = (may_end(graph), reached(graph, |_| true));
    for (block, &count) in flow.blocks.iter().enumerate() {
        if !reached[block] {
            if count > 0 {
                return Err(Violation::Isolated { block });
            }
            continue;
        }
        allow(
            top(block),
            bottom(block),
            count,
            0,
            problem.cost(Counted::Block(block)),
        );
        for edge in graph.out_edges(block) {
            let cost = problem.cost(Counted::Edge(edge));
            allow(
                bottom(block),
                top(graph.target(edge)),
                flow.edges[edge],
                0,
                cost,
            );
        }
        if may_end[block] {
            let ended = count - total(flow, graph.out_edges(block)) as u64;
            allow(bottom(block), outside, ended, 0, &[]);
        }
    }

    let mut distance = vec![0; outside + 1];
    for _ in 0..=distance.len() {
        let mut changed = false;
        for &(from, to, cost) in moves.iter().chain(moves.iter().rev()) {
            if distance[from] + cost < distance[to] {
                distance[to] = distance[from] + cost;
                changed = true;
            }
        }
        if !changed {
            return Ok(());
        }
    }
    Err(Violation::NotOptimal)
}

fn check_size(graph: &Graph, flow: &Flow) -> Result<(), Violation> {
    let (blocks, edges) = (flow.blocks.len(), flow.edges.len());
    if (blocks, edges) != (graph.blocks(), graph.edges()) {
        return Err(Violation::Size { blocks, edges });
    }
    Ok(())
}

fn total(flow: &Flow, edges: impl Iterator<Item = usize>) -> u128 {
    edges.map(|edge| u128::from(flow.edges[edge])).sum()
}

/// Of a conserved flow.
fn calls(graph: &Graph, flow: &Flow) -> u64 {
    flow.blocks[0] - total(flow, graph.in_edges(0)) as u64
}

/// The cost of going from `count` to one more.
fn slope(pieces: &[Piece], count: u64) -> i128 {
    let piece = pieces.iter().rfind(|piece| piece.from <= count);
    piece.map_or(0, |piece| piece.slope.into())
}

/// Whether each block is in a strongly connected component that no edge leaves.
fn may_end(graph: &Graph) -> Vec<bool> {
    let components = graph.components();
    let mut is_left = vec![false; graph.blocks()];
    for edge in 0..graph.edges() {
        let from = components.of(graph.source(edge));
        is_left[from] |= from != components.of(graph.target(edge));
    }
    (0..graph.blocks())
        .map(|block| !is_left[components.of(block)])
        .collect()
}

fn reached(graph: &Graph, may_take: impl Fn(usize) -> bool) -> Vec<bool> {
    let mut reached = vec![false; graph.blocks()];
    reached[0] = true;
    let mut stack = vec![0];
    while let Some(block) = stack.pop() {
        for edge in graph.out_edges(block).filter(|&edge| may_take(edge)) {
            if !std::mem::replace(&mut reached[graph.target(edge)], true) {
                stack.push(graph.target(edge));
            }
        }
    }
    reached
}
