//! Whether new results are worse than old ones.
//!
//! `sides` matches the measurements of the two, `setting` finds how their circumstances differ,
//! `shift` estimates how far a value moved, `gate` decides whether that fails, and `summary` says so.

mod gate;
mod setting;
mod shift;
mod sides;
mod summary;

use std::path::Path;

use serde::Serialize;

use crate::{Error, render};
use gate::{Finding, Outcome};
use setting::Difference;

const JSON_VERSION: u32 = 1;
const RETRAINED: &str = "Some orders were made from a profile that differs, because the program has \
     changed or does not run alike each time. Chance moves such an order, so only its size, minor \
     faults and, loosely, its start-up area are gated.";
const MIXED: &str = "One side holds results of several commits, which were merged as shards.";

/// How much worse a value may get, as shares: 0.02 is 2%.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Thresholds {
    /// For computed and simulated values.
    pub deterministic: f64,
    /// For the kernel's counts, and for a timing over that of `input` in the same round.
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

/// Every old measurement beside its new one.
#[derive(Debug, Serialize)]
pub struct Comparison {
    version: u32,
    passed: bool,
    thresholds: Thresholds,
    differences: Vec<Difference>,
    notes: Vec<String>,
    findings: Vec<Finding>,
}

impl Comparison {
    /// Each path is a results file, a results folder, or a folder of such folders.
    pub fn new(old: &Path, new: &Path, thresholds: Thresholds) -> Result<Self, Error> {
        let sides = [sides::read(old)?, sides::read(new)?];
        let subjects = sides::subjects(&sides);
        let settings: Vec<_> = subjects.iter().map(setting::Setting::of).collect();
        let findings = gate::judge(&subjects, &settings, thresholds);
        let notes = sides.iter().flatten().flat_map(|(_, folder)| &folder.notes);
        let is_retrained = settings.iter().any(|setting| !setting.retrained.is_empty());
        let mixes_commits = settings.iter().any(|setting| setting.mixes_commits);
        let cautions = [(is_retrained, RETRAINED), (mixes_commits, MIXED)].into_iter();
        let cautions = cautions
            .filter(|(applies, _)| *applies)
            .map(|(_, text)| text.to_owned());
        Ok(Self {
            version: JSON_VERSION,
            passed: !(findings.iter())
                .any(|finding| matches!(finding.outcome, Outcome::Regressed | Outcome::Vanished)),
            thresholds,
            differences: (settings.into_iter())
                .flat_map(|setting| setting.differences)
                .collect(),
            notes: notes.cloned().chain(cautions).collect(),
            findings,
        })
    }

    /// Whether nothing regressed and nothing vanished.
    pub fn passed(&self) -> bool {
        self.passed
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
