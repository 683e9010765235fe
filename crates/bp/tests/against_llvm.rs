//! Our orders cost no more than those of `llvm::BalancedPartitioning` on the same graphs.

mod support;

use bp::{Config, check};
use support::inputs::{self, Family};
use support::oracle::llvm_order;

fn no_worse_than_llvm(family: Family) {
    for (items, seeds) in [(100, 3), (1000, 3), (4096, 1), (20_001, 1)] {
        for seed in 0..seeds {
            let graph = family(items, seed);
            let (ours, llvms) = (
                bp::order(&graph, &Config::default()),
                llvm_order(&graph).order,
            );
            let costs = [check::log_gap_cost, check::bisection_cost];
            for (name, cost) in ["log-gap", "bisection"].into_iter().zip(costs) {
                let (ours, llvms) = (cost(&graph, &ours).unwrap(), cost(&graph, &llvms).unwrap());
                assert!(
                    ours <= llvms,
                    "{items} items, seed {seed}: {name} cost {ours} > {llvms}"
                );
            }
        }
    }
}

#[test]
fn random_graphs() {
    no_worse_than_llvm(inputs::random_graph);
}

#[test]
fn clustered_graphs() {
    no_worse_than_llvm(inputs::clustered_graph);
}

#[test]
fn trace_graphs() {
    no_worse_than_llvm(inputs::trace_graph);
}

#[test]
fn content_graphs() {
    no_worse_than_llvm(inputs::content_graph);
}

/// Beating an oracle that was fed a garbled graph would prove nothing.
#[test]
fn the_oracle_finds_hidden_groups() {
    let graph = inputs::clustered_graph(2000, 0);
    let before = check::log_gap_cost(&graph, &Vec::from_iter(0..2000)).unwrap();
    let after = check::log_gap_cost(&graph, &llvm_order(&graph).order).unwrap();
    assert!(after < 0.7 * before, "{after} against {before}");
}
