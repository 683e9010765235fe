//! Seeded graphs and LLVM's answers for them, shared by the tests and the benchmark.

// Each test file uses a different part.
#![allow(dead_code)]

pub(crate) mod functions;
pub(crate) mod graphs;
pub(crate) mod lld;
pub(crate) mod oracle;

use std::process::Command;

pub(crate) fn indices(order: &[c3::FuncId]) -> Vec<usize> {
    order.iter().map(|id| id.index()).collect()
}

/// The standard output of a tool that must exist and succeed.
fn run(command: &mut Command) -> String {
    let tool = command.get_program().display().to_string();
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("cannot run {tool}: {error}; scripts/setup installs it"));
    assert!(
        output.status.success(),
        "{tool} failed ({}); scripts/setup installs what it needs:\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}
