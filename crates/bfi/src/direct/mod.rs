//! The direct solver: one strongly connected component at a time, in topological order.
//!
//! Outside loops a block's frequency is just what flows into it. A loop is solved by
//! [`elimination`]. Control-flow graphs stay sparse under it; where another graph fills up,
//! elimination takes turns with [`relaxation`], each turn four times as long as the last.

mod elimination;
mod relaxation;

use flowgraph::Graph;

use crate::Error;
use crate::chain::Chain;
use crate::wide::Wide;
use elimination::System;

/// The arcs that elimination may hold in its first turn, beyond twice those of the loop.
const SPARE_ARCS: usize = 1 << 16;
/// A turn with room for this many arcs is the last. It needs under a gigabyte.
const MOST_ARCS: usize = 1 << 23;

/// How often each block runs per call, given a weight for each edge.
///
/// Weights are relative within a block, and if all of a block's are 0 they share equally.
/// A block that cannot be reached gets 0, and an endless loop makes 4,096 trips, as in LLVM. A
/// frequency beyond the range of `f64` is given as [`f64::MAX`], without harm to the other blocks.
pub fn frequencies(graph: &Graph, weights: &[f64]) -> Result<Vec<f64>, Error> {
    let chain = Chain::new(graph, weights)?;
    let graph = &*chain.graph;
    // Until a block's component is solved, this holds what enters the block from outside it.
    let mut visits = vec![Wide::ZERO; graph.blocks()];
    visits[0] = Wide::ONE;
    let mut place = vec![0; graph.blocks()];
    for blocks in chain.reached_components() {
        if let &[block] = blocks {
            if graph.successors(block).any(|next| next == block) {
                let onward = graph
                    .out_edges(block)
                    .filter(|&edge| graph.target(edge) != block);
                let leaving: Wide = onward.map(|edge| chain.probability[edge]).sum();
                visits[block] = visits[block] / (leaving + chain.ending[block]);
            }
        } else {
            let system = system_of(&chain, blocks, &visits, &mut place);
            let solved = solve(system).ok_or(Error::Intractable {
                block: blocks[0],
                blocks: blocks.len(),
            })?;
            for (&block, solved) in blocks.iter().zip(solved) {
                visits[block] = solved;
            }
        }
        for &block in blocks {
            for edge in graph.out_edges(block) {
                let target = graph.target(edge);
                if chain.components.of(target) != chain.components.of(block) {
                    let flow = visits[block] * chain.probability[edge];
                    visits[target] += flow;
                }
            }
        }
    }
    Ok(visits.into_iter().map(Wide::to_f64).collect())
}

/// One node for each of `blocks`, and a last one for the rest of the function.
fn system_of(chain: &Chain, blocks: &[usize], inflow: &[Wide], place: &mut [u32]) -> System {
    for (node, &block) in (0..).zip(blocks) {
        place[block] = node;
    }
    let outside = blocks.len() as u32;
    let mut system = System::new(blocks.len() + 1);
    for (node, &block) in (0..).zip(blocks) {
        system.add(outside, node, inflow[block]);
        system.add(node, outside, chain.ending[block]);
        for edge in chain.graph.out_edges(block) {
            let target = chain.graph.target(edge);
            let stays = chain.components.of(target) == chain.components.of(block);
            let to = if stays { place[target] } else { outside };
            system.add(node, to, chain.probability[edge]);
        }
    }
    system
}

fn solve(mut system: System) -> Option<Vec<Wide>> {
    let mut room = 2 * system.arcs() + SPARE_ARCS;
    loop {
        if system.eliminate_within(room) {
            return Some(system.substitute([]));
        }
        if let Some(core) = relaxation::solve(&system, room) {
            return Some(system.substitute(core));
        }
        if room >= MOST_ARCS {
            return None;
        }
        room = MOST_ARCS.min(4 * room);
    }
}
