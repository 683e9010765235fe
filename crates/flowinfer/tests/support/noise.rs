//! True counts, and what sampling makes of them.

use flowinfer::{Flow, Graph};
use rand::Rng;

/// The counts of `calls` random walks with skewed branches. Every block must reach an exit.
pub(crate) fn runs(graph: &Graph, calls: usize, rng: &mut impl Rng) -> Flow {
    let weights: Vec<u32> = (0..graph.edges())
        .map(|_| 1 << rng.random_range(0..4))
        .collect();
    let mut flow = Flow {
        blocks: vec![0; graph.blocks()],
        edges: vec![0; graph.edges()],
    };
    for _ in 0..calls {
        let mut block = 0;
        flow.blocks[0] += 1;
        while !graph.is_exit(block) {
            let mut pick = rng.random_range(0..graph.out_edges(block).map(|e| weights[e]).sum());
            let is_picked = |&edge: &usize| {
                pick.checked_sub(weights[edge])
                    .map(|rest| pick = rest)
                    .is_none()
            };
            let edge = graph.out_edges(block).find(is_picked).unwrap();
            block = graph.target(edge);
            flow.edges[edge] += 1;
            flow.blocks[block] += 1;
        }
    }
    flow
}

/// A Poisson count whose mean is itself off by a factor between e^-spread and e^spread.
pub(crate) fn sample(mean: f64, spread: f64, rng: &mut impl Rng) -> u64 {
    let mut time_left = mean * rng.random_range(-spread..=spread).exp();
    let arrives = |_: &u64| {
        time_left += rng.random::<f64>().ln();
        time_left > 0.0
    };
    (0..).take_while(arrives).count() as u64
}
