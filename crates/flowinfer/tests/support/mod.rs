//! Seeded graphs and LLVM's answers for them, shared by the tests and the benchmark.

// Each test file uses a different part.
#![allow(dead_code)]

pub(crate) mod graphs;

use flowinfer::{Config, Costs};

pub(crate) const BOTH_COSTS: [Costs; 2] = [Costs::Relative, Costs::Llvm];

pub(crate) fn steps(even: bool, join: bool, rebalance: bool) -> Config {
    let mut config = Config::llvm();
    config.even_distribution = even;
    config.join_components = join;
    config.rebalance_unknown = rebalance;
    config
}
