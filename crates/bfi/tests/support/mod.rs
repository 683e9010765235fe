//! Seeded graphs and LLVM's answers for them, shared by the tests and the benchmark.

// Each test file uses a different part.
#![allow(dead_code)]

#[path = "../../../../scripts/oracles/ask.rs"]
pub(crate) mod ask;
pub(crate) mod graphs;

use std::fmt::Write;
use std::time::Duration;

use flowgraph::Graph;

pub(crate) struct Case {
    pub(crate) graph: Graph,
    pub(crate) weights: Vec<f64>,
}

impl Case {
    /// Has as many blocks as the edges name.
    pub(crate) fn new(edges: &[(usize, usize, f64)]) -> Self {
        let last = edges
            .iter()
            .map(|&(from, to, _)| from.max(to))
            .max()
            .unwrap_or(0);
        Self {
            graph: Graph::new(last + 1, edges.iter().map(|&(from, to, _)| (from, to))).unwrap(),
            weights: edges.iter().map(|edge| edge.2).collect(),
        }
    }

    pub(crate) fn direct(&self) -> Vec<f64> {
        bfi::frequencies(&self.graph, &self.weights).unwrap()
    }

    pub(crate) fn iterate(&self) -> bfi::Iterated {
        bfi::iterate(&self.graph, &self.weights, &bfi::Budget::default()).unwrap()
    }

    pub(crate) fn exact(&self) -> Vec<f64> {
        bfi::exact_frequencies(&self.graph, &self.weights).unwrap()
    }

    pub(crate) fn check(&self, frequencies: &[f64]) -> Result<(), bfi::CheckError> {
        bfi::check(&self.graph, &self.weights, frequencies, 1e-10)
    }

    /// How long LLVM's usual method takes, and how long it takes with iterative inference.
    pub(crate) fn llvm_times(&self) -> [Duration; 2] {
        let graph = &self.graph;
        let mut input = format!("{} {}\n", graph.blocks(), graph.edges());
        for (edge, weight) in self.weights.iter().enumerate() {
            writeln!(
                input,
                "{} {} {weight}",
                graph.source(edge),
                graph.target(edge)
            )
            .unwrap();
        }
        let output = ask::ask("bfi", &input);
        let lines: Vec<&str> = output.lines().collect();
        assert_eq!(lines[0], "1", "LLVM iterates only on irreducible graphs");
        [2, 3].map(|line| {
            Duration::from_nanos(lines[line].split_once(' ').unwrap().0.parse().unwrap())
        })
    }
}

/// The greatest relative error of any block.
pub(crate) fn error(values: &[f64], truth: &[f64]) -> f64 {
    assert_eq!(values.len(), truth.len());
    assert!(values.iter().all(|value| value.is_finite()));
    let error = |(value, truth): (&f64, &f64)| (value - truth).abs() / truth.max(f64::MIN_POSITIVE);
    values.iter().zip(truth).map(error).fold(0.0, f64::max)
}
