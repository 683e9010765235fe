//! Seeded inputs and the LLVM oracle, shared by the tests and the benchmark.

// Each user needs only some of it.
#![allow(dead_code)]

pub(crate) mod inputs;
pub(crate) mod oracle;

use proptest::test_runner::{Config, RngSeed};

/// Property tests that try the same cases on every run.
pub(crate) fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
