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

pub(crate) use arcs::{Arc, Arcs, Corner, Cost};
pub(crate) use pricing::scatter;

use crate::groups::Groups;

/// The slope of an artificial arc: more than any path of real ones can cost.
const PROHIBITIVE: Cost = 1 << 120;

pub(crate) struct Optimum {
    pub(crate) flows: Vec<u64>,
    /// The proof: below an arc's flow no slope exceeds the tail's potential less the head's,
    /// and above it none falls short of that.
    pub(crate) potentials: Vec<Cost>,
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

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use crate::network::Network;
    use crate::shape::Shape;
    use crate::{Costs, Graph, Problem, check_optimality};

    /// Through the public functions, small graphs never get this far.
    #[test]
    fn any_small_graph_gets_a_cheapest_flow() {
        for seed in 0..4000 {
            let rng = &mut rand_chacha::ChaCha8Rng::seed_from_u64(seed);
            let blocks = rng.random_range(1..30);
            let edges: Vec<_> = (0..rng.random_range(0..3 * blocks))
                .map(|_| (rng.random_range(0..blocks), rng.random_range(0..blocks)))
                .collect();
            let graph = Graph::new(blocks, edges).unwrap();
            let unit = [1, 1000, u64::MAX / 5][seed as usize % 3];
            let samples: Vec<_> = (0..blocks)
                .map(|_| rng.random_bool(0.8).then(|| unit * rng.random_range(0..=5)))
                .collect();
            let costs = [Costs::Llvm, Costs::Relative][seed as usize % 2];
            let mut problem = Problem::from_samples(&graph, &samples, costs).unwrap();
            problem.set_least_entry(rng.random_range(0..3));

            let mut network = Network::new(&problem, &Shape::of(&graph));
            let supplies = vec![0; network.arcs.nodes];
            let flows = super::minimise(&mut network.arcs, supplies).flows;
            assert_eq!(
                check_optimality(&problem, &network.counts(&flows)),
                Ok(()),
                "{problem:?}"
            );
        }
    }
}
