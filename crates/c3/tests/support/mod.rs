//! Seeded graphs and LLVM's answers for them, shared by the tests and the benchmark.

// Each test file uses a different part.
#![allow(dead_code)]

#[path = "../../../../scripts/oracles/ask.rs"]
mod ask;
pub(crate) mod functions;
pub(crate) mod graphs;
pub(crate) mod lld;
pub(crate) mod oracle;

pub(crate) fn indices(order: &[c3::FuncId]) -> Vec<usize> {
    order.iter().map(|id| id.index()).collect()
}
