//! Runs `llvm::BalancedPartitioning` through `scripts/oracles/bp.cpp`.

#[path = "../../../../scripts/oracles/ask.rs"]
mod ask;

use std::fmt::Write;
use std::time::Duration;

use bp::Graph;

pub(crate) struct Answer {
    pub(crate) order: Vec<u32>,
    /// The time of `run` alone, without reading and printing.
    pub(crate) time: Duration,
}

/// LLVM's order for `graph`. LLVM has no weights.
pub(crate) fn llvm_order(graph: &Graph) -> Answer {
    let mut input = format!("{}\n", graph.len());
    for labels in graph.items() {
        writeln!(input, "{}", labels.len()).unwrap();
        labels
            .iter()
            .for_each(|label| writeln!(input, "{label}").unwrap());
    }
    let output = ask::ask("bp", &input);
    let mut lines = output.lines();
    let time = Duration::from_nanos(lines.next().unwrap().parse().unwrap());
    Answer {
        order: lines.map(|line| line.parse().unwrap()).collect(),
        time,
    }
}
