//! Even distribution: of all the cheapest flows, the one that splits by the branch weights.
//!
//! The optimum's potentials show which arcs are *loose*: their flow can move within one piece of
//! their cost at no loss. Each has a *base*, the end of that piece which it likes better, and the
//! rest is its *excess*. Arms sampled at 60 and 30 under an entry of 100 have an excess of 10
//! between them, and get 5 each; arms sampled at 70 and 50 each give up 10.
//!
//! 1. `regions` finds the groups of loose arcs that can trade flow.
//! 2. `shares` deals each region's excess in real numbers, whatever the order of the input.
//! 3. A second flow of least cost finds the nearest whole numbers within the same pieces.
//!    So the result is conserved and cheapest, however well step 2 converged.

mod regions;
mod shares;

use crate::network::Network;
use crate::simplex::{Arcs, Cost, Optimum};

/// A loose arc, turned so that it points the way in which its excess runs. Excess costs more than
/// nothing round any cycle of the graph, and so these arcs form no cycle.
#[derive(Clone, Copy)]
struct Loose {
    arc: usize,
    ends: [usize; 2],
    is_turned: bool,
    base: u64,
    excess: u64,
    capacity: u64,
    weight: f64,
}

pub(crate) fn distribute(network: &Network, optimum: &mut Optimum) {
    let loose = loose_arcs(network, optimum);
    if !has_cycle(network.arcs.nodes, &loose) {
        return;
    }
    let regions = regions::Regions::of(network.arcs.nodes, loose);
    if regions.arcs.is_empty() {
        return;
    }
    let shares = shares::shares(&regions);
    let mut arcs = Arcs::new(regions.nodes, regions.arcs.len());
    for (arc, share) in regions.arcs.iter().zip(shares) {
        push_distance_from(share, arc, &mut arcs);
    }
    let nearest = crate::minimise(&mut arcs, regions.supplies());
    for (arc, excess) in regions.arcs.iter().zip(nearest.flows) {
        optimum.flows[arc.arc] = if arc.is_turned {
            arc.base - excess
        } else {
            arc.base + excess
        };
    }
}

fn loose_arcs(network: &Network, optimum: &Optimum) -> Vec<Loose> {
    let mut loose = Vec::with_capacity(network.arcs.list.len());
    for (id, arc) in network.arcs.list.iter().enumerate() {
        let slope = optimum.potentials[arc.tail] - optimum.potentials[arc.head];
        let pieces = &network.arcs.corners[arc.first..arc.last];
        if let Ok(piece) = pieces.binary_search_by_key(&slope, |corner| corner.slope) {
            let [low, high] = [0, 1].map(|end| network.arcs.corners[arc.first + piece + end].flow);
            let is_turned = slope < 0;
            let (ends, base, weight) = match is_turned {
                true => ([arc.head, arc.tail], high, 1.0),
                false => ([arc.tail, arc.head], low, network.weights[id]),
            };
            let excess = optimum.flows[id].abs_diff(base);
            loose.push(Loose {
                arc: id,
                ends,
                is_turned,
                base,
                excess,
                capacity: high - low,
                weight,
            });
        }
    }
    loose
}

/// Whichever way its arcs point. Most functions have none, and so nothing to distribute.
fn has_cycle(nodes: usize, arcs: &[Loose]) -> bool {
    let mut parents: Vec<usize> = (0..nodes).collect();
    arcs.iter().any(|arc| {
        let [a, b] = arc.ends.map(|mut node| {
            while parents[node] != node {
                parents[node] = parents[parents[node]];
                node = parents[node];
            }
            node
        });
        parents[a] = b;
        a == b
    })
}

/// Adds `arc` with its distance from `share` as the cost.
fn push_distance_from(share: f64, arc: &Loose, arcs: &mut Arcs) {
    /// Of a share's fraction: coarse enough to hide its rounding errors.
    const STEPS: Cost = 32;
    /// Leaves room below for the sum of all ties.
    const STEP: Cost = 1 << 64;
    let below = share as u64;
    let fraction = (share.fract() * STEPS as f64).round() as Cost;
    // An odd unit goes to the earlier of two arcs.
    let tie = if 2 * fraction == STEPS {
        arc.arc as Cost
    } else {
        0
    };
    let bends = [
        (below, 2 * (STEPS - fraction) * STEP + tie),
        (below.saturating_add(1), 2 * fraction * STEP - tie),
    ];
    arcs.push(arc.ends[0], arc.ends[1], -STEPS * STEP, bends, arc.capacity);
}
