//! Seeded graphs of many shapes, with samples.

use flowinfer::{Costs, Graph, Problem};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub(crate) fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

#[derive(Clone, Debug)]
pub(crate) struct Sampled {
    pub(crate) graph: Graph,
    pub(crate) samples: Vec<Option<u64>>,
    pub(crate) unlikely: Vec<usize>,
}

impl Sampled {
    pub(crate) fn problem(&self, costs: Costs) -> Problem<'_> {
        let mut problem = Problem::from_samples(&self.graph, &self.samples, costs).unwrap();
        for &edge in &self.unlikely {
            problem.set_unlikely(edge).unwrap();
        }
        problem
    }

    /// Samples that have nothing to do with each other: the hardest case.
    pub(crate) fn at_random(graph: Graph, most: u64, rng: &mut impl Rng) -> Self {
        let mut sample = || match rng.random_range(0..10) {
            0..2 => None,
            2 => Some(0),
            _ => Some(rng.random_range(1..=most)),
        };
        let samples = (0..graph.blocks()).map(|_| sample()).collect();
        Self {
            graph,
            samples,
            unlikely: Vec::new(),
        }
    }
}

/// All of these keep LLVM's rules.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Family {
    Chain,
    /// A chain in which every block may repeat.
    SelfLoops,
    Diamonds,
    /// Two chains, where each block may go on in either.
    Ladder,
    Switch,
    /// A switch in a loop, whose cases may fall through.
    Interpreter,
    LoopNest,
    IfNest,
    Grid,
    /// Jumps of a few blocks, mostly forwards.
    Local,
    /// Jumps to anywhere.
    Random,
}

impl Family {
    pub(crate) const ALL: [Self; 11] = [
        Self::Chain,
        Self::SelfLoops,
        Self::Diamonds,
        Self::Ladder,
        Self::Switch,
        Self::Interpreter,
        Self::LoopNest,
        Self::IfNest,
        Self::Grid,
        Self::Local,
        Self::Random,
    ];

    /// `blocks` is at least 4.
    pub(crate) fn graph(self, blocks: usize, rng: &mut impl Rng) -> Graph {
        let exit = blocks - 1;
        let side = blocks.isqrt();
        let mut edges = Vec::new();
        for block in 0..exit {
            let next = block + 1;
            let mut targets = match self {
                Self::SelfLoops => vec![next, block],
                Self::Diamonds if block % 3 == 0 => vec![next, block + 2],
                Self::Diamonds if block % 3 == 1 => vec![block + 2],
                Self::Ladder => vec![next + block % 2, next + block % 2 + 1],
                Self::Switch if block == 0 => (1..exit).collect(),
                Self::Switch => vec![exit],
                Self::Interpreter if block == 1 => (2..=exit).collect(),
                Self::Interpreter if block > 1 && rng.random_bool(0.3) => vec![1, next],
                Self::Interpreter => vec![1],
                Self::LoopNest if block > blocks / 2 => vec![next, exit - block],
                Self::IfNest if block < blocks / 2 => vec![next, exit - block],
                Self::Grid => vec![next, block + side],
                Self::Local if rng.random_bool(0.6) => {
                    vec![next, (block + rng.random_range(0..16)).saturating_sub(4)]
                }
                Self::Random if rng.random_bool(0.6) => vec![next, rng.random_range(1..blocks)],
                _ => vec![next],
            };
            targets.iter_mut().for_each(|to| *to = (*to).clamp(1, exit));
            targets.dedup();
            edges.extend(targets.into_iter().map(|to| (block, to)));
        }
        Graph::new(blocks, edges).unwrap()
    }

    pub(crate) fn sampled(self, blocks: usize, seed: u64) -> Sampled {
        let mut rng = rng(seed);
        Sampled::at_random(self.graph(blocks, &mut rng), 1000, &mut rng)
    }
}

/// With parallel edges, dead blocks, endless loops, many exits and jumps to the entry.
pub(crate) fn lawless(most_blocks: usize, rng: &mut impl Rng) -> Graph {
    let blocks = rng.random_range(1..=most_blocks);
    let edges: Vec<_> = (0..rng.random_range(0..=3 * blocks))
        .map(|_| (rng.random_range(0..blocks), rng.random_range(0..blocks)))
        .collect();
    Graph::new(blocks, edges).unwrap()
}
