//! Guesses which way each branch goes, from the code and from which functions ran.

use binary::{Callee, Cfg, Operation};
use flowgraph::Graph;

use super::model::Model;
use super::program::Function;

pub(super) const TRAITS: usize = 10;
const RULED_OUT: f64 = 1e-6;
/// Compilers put what they think unlikely at least so many bytes away.
const FAR: u64 = 256;

/// For each edge, a bit for each trait that it has.
pub(super) fn traits(cfg: &Cfg, graph: &Graph, ruled_out: &[bool]) -> Vec<u16> {
    let static_weights = bfi::static_weights(graph, &[]);
    let traits = |(&(from, to), weight): (&(usize, usize), f64)| {
        if graph.out_edges(from).len() == 1 {
            return 0;
        }
        let (source, target) = (&cfg.blocks[from], &cfg.blocks[to]);
        let next = source.address + source.size;
        let is_branch = graph.out_edges(from).len() == 2;
        let last = cfg.instructions_of(to).last();
        let leads_to_sibling = || {
            let mut siblings = graph.successors(from).filter(|&other| other != to);
            siblings.any(|other| graph.successors(to).take(2).any(|next| next == other))
        };
        let leaves_loop = weight < 1.0;
        let all: [bool; TRAITS] = [
            is_branch && target.address == next,
            is_branch && target.address > next + FAR,
            leaves_loop,
            from == to,
            target.is_cold && !source.is_cold,
            !target.calls.is_empty(),
            (target.calls.iter()).any(|call| call.target == Callee::Outside),
            graph.is_exit(to) || graph.successors(to).take(2).any(|next| ruled_out[next]),
            last.is_some_and(|last| last.operation == Operation::Jump),
            is_branch && leads_to_sibling(),
        ];
        all.iter().rfold(0, |bits, &has| bits << 1 | u16::from(has))
    };
    cfg.edges.iter().zip(static_weights).map(traits).collect()
}

pub(super) fn log_odds(traits: u16, odds: &[f64; TRAITS]) -> f64 {
    let present = (0..TRAITS).filter(|bit| traits >> bit & 1 == 1);
    present.map(|bit| odds[bit]).sum()
}

pub(super) fn probabilities(function: &Function, model: &Model) -> Vec<f64> {
    let weight = |(edge, &traits): (usize, &u16)| {
        if function.ruled_out[function.graph.target(edge)] {
            RULED_OUT
        } else {
            log_odds(traits, &model.log_odds).exp()
        }
    };
    let weights: Vec<_> = function.traits.iter().enumerate().map(weight).collect();
    let normalised = |weights: &[f64]| {
        bfi::probabilities(&function.graph, weights).expect("each edge has a positive weight")
    };
    let guessed = normalised(&weights);
    // The guess counts for as much as one path through the branch.
    let with_paths = |edges: &[u64]| {
        Vec::from_iter(
            guessed
                .iter()
                .zip(edges)
                .map(|(guess, &paths)| guess + paths as f64),
        )
    };
    match &function.seen {
        Some(seen) => normalised(&with_paths(&seen.edges)),
        None => guessed,
    }
}

/// The blocks from which every path meets a `barred` block before it returns or meets a sample.
/// If that is so of the entry, the function did run that way, and nothing is ruled out.
pub(super) fn ruled_out(graph: &Graph, barred: &[bool], is_sampled: &[bool]) -> Vec<bool> {
    let is_goal = |&block: &usize| is_sampled[block] || graph.is_exit(block) && !barred[block];
    let mut pending: Vec<_> = (0..graph.blocks()).filter(is_goal).collect();
    let mut ruled_out = vec![true; graph.blocks()];
    while let Some(block) = pending.pop() {
        if std::mem::take(&mut ruled_out[block]) {
            pending.extend(graph.predecessors(block).filter(|&from| !barred[from]));
        }
    }
    if ruled_out[0] {
        ruled_out.fill(false);
    }
    ruled_out
}
