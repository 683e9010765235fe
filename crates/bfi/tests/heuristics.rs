//! Weights from the shape of a graph.

mod support;

use flowgraph::Graph;
use support::error;
use support::graphs::{nest, tangle};

fn guessed_visits(graph: &Graph, cold: &[bool]) -> Vec<f64> {
    bfi::frequencies(graph, &bfi::static_weights(graph, cold)).unwrap()
}

#[test]
fn each_loop_of_a_nest_makes_eight_trips() {
    let visits = guessed_visits(&nest(50_000, 2.0).graph, &[]);
    assert!(error(&visits[..4], &[1.0, 8.0, 64.0, 512.0]) < 1e-10);
}

#[test]
fn a_loop_tested_at_its_head_makes_eight_trips_too() {
    let graph = Graph::new(6, [(0, 1), (1, 5), (1, 2), (2, 3), (2, 4), (3, 1), (4, 1)]).unwrap();
    assert!(
        error(
            &guessed_visits(&graph, &[]),
            &[1.0, 8.0, 7.0, 3.5, 3.5, 1.0]
        ) < 1e-12
    );
}

#[test]
fn the_way_to_an_abort_is_cold_but_a_loop_that_can_only_abort_is_not() {
    // 1 ⇄ 2 is a server's loop, and 3 → 4 reports an error and aborts.
    let graph = Graph::new(6, [(0, 1), (0, 3), (0, 5), (1, 2), (2, 1), (2, 3), (3, 4)]).unwrap();
    let weights = bfi::static_weights(&graph, &[false, false, false, false, true]);
    let cold = 1.0 / 4096.0;
    assert_eq!(weights, [1.0, cold, 1.0, 1.0, 1.0, cold, cold]);
}

#[test]
fn an_edge_out_of_a_component_leaves_a_loop_exactly_if_the_component_is_one() {
    for seed in 0..200 {
        let graph = tangle(30, 3, 1.0, seed).graph;
        let (weights, parts) = (bfi::static_weights(&graph, &[]), graph.components());
        for (edge, &weight) in weights.iter().enumerate() {
            let from = graph.source(edge);
            if parts.of(from) != parts.of(graph.target(edge)) {
                let is_in_loop = graph
                    .successors(from)
                    .any(|to| parts.of(to) == parts.of(from));
                assert_eq!(weight < 1.0, is_in_loop, "seed {seed}, edge {edge}");
            }
        }
    }
}
