//! A flow of least cost, by the network simplex method on convex arcs.
//!
//! The flow of each arc of a spanning tree lies within one piece of its cost; that of every other
//! arc is at a corner. A *pivot* sends flow round the cycle that one of the others closes, as long
//! as that pays, and exchanges it for the tree arc that reaches a corner first. The tree is kept
//! *strongly feasible* (Cunningham, 1976): every node can send some flow to the root. So pivots
//! that move no flow cannot go on for ever.
//!
//! | module | its job |
//! |---|---|
//! | `start` | the first flow and tree |
//! | `pricing` | which arcs to pivot on, and when to stop |
//! | `basis` | the flow, and a pivot on it |
//! | `tree` | the cost and room of a cycle, in logarithmic time |
//! | `potentials` | the cost of all cycles at once, in linear time |

mod arcs;
mod basis;
mod potentials;
mod pricing;
mod start;
mod tree;

pub(crate) use arcs::{Arc, Arcs, Cost};

use crate::groups::Groups;

/// The slope of an artificial arc: more than any path of real ones can cost.
const PROHIBITIVE: Cost = 1 << 120;

pub(crate) struct Optimum {
    pub(crate) flows: Vec<u64>,
    /// The proof: below an arc's flow no slope exceeds the tail's potential less the head's,
    /// and above it none falls short of that.
    pub(crate) potentials: Vec<Cost>,
    /// How many of the arcs are in the last tree. Each has a slope that meets the potentials.
    pub(crate) tree_arcs: usize,
}

/// `supplies` holds the flow that starts at each node, negative where some ends. There must be a
/// way to carry it. `arcs` gets artificial arcs for the time being.
pub(crate) fn minimise(arcs: &mut Arcs, supplies: Vec<i128>) -> Optimum {
    let (real_arcs, real_corners) = (arcs.list.len(), arcs.corners.len());
    let ends = arcs.list.iter().enumerate();
    let ends = ends.flat_map(|(id, arc)| [(arc.tail, id), (arc.head, id)]);
    let incident = Groups::new(arcs.nodes + 1, ends);

    let mut basis = start::first_basis(arcs, &incident, supplies);
    pricing::pivot_until_cheapest(&mut basis, &incident);
    let optimum = basis.finish(real_arcs);
    arcs.list.truncate(real_arcs);
    arcs.corners.truncate(real_corners);
    optimum
}
