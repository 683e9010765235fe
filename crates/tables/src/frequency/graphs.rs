//! The graphs of the experiment. LLVM later says which of them are irreducible.

use anyhow::Result;
use binary::{Binary, Cfg};
use flowgraph::Graph;
use pipeline::record::callgrind;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::built::Built;

#[derive(Clone, Hash, Serialize, Deserialize)]
pub(crate) struct Weighted {
    pub blocks: usize,
    /// Source, target and weight.
    pub edges: Vec<(usize, usize, u32)>,
}

impl Weighted {
    pub(super) fn graph(&self) -> Result<Graph> {
        Ok(Graph::new(
            self.blocks,
            self.edges.iter().map(|&(from, to, _)| (from, to)),
        )?)
    }

    pub(crate) fn of(cfg: &Cfg, weights: impl FnOnce(&Graph) -> Vec<f64>) -> Result<Self> {
        let graph = Graph::new(cfg.blocks.len(), cfg.edges.iter().copied())?;
        let probabilities = bfi::probabilities(&graph, &weights(&graph))?;
        let weight = |probability: f64| (probability * f64::from(1u32 << 31)).ceil() as u32;
        let edges = cfg.edges.iter().zip(probabilities);
        Ok(Self {
            blocks: graph.blocks(),
            edges: edges
                .map(|(&(from, to), share)| (from, to, weight(share)))
                .collect(),
        })
    }
}

/// The functions that the training workloads ran, weighted by callgrind's jump counts.
pub(super) fn counted(built: &Built) -> Result<Vec<Weighted>> {
    let binary = Binary::open(&built.binary)?;
    let executions = callgrind::count_executions(&built.program.train, &binary)?;
    let control_flow = binary.control_flow();
    let ran = executions.functions(&binary).into_iter();
    ran.filter(|&id| control_flow.owner(id) == id)
        .map(|id| {
            let cfg = control_flow.of(id);
            let counts = executions.of_edges(&cfg);
            Weighted::of(&cfg, |_| counts.iter().map(|&count| count as f64).collect())
        })
        .collect()
}

/// Every function, weighted by its shape.
pub(super) fn guessed(built: &Built) -> Result<Vec<Weighted>> {
    let binary = Binary::open(&built.binary)?;
    let control_flow = binary.control_flow();
    (binary.ids().filter(|&id| control_flow.owner(id) == id))
        .map(|id| {
            let cfg = control_flow.of(id);
            let cold: Vec<bool> = cfg.blocks.iter().map(|block| block.is_dead_end).collect();
            Weighted::of(&cfg, |graph| bfi::static_weights(graph, &cold))
        })
        .collect()
}

/// Graphs of 6 to 30 blocks. Each block falls through, and half also jump anywhere. Weights are
/// powers of two up to `2^bits`.
pub(super) fn random(count: usize, bits: u32, seed: u64) -> Vec<Weighted> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let graph = |_| {
        let blocks = random.random_range(6..=30);
        let mut edges = Vec::new();
        for from in 0..blocks - 1 {
            edges.push((from, from + 1, 1 << random.random_range(0..=bits)));
            if random.random() {
                edges.push((
                    from,
                    random.random_range(1..blocks),
                    1 << random.random_range(0..=bits),
                ));
            }
        }
        Weighted { blocks, edges }
    };
    (0..count).map(graph).collect()
}

/// Two loops, entered alike, that pass control to each other. One makes `trips` trips at a time
/// and the other about five times as many.
pub(super) fn twin_loops(trips: u32) -> Weighted {
    let again = trips - 1;
    let mut edges = vec![(0, 1, 1), (1, 2, 1), (2, 1, again), (2, 3, 1)];
    edges.extend([
        (0, 3, 1),
        (3, 4, 1),
        (4, 3, 10 * again),
        (4, 1, 1),
        (4, 5, 1),
    ]);
    Weighted { blocks: 6, edges }
}

/// A lexer of sorts: each state may go on to the next, or to one of the ten on either side.
pub(super) fn state_machine(blocks: usize, seed: u64) -> Weighted {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let state = |from: usize| {
        let other = random.random_range(from.saturating_sub(10)..blocks.min(from + 11));
        [from + 1, other].map(|to| (from, to, random.random_range(1..=16)))
    };
    Weighted {
        blocks,
        edges: (0..blocks - 1).flat_map(state).collect(),
    }
}
