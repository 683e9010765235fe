//! Graphs as plain data, and seeded families that each lean on one rule.

use std::collections::HashMap;

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    pub(crate) caller: usize,
    pub(crate) callee: usize,
    pub(crate) count: u64,
    pub(crate) offset: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    pub(crate) sizes: Vec<u64>,
    pub(crate) calls: Vec<Call>,
}

impl Graph {
    pub(crate) fn new(sizes: &[u64], calls: &[(usize, usize, u64)]) -> Self {
        let calls = calls.iter().map(|&(caller, callee, count)| Call {
            caller,
            callee,
            count,
            offset: None,
        });
        Self {
            sizes: sizes.to_vec(),
            calls: calls.collect(),
        }
    }

    pub(crate) fn build(&self) -> c3::CallGraph {
        let mut graph = c3::CallGraph::new();
        let ids: Vec<_> = self
            .sizes
            .iter()
            .map(|&size| graph.add_function(size))
            .collect();
        for call in &self.calls {
            let (caller, callee) = (ids[call.caller], ids[call.callee]);
            match call.offset {
                Some(offset) => graph.add_call_at(caller, callee, call.count, offset),
                None => graph.add_call(caller, callee, call.count),
            }
        }
        graph
    }

    /// The calls with every offset filled in and repeats summed.
    pub(crate) fn distinct_calls(&self) -> Vec<Call> {
        let mut places = HashMap::new();
        let mut calls: Vec<Call> = Vec::new();
        for call in &self.calls {
            let offset = call.offset.or(Some(self.sizes[call.caller].div_ceil(2)));
            let place = *places
                .entry((call.caller, call.callee, offset))
                .or_insert_with(|| {
                    calls.push(Call {
                        count: 0,
                        offset,
                        ..*call
                    });
                    calls.len() - 1
                });
            calls[place].count += call.count;
        }
        calls
    }

    /// Adds what lld cannot take: call offsets.
    pub(crate) fn with_offsets(mut self, seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        for call in &mut self.calls {
            // Both ends of the caller are included, since its very end gives a distance of 0.
            call.offset = Some(self.sizes[call.caller] * rng.random_range(0..=7) / 7);
        }
        self
    }
}

/// From 1 to 2^bits, each magnitude as likely as the next.
fn skewed(rng: &mut ChaCha8Rng, bits: u32) -> u64 {
    let magnitude = rng.random_range(0..=bits);
    rng.random_range(1..=1 << magnitude)
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Family {
    /// Few sizes and counts; many self-calls, repeats and counts of 0.
    Ties,
    /// Half of the functions have no code.
    Empty,
    /// Clusters meet C3's 1 MiB limit, often exactly.
    Large,
    /// One call path, longer than CDSort's longest chain.
    Path,
    /// One function that all others call.
    ManyCallers,
    /// One function that calls all others.
    ManyCallees,
    /// Like a program: mostly local calls, popular helpers, and counts of all magnitudes.
    Program,
}

impl Family {
    pub(crate) const ALL: [Self; 7] = [
        Self::Ties,
        Self::Empty,
        Self::Large,
        Self::Path,
        Self::ManyCallers,
        Self::ManyCallees,
        Self::Program,
    ];

    /// A graph small enough for a quick test. Its size varies with the seed.
    pub(crate) fn small(self, seed: u64) -> Graph {
        let least = match self {
            Self::Large => 4,
            Self::Ties | Self::Empty => 12,
            _ => 140,
        };
        self.graph(least * (1 + seed as usize % 5), seed)
    }

    /// About 2.75 calls a function, as in a compiler, but for the path.
    pub(crate) fn graph(self, functions: usize, seed: u64) -> Graph {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        // Every third graph is regular, so that nearly every choice is a tie.
        let regular = seed % 3 == 2;
        let sizes: Vec<_> = (0..functions)
            .map(|_| match self {
                Self::Ties => *[16, 16, 32, 33].choose(rng).unwrap(),
                Self::Empty => *[0, 0, 1, 40].choose(rng).unwrap(),
                Self::Large => *[1, 1 << 18, 1 << 18, 1 << 19].choose(rng).unwrap(),
                _ if regular => 64,
                _ => 8 + 4 * skewed(rng, 10),
            })
            .collect();

        let mut ends: Vec<_> = match self {
            Self::Path => (1..functions).map(|f| (f - 1, f)).collect(),
            Self::ManyCallers => (1..functions).map(|f| (f, 0)).collect(),
            Self::ManyCallees => (1..functions).map(|f| (0, f)).collect(),
            _ => Vec::new(),
        };
        while !matches!(self, Self::Path) && ends.len() < functions * 11 / 4 {
            let caller = rng.random_range(0..functions);
            let callee = match self {
                Self::Program if rng.random_bool(0.4) => skewed(rng, functions.ilog2()) as usize,
                Self::Program => caller + skewed(rng, 8) as usize,
                _ => rng.random_range(0..functions),
            };
            ends.push((caller, callee % functions));
        }
        ends.shuffle(rng);

        let mut count = || match self {
            Self::Ties | Self::Empty => *[0, 1, 1, 2, 9, 10].choose(rng).unwrap(),
            _ if regular => 100,
            _ => skewed(rng, 24),
        };
        let calls: Vec<_> = ends
            .into_iter()
            .map(|(caller, callee)| (caller, callee, count()))
            .collect();
        Graph::new(&sizes, &calls)
    }
}
