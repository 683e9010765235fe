//! The graph and its components, against their definitions.

use flowgraph::{Error, Graph};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn any_edges() -> impl Strategy<Value = (usize, Vec<(usize, usize)>)> {
    (1..12usize).prop_flat_map(|n| (Just(n), prop::collection::vec((0..n, 0..n), 0..2 * n)))
}

/// Warshall's transitive closure.
fn reaches(blocks: usize, edges: &[(usize, usize)]) -> Vec<Vec<bool>> {
    let row = |a| {
        (0..blocks)
            .map(|b| a == b || edges.contains(&(a, b)))
            .collect()
    };
    let mut reaches: Vec<Vec<bool>> = (0..blocks).map(row).collect();
    for via in 0..blocks {
        for (a, b) in (0..blocks * blocks).map(|pair| (pair / blocks, pair % blocks)) {
            reaches[a][b] |= reaches[a][via] && reaches[via][b];
        }
    }
    reaches
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn rows_list_edges_in_input_order((blocks, edges) in any_edges()) {
        let graph = Graph::new(blocks, edges.clone())?;
        for block in 0..blocks {
            prop_assert!(graph.out_edges(block).eq((0..edges.len()).filter(|&e| edges[e].0 == block)));
            prop_assert!(graph.in_edges(block).eq((0..edges.len()).filter(|&e| edges[e].1 == block)));
        }
    }

    #[test]
    fn components_are_mutually_reachable_and_topological((blocks, edges) in any_edges()) {
        let components = Graph::new(blocks, edges.clone())?.components();
        let reaches = reaches(blocks, &edges);
        for (component, members) in components.iter().enumerate() {
            let mut sorted = members.to_vec();
            sorted.sort_unstable();
            let first = members[0];
            prop_assert!(sorted.into_iter().eq((0..blocks).filter(|&b| reaches[first][b] && reaches[b][first])));
            prop_assert!(members.iter().all(|&block| components.of(block) == component));
            prop_assert_eq!(reaches[0][first], component >= components.of(0));
        }
        prop_assert_eq!(components.iter().flatten().count(), blocks);
        prop_assert!(edges.iter().all(|&(a, b)| components.of(a) <= components.of(b)));
    }
}

#[test]
fn a_long_cycle_needs_no_stack() {
    let blocks = 500_000;
    let graph = Graph::new(blocks, (0..blocks).map(|b| (b, (b + 1) % blocks))).unwrap();
    assert_eq!(graph.components().iter().len(), 1);
}

#[test]
fn errors_name_the_edge() {
    let error = Graph::new(2, [(0, 1), (1, 7)]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "edge 1 names block 7, but blocks are numbered from 0 to 1"
    );
    assert_eq!(Graph::new(0, []), Err(Error::NoBlocks));
    assert_eq!(Graph::new(usize::MAX, []), Err(Error::TooLarge));
}
