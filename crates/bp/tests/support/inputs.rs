//! Seeded graphs, traces and contents.

use std::collections::BTreeMap;

use bp::{Graph, Trace};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Makes a graph from a number of items and a seed.
pub(crate) type Family = fn(usize, u64) -> Graph;

pub(crate) const FAMILIES: [(&str, Family); 4] = [
    ("random", random_graph),
    ("clustered", clustered_graph),
    ("trace", trace_graph),
    ("content", content_graph),
];

pub(crate) fn graph_of(lists: impl IntoIterator<Item = impl IntoIterator<Item = u32>>) -> Graph {
    let mut graph = Graph::new();
    for list in lists {
        graph.add_item(list).unwrap();
    }
    graph
}

/// No structure: each item draws up to 16 of as many utilities as there are items.
pub(crate) fn random_graph(items: usize, seed: u64) -> Graph {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    graph_of((0..items).map(|_| {
        Vec::from_iter((0..rng.random_range(1..=16)).map(|_| rng.random_range(0..items as u32)))
    }))
}

/// Hidden groups of about 50 items, in regions of 16 groups, with some noise.
pub(crate) fn clustered_graph(items: usize, seed: u64) -> Graph {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let groups = items.div_ceil(50) as u32;
    graph_of((0..items).map(|_| {
        let group = rng.random_range(0..groups);
        Vec::from_iter((0..12).map(|_| match rng.random_range(0..10) {
            0 => rng.random_range(0..groups * 32),
            1..=2 => group / 16 * 512 + rng.random_range(0..512),
            _ => group * 32 + rng.random_range(0..32),
        }))
    }))
}

/// The [`prefix_graph`] of eight traces.
pub(crate) fn trace_graph(items: usize, seed: u64) -> Graph {
    prefix_graph(&modular_traces(items, 8, seed)).1
}

/// The traced items by earliest position, and their graph, whose utilities are the first
/// 1, 2, 4, ... entries of each trace.
pub(crate) fn prefix_graph(traces: &[Trace]) -> (Vec<u32>, Graph) {
    let level = |position: usize| usize::BITS - position.leading_zeros();
    let mut found = BTreeMap::new();
    for (number, trace) in (0..).zip(traces) {
        for (position, &item) in trace.items.iter().enumerate() {
            let (earliest, labels) = found.entry(item).or_insert((position, Vec::new()));
            *earliest = position.min(*earliest);
            labels
                .extend((level(position)..=level(trace.items.len() - 1)).map(|l| number * 64 + l));
        }
    }
    let mut found = Vec::from_iter(found);
    found.sort_by_key(|(_, (earliest, _))| *earliest);
    let items = found.iter().map(|(item, _)| *item).collect();
    (
        items,
        graph_of(found.into_iter().map(|(_, (_, labels))| labels)),
    )
}

/// The [`gram_graph`] of short, similar contents.
pub(crate) fn content_graph(items: usize, seed: u64) -> Graph {
    gram_graph(&similar_contents(items, 4, seed))
}

/// The utilities are the 4-byte windows.
pub(crate) fn gram_graph(contents: &[Vec<u8>]) -> Graph {
    graph_of(
        contents
            .iter()
            .map(|bytes| bytes.array_windows().map(|&w| u32::from_le_bytes(w))),
    )
}

/// Runs of a program of 30 modules. The first three always run; each other one runs in half of
/// the traces, at about its usual time. A module skips a few of its items.
pub(crate) fn modular_traces(items: usize, traces: usize, seed: u64) -> Vec<Trace> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut ids = Vec::from_iter(0..items as u32);
    ids.shuffle(&mut rng);
    let modules = Vec::from_iter(ids.chunks(items.div_ceil(30)));
    let mut run = || {
        let mut chosen = Vec::from_iter((0..modules.len()).filter(|&m| m < 3 || rng.random()));
        chosen.sort_by_cached_key(|&m| if m < 3 { m } else { m + rng.random_range(0..8) });
        let entered = chosen.iter().flat_map(|&module| modules[module]).copied();
        Trace {
            weight: 1.0,
            items: entered.filter(|_| rng.random_bool(0.95)).collect(),
        }
    };
    (0..traces).map(|_| run()).collect()
}

/// Shuffled families of about 20 items. A family's members are edited copies of one text, which
/// averages `phrases` phrases of 8 bytes from a common stock.
pub(crate) fn similar_contents(items: usize, phrases: usize, seed: u64) -> Vec<Vec<u8>> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let stock: Vec<[u8; 8]> = (0..items.max(64) * phrases / 16)
        .map(|_| rng.random())
        .collect();
    let mut text = || -> Vec<[u8; 8]> {
        let length = rng.random_range(phrases / 2..=phrases * 3 / 2);
        (0..length)
            .map(|_| *stock.choose(&mut rng).unwrap())
            .collect()
    };
    let families = Vec::from_iter((0..items.div_ceil(20)).map(|_| text()));
    let mut member = || {
        let mut text = families.choose(&mut rng).unwrap().clone();
        for phrase in &mut text {
            if rng.random_bool(0.2) {
                *phrase = *stock.choose(&mut rng).unwrap();
            }
        }
        text.into_flattened()
    };
    (0..items).map(|_| member()).collect()
}
