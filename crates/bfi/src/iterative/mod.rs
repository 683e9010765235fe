//! LLVM's iterative inference: Gauss-Seidel relaxation with a work list.
//!
//! Every end of a call leads back to the entry, and the stationary vector of that closed chain
//! is approached one block at a time. The sweeps needed grow with the trip counts of irreducible
//! loops while the budget does not, so the result says whether it converged.

mod estimate;

use std::collections::VecDeque;

use flowgraph::Graph;

use crate::Error;
use crate::chain::Chain;
use crate::wide::Wide;

/// The greatest [`Iterated::discrepancy`] of a converged result.
const MOST_DISCREPANCY: f64 = 1e-6;

/// When [`iterate`] stops. The defaults are LLVM's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Budget {
    /// The most updates, per block that the entry reaches: 1,000.
    pub updates_per_block: usize,
    /// A block rests once it changes by no more than this share of all visits: 1e-12.
    pub precision: f64,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            updates_per_block: 1000,
            precision: 1e-12,
        }
    }
}

/// Where [`iterate`] got to.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Iterated {
    /// Visits per call. Unless `converged`, they can be wrong by any factor.
    pub frequencies: Vec<f64>,
    /// Every block came to rest within the budget, and the discrepancy is at most 1e-6.
    pub converged: bool,
    /// How many times a block was recomputed.
    pub updates: usize,
    /// The flow that appears or vanishes, summed over all blocks, per call.
    pub discrepancy: f64,
}

/// The closed chain, without self-loops and with parallel edges merged.
struct Closed {
    /// Per block, its sources by rising number, each with its probability.
    incoming: Vec<Vec<(usize, Wide)>>,
    /// Per block, by rising number.
    successors: Vec<Vec<usize>>,
    /// Per block, the probability of going to another.
    leaving: Vec<Wide>,
}

impl Closed {
    fn of(chain: &Chain) -> Self {
        let graph = &*chain.graph;
        let mut closed = Self {
            incoming: vec![Vec::new(); graph.blocks()],
            successors: vec![Vec::new(); graph.blocks()],
            leaving: vec![Wide::ZERO; graph.blocks()],
        };
        for from in (0..graph.blocks()).filter(|&block| chain.is_reached(block)) {
            let edges = graph
                .out_edges(from)
                .map(|e| (graph.target(e), chain.probability[e]));
            for (to, probability) in edges.chain([(0, chain.ending[from])]) {
                if to == from || probability.is_zero() {
                    continue;
                }
                closed.leaving[from] += probability;
                match closed.incoming[to].last_mut() {
                    Some((last, sum)) if *last == from => *sum += probability,
                    _ => {
                        closed.incoming[to].push((from, probability));
                        closed.successors[from].push(to);
                    }
                }
            }
            closed.successors[from].sort_unstable();
        }
        closed
    }

    fn inflow(&self, block: usize, shares: &[Wide]) -> Wide {
        self.incoming[block]
            .iter()
            .map(|&(from, probability)| shares[from] * probability)
            .sum()
    }

    /// Returns the number of updates, and whether every block came to rest.
    fn relax(&self, shares: &mut [Wide], budget: &Budget) -> (usize, bool) {
        let mut is_waiting: Vec<bool> = self.leaving.iter().map(|p| !p.is_zero()).collect();
        let mut queue: VecDeque<usize> = (0..shares.len()).filter(|&b| is_waiting[b]).collect();
        let most_updates = budget.updates_per_block.saturating_mul(queue.len());
        let mut updates = 0;
        while updates < most_updates
            && let Some(block) = queue.pop_front()
        {
            updates += 1;
            is_waiting[block] = false;
            let share = self.inflow(block, shares) / self.leaving[block];
            if (share.to_f64() - shares[block].to_f64()).abs() > budget.precision {
                for &next in [block].iter().chain(&self.successors[block]) {
                    if !std::mem::replace(&mut is_waiting[next], true) {
                        queue.push_back(next);
                    }
                }
            }
            shares[block] = share;
        }
        (updates, queue.is_empty())
    }
}

/// Approaches [`frequencies`](crate::frequencies) as LLVM's iterative inference does.
///
/// Unlike LLVM it keeps the blocks that reach no exit, giving an endless loop 4,096 trips,
/// and says when it has not converged.
pub fn iterate(graph: &Graph, weights: &[f64], budget: &Budget) -> Result<Iterated, Error> {
    let chain = Chain::new(graph, weights)?;
    let closed = Closed::of(&chain);
    let mut shares = estimate::estimate(&chain);
    let total: Wide = shares.iter().copied().sum();
    shares.iter_mut().for_each(|share| *share = *share / total);
    let (updates, at_rest) = closed.relax(&mut shares, budget);

    let calls: Wide = shares
        .iter()
        .zip(&chain.ending)
        .map(|(&share, &ends)| share * ends)
        .sum();
    let per_call = |share: Wide| (share / calls).to_f64();
    let imbalance = |block: usize| {
        let outflow = per_call(shares[block] * closed.leaving[block]);
        // Rounding can hide this much, and a whole call is lost in it at 10^16 visits.
        (per_call(closed.inflow(block, &shares)) - outflow)
            .abs()
            .max(outflow * f64::EPSILON)
    };
    let discrepancy = (0..shares.len()).map(imbalance).sum::<f64>().min(f64::MAX);
    Ok(Iterated {
        frequencies: shares.iter().copied().map(per_call).collect(),
        converged: at_rest && discrepancy <= MOST_DISCREPANCY,
        updates,
        discrepancy,
    })
}
