//! Phrases that the answers of `eval` and `optimize` share.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::iter::zip;

use anyhow::Result;
use binary::Binary;
use host::text::listed;
use pipeline::advice::Advice;
use pipeline::{Baseline, Layout};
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

/// Of the functions that any of the runs entered.
pub(crate) fn executed_bytes<'a>(binary: &Binary, runs: impl IntoIterator<Item = &'a Run>) -> u64 {
    let executed = BTreeSet::from_iter(runs.into_iter().flat_map(|run| &run.trace));
    executed
        .into_iter()
        .map(|&id| binary.function(id).size)
        .sum()
}

/// What to say of executed code that cannot move. Of several images, the one that ran most comes first.
pub(crate) fn stuck_code(baseline: &Baseline, runs: &[Vec<Run>]) -> Result<Option<String>> {
    let mut findings = Vec::new();
    for (name, (image, runs)) in zip(baseline.input.image_names(), zip(&baseline.images, runs)) {
        let finding = Advice::new(image)?.stuck_code(runs);
        findings
            .extend(finding.map(|text| (Reverse(executed_bytes(&image.binary, runs)), name, text)));
    }
    findings.sort();
    let others = Vec::from_iter(findings.iter().skip(1).map(|(_, name, _)| name.clone()));
    Ok(findings.first().map(|(_, name, text)| match others[..] {
        _ if baseline.images.len() == 1 => text.clone(),
        [] => format!("In {name}: {text}"),
        _ => format!(
            "In {name}: {text} Some code cannot move in {} either.",
            listed(&others)
        ),
    }))
}

/// What to say of each image that a layout has left as it was.
pub(crate) fn left_images(layout: &Layout) -> Vec<String> {
    let (names, mut by_reason) = (layout.image_names(), BTreeMap::<_, Vec<_>>::new());
    for (&image, why) in &layout.left {
        by_reason.entry(why).or_default().push(names[image].clone());
    }
    let sentence =
        |(why, names): (_, Vec<_>)| format!("Left as built: {} ({why}).", listed(&names));
    by_reason.into_iter().map(sentence).collect()
}

/// The likeliest reason, should the measurement show no gain.
pub(crate) fn why_no_gain(baseline: &Baseline, runs: &[Vec<Run>], is_stuck: bool) -> String {
    let executed =
        zip(&baseline.images, runs).map(|(image, runs)| executed_bytes(&image.binary, runs));
    let bytes: usize = baseline
        .images
        .iter()
        .map(|it| it.binary.text().len())
        .sum();
    let share = executed.sum::<u64>() as f64 / bytes as f64;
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
