//! Families of graphs.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Case;

/// Two loops that pass control to each other once in `k` trips. Block 1 runs 1.5 (k + 1) times.
pub(crate) fn twin_loops(k: f64) -> Case {
    let first = [(0, 1, 1.0), (1, 2, 1.0), (2, 1, k), (2, 3, 1.0)];
    let second = [
        (0, 3, 1.0),
        (3, 4, 1.0),
        (4, 3, 10.0 * k),
        (4, 1, 1.0),
        (4, 5, 1.0),
    ];
    Case::new(&[&first[..], &second].concat())
}

/// The machine code of `luaV_execute` in the `lua` data set, with callgrind's jump counts
/// plus `smoothing`. Each line of the file is an edge: source, target, count.
pub(crate) fn lua_interpreter(smoothing: f64) -> Case {
    let edge = |line: &str| {
        let words: Vec<usize> = line
            .split_whitespace()
            .map(|word| word.parse().unwrap())
            .collect();
        (words[0], words[1], words[2] as f64 + smoothing)
    };
    Case::new(
        &include_str!("lua_interpreter.txt")
            .lines()
            .map(edge)
            .collect::<Vec<_>>(),
    )
}

/// Each block falls through, and most also jump up to `span` blocks either way, though never to
/// the entry. Weights are whole numbers of up to `bits` bits.
pub(crate) fn tangle(blocks: usize, span: usize, bits: f64, seed: u64) -> Case {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut edges = Vec::new();
    for from in 0..blocks - 1 {
        let near = from.saturating_sub(span).max(1)..blocks.min(from + 2 * span);
        let jump = random.random_bool(0.7).then(|| random.random_range(near));
        for to in jump.into_iter().chain([from + 1]) {
            edges.push((from, to, random.random_range(0.0..bits).exp2().floor()));
        }
    }
    Case::new(&edges)
}

/// Loops inside each other, each making `trips` trips. Block `d` runs `trips^d` times up to
/// `depth`, and the last block once.
pub(crate) fn nest(depth: usize, trips: f64) -> Case {
    let mut edges: Vec<_> = (0..=2 * depth)
        .map(|block| (block, block + 1, 1.0))
        .collect();
    edges.extend((1..=depth).map(|head| (2 * depth + 1 - head, head, trips - 1.0)));
    Case::new(&edges)
}

/// A graph with its solution. Closed walks through it are laid over each other, so weights are
/// flows, and a block's frequency is the sum of the weights out of it.
pub(crate) struct Flow {
    edges: Vec<(usize, usize, f64)>,
    random: ChaCha8Rng,
}

impl Flow {
    /// One call, which passes through `blocks` blocks in order.
    pub(crate) fn through(blocks: usize) -> Self {
        Self {
            edges: (1..blocks).map(|block| (block - 1, block, 1.0)).collect(),
            random: ChaCha8Rng::seed_from_u64(1),
        }
    }

    pub(crate) fn add_cycle(&mut self, blocks: &[usize], flow: f64) {
        let next = blocks.iter().cycle().skip(1);
        self.edges
            .extend(blocks.iter().zip(next).map(|(&from, &to)| (from, to, flow)));
    }

    /// Links `blocks` at random, so that no small cut parts them.
    pub(crate) fn add_cluster(
        &mut self,
        blocks: std::ops::Range<usize>,
        flows: std::ops::Range<f64>,
    ) {
        for _ in 0..blocks.len() / 2 {
            let cycle = [(); 5].map(|()| self.random.random_range(blocks.clone()));
            let flow = self
                .random
                .random_range(flows.start.ln()..flows.end.ln())
                .exp()
                .floor();
            self.add_cycle(&cycle, flow);
        }
    }

    pub(crate) fn solved(&self) -> (Case, Vec<f64>) {
        let case = Case::new(&self.edges);
        let outflow = |block| {
            case.graph
                .out_edges(block)
                .map(|edge| case.weights[edge])
                .sum::<f64>()
        };
        let truth = (0..case.graph.blocks())
            .map(|block| outflow(block).max(1.0))
            .collect();
        (case, truth)
    }
}
