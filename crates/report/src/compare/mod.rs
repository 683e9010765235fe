//! Whether new results are worse than old ones.
//!
//! `sides` matches the measurements of the two, `setting` finds how their circumstances differ,
//! `shift` estimates how far a value moved, `gate` decides whether that fails, and `summary` says so.
//! `renumbering` helps the matching, `stalls` the gate, and a `finding` is one of its decisions.

mod finding;
mod gate;
mod renumbering;
mod setting;
mod shift;
mod sides;
mod stalls;
mod summary;

use std::collections::BTreeMap;
use std::path::Path;

use catalog::Metric;
use serde::Serialize;

use crate::{Error, Source, render};
use finding::{Finding, Outcome};
use setting::Difference;
pub use shift::is_precise;
use sides::Subject;

const JSON_VERSION: u32 = 1;
const RETRAINED: &str = "Some orders were made from a profile that differs, because the program has \
     changed or does not run alike each time. Chance moves such an order, so only its size, minor \
     faults and, loosely, its start-up area are gated.";
const OTHER_OLD: &str = "The new side was timed against another evaluation than this old side, so those \
     times are not used.";
const MIXED: &str = "One side holds results of several commits, which were merged as shards.";

/// How much worse a value may get, as shares: 0.02 is 2%.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Thresholds {
    /// For computed and simulated values.
    pub deterministic: f64,
    /// For the kernel's counts, and for a timing over that of `input` or of the old binary in the
    /// same round.
    pub noisy: f64,
    /// For any other timing, beyond what a reference job shows of the machine's own drift.
    /// Also for the held-out start-up area of an order whose profile differs.
    pub drifting: f64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            deterministic: 0.02,
            noisy: 0.05,
            drifting: 0.25,
        }
    }
}

/// What a comparison says of the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// Something regressed or vanished.
    Regression,
    /// Nothing did for certain, but the times would not have shown it.
    TooNoisy,
    /// Nothing that could be judged got worse.
    NoRegression,
}

/// A metric that neither side has a value of.
#[derive(Debug, Serialize)]
struct Gap {
    subject: String,
    metric: String,
    why: Option<String>,
}

/// Every old measurement beside its new one.
#[derive(Debug, Serialize)]
pub struct Comparison {
    version: u32,
    passed: bool,
    verdict: Verdict,
    thresholds: Thresholds,
    differences: Vec<Difference>,
    notes: Vec<String>,
    not_measured: Vec<Gap>,
    findings: Vec<Finding>,
}

impl Comparison {
    /// Each path is a results file, a results folder, or a folder of such folders.
    pub fn new(old: &Path, new: &Path, thresholds: Thresholds) -> Result<Self, Error> {
        let (mut old, new) = (sides::read(old)?, sides::read(new)?);
        renumbering::follow(&mut old, &new);
        let sides = [old, new];
        let subjects = sides::subjects(&sides);
        let settings: Vec<_> = subjects.iter().map(setting::Setting::of).collect();
        let findings = gate::judge(&subjects, &settings, thresholds);
        let notes = sides.iter().flatten().flat_map(|(_, folder)| &folder.notes);
        let is_retrained = settings.iter().any(|setting| !setting.retrained.is_empty());
        let mixes_commits = settings.iter().any(|setting| setting.mixes_commits);
        let has_other_old = (subjects.iter()).any(|it| {
            !it.against()
                .iter()
                .all(|against| it.is_old_side_of(against))
        });
        let cautions = [
            (is_retrained, RETRAINED),
            (mixes_commits, MIXED),
            (has_other_old, OTHER_OLD),
        ]
        .into_iter();
        let cautions = cautions
            .filter(|(applies, _)| *applies)
            .map(|(_, text)| text.to_owned());
        let verdict = verdict(&findings);
        Ok(Self {
            version: JSON_VERSION,
            passed: verdict != Verdict::Regression,
            verdict,
            not_measured: subjects.iter().flat_map(gaps).collect(),
            thresholds,
            differences: (settings.into_iter())
                .flat_map(|setting| setting.differences)
                .collect(),
            notes: notes.cloned().chain(cautions).collect(),
            findings,
        })
    }

    /// Whether nothing regressed and nothing vanished. It may still have been too noisy to tell.
    pub fn passed(&self) -> bool {
        self.passed
    }

    /// Unlike [`passed`](Self::passed), this tells a clean result from one that shows nothing.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// The verdict in a few words, which also say if it rests on only a part of the measurements.
    pub fn headline(&self) -> &'static str {
        match self.verdict {
            Verdict::Regression => "regression",
            Verdict::TooNoisy => "too noisy to judge",
            Verdict::NoRegression if self.is_partial() => "no regression in what could be judged",
            Verdict::NoRegression => "no regression",
        }
    }

    /// Whether times or faults that the verdict should rest on could not be judged.
    fn is_partial(&self) -> bool {
        let is_exempt =
            |it: &Finding| matches!(it.outcome, Outcome::OtherSetting | Outcome::OtherSource);
        let is_basic = |metric: Metric| matches!(metric.source, Source::Clock | Source::Kernel);
        self.findings
            .iter()
            .any(|it| it.is_decisive && is_exempt(it))
            || (self.not_measured.iter())
                .any(|gap| Metric::named(&gap.metric).is_some_and(is_basic))
    }

    /// A summary that fits in a comment on a pull request.
    pub fn markdown(&self) -> String {
        render::markdown(&summary::write(self))
    }

    /// Every finding, unrounded, with a format version.
    pub fn json(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }
}

fn verdict(findings: &[Finding]) -> Verdict {
    let has = |outcomes: [Outcome; 2], only_decisive: bool| {
        (findings.iter())
            .any(|it| outcomes.contains(&it.outcome) && (it.is_decisive || !only_decisive))
    };
    if has([Outcome::Regressed, Outcome::Vanished], false) {
        Verdict::Regression
    } else if has([Outcome::TooNoisy, Outcome::TooFewRuns], true) {
        Verdict::TooNoisy
    } else {
        Verdict::NoRegression
    }
}

fn gaps(subject: &Subject) -> Vec<Gap> {
    let runs = subject
        .folders
        .iter()
        .flatten()
        .filter_map(|folder| folder.info.as_ref());
    let reasons = BTreeMap::from_iter(
        runs.flat_map(|run| &run.missing)
            .map(|(name, why)| (&**name, why)),
    );
    let mut metrics = subject.gaps.clone();
    metrics.extend(reasons.keys().filter(|name| Metric::named(name).is_some()));
    metrics.retain(|&metric| subject.measurements.keys().all(|key| key.metric != metric));
    let gap = |metric: &str| Gap {
        subject: subject.name.clone(),
        metric: metric.into(),
        why: reasons.get(metric).map(|&why| why.clone()),
    };
    metrics.into_iter().map(gap).collect()
}
