//! Pettis-Hansen has no peer in LLVM, so it is held against a naive version.

mod support;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use support::graphs::{Call, Family, Graph};
use support::indices;

/// Recounts all links before each join, and really reverses the chains.
fn naive(graph: &Graph) -> Vec<usize> {
    let mut pairs: Vec<Call> = Vec::new();
    let mut appearance = Vec::new();
    for call in &graph.calls {
        let ends = [call.caller, call.callee];
        match pairs
            .iter_mut()
            .find(|p| ends == [p.caller, p.callee] || ends == [p.callee, p.caller])
        {
            Some(pair) => pair.count += call.count,
            None => pairs.push(*call),
        }
        for function in ends {
            if !appearance.contains(&function) {
                appearance.push(function);
            }
        }
    }
    pairs.retain(|pair| pair.count > 0 && pair.caller != pair.callee);

    let bytes = |functions: &[usize]| functions.iter().map(|&f| graph.sizes[f]).sum::<u64>();
    let sides = |chain: &[usize], function| {
        let at = chain.iter().position(|&f| f == function).unwrap();
        (bytes(&chain[..at]), bytes(&chain[at + 1..]))
    };
    let mut chains: Vec<_> = appearance.iter().map(|&f| vec![f]).collect();
    loop {
        let chain_of = |f| chains.iter().position(|chain| chain.contains(&f)).unwrap();
        let mut links = BTreeMap::new();
        for (index, pair) in pairs.iter().enumerate() {
            let (a, b) = (chain_of(pair.caller), chain_of(pair.callee));
            if a != b {
                let link = links
                    .entry((a.min(b), a.max(b)))
                    .or_insert((0, (0, Reverse(0))));
                *link = (
                    link.0 + pair.count,
                    link.1.max((pair.count, Reverse(index))),
                );
            }
        }
        let Some((_, (_, Reverse(index)))) = links.into_values().max() else {
            break;
        };
        let Call { caller, callee, .. } = pairs[index];
        let (front, back) = (chain_of(caller), chain_of(callee));
        let (before, after) = sides(&chains[front], caller);
        if before < after {
            chains[front].reverse();
        }
        let (before, after) = sides(&chains[back], callee);
        if after < before {
            chains[back].reverse();
        }
        chains[front] = [&chains[front][..], &chains[back]].concat();
        chains.remove(back);
    }

    let density = |chain: &[usize]| {
        let inside = pairs.iter().filter(|pair| chain.contains(&pair.caller));
        inside.map(|pair| pair.count).sum::<u64>() as f64 / bytes(chain).max(1) as f64
    };
    chains.sort_by_key(|chain| appearance.iter().position(|f| chain.contains(f)));
    chains.sort_by(|a, b| density(b).total_cmp(&density(a)));
    chains.concat()
}

#[test]
fn chains_turn_to_bring_their_heaviest_pair_together() {
    let graph = Graph::new(&[10; 4], &[(0, 1, 9), (2, 3, 8), (0, 2, 3), (1, 3, 1)]);
    assert_eq!(indices(&c3::pettis_hansen(&graph.build())), [1, 0, 2, 3]);
}

#[test]
fn agrees_with_the_naive_version() {
    for family in Family::ALL {
        for seed in 0..40 {
            let mut graph = family.graph(5 + seed as usize, seed);
            if seed % 2 == 0 {
                // Thin graphs fall into parts.
                graph.calls.truncate(graph.sizes.len() / 2);
            }
            let ours = indices(&c3::pettis_hansen(&graph.build()));
            assert_eq!(ours, naive(&graph), "{family:?} {seed}");
        }
    }
}
