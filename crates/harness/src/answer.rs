//! Phrases that the answers of `eval` and `optimize` share.

use std::collections::BTreeSet;

use pipeline::Baseline;
use profile::Run;
use programs::Program;

pub(crate) const MOST_LINES: usize = 10;

/// The kernel reads this much code in a few faults, whatever its order.
const LITTLE_CODE_BYTES: usize = 2 << 20;
const MOST_OF_THE_CODE: f64 = 0.6;

pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// What the figures were taken on.
pub(crate) fn scope(program: &Program) -> String {
    match program.test.len() {
        0 => format!(
            "on {} (--test scores unseen ones)",
            count(program.train.len(), "training run")
        ),
        tests => format!("on {}", count(tests, "test run")),
    }
}

/// The likeliest reason, should the measurement show no gain.
pub(crate) fn why_no_gain(baseline: &Baseline, runs: &[Run], is_stuck: bool) -> String {
    let binary = &baseline.main().binary;
    let executed = BTreeSet::from_iter(runs.iter().flat_map(|run| &run.trace));
    let executed: u64 = executed
        .into_iter()
        .map(|&id| binary.function(id).size)
        .sum();
    let (bytes, share) = (
        binary.text().len(),
        executed as f64 / binary.text().len() as f64,
    );
    if is_stuck && bytes >= LITTLE_CODE_BYTES {
        "too little of the code can move".into()
    } else if bytes < LITTLE_CODE_BYTES {
        format!(
            "{} KiB of code are read in a few faults in any order",
            bytes.div_ceil(1024)
        )
    } else if share > MOST_OF_THE_CODE {
        format!(
            "the runs use {:.0}% of the code, so there is little to set aside",
            share * 100.0
        )
    } else {
        "no gain stands out from the noise; more --runs would show a smaller one".into()
    }
}
