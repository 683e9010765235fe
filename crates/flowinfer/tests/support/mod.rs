//! Seeded graphs and LLVM's answers for them, shared by the tests and the benchmark.

// Each test file uses a different part.
#![allow(dead_code)]

pub(crate) mod compiled;
pub(crate) mod graphs;
pub(crate) mod noise;
pub(crate) mod oracle;

use std::process::Command;

use flowinfer::{Config, Costs};

pub(crate) const BOTH_COSTS: [Costs; 2] = [Costs::Relative, Costs::Llvm];

pub(crate) fn steps(even: bool, join: bool, rebalance: bool) -> Config {
    let mut config = Config::llvm();
    config.even_distribution = even;
    config.join_components = join;
    config.rebalance_unknown = rebalance;
    config
}

/// The standard output of a tool that must exist and succeed.
fn run(command: &mut Command) -> String {
    let tool = command.get_program().display().to_string();
    let output = (command.output())
        .unwrap_or_else(|error| panic!("cannot run {tool}: {error}; scripts/setup installs it"));
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success(),
        "{tool} failed; scripts/setup installs what it needs:\n{messages}"
    );
    String::from_utf8(output.stdout).unwrap()
}
