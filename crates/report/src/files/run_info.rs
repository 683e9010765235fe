//! `run.json`: the circumstances of a run.
//!
//! Unknown fields are ignored and absent ones default, so adding a field needs no new version.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Error, Role};

const VERSION: u64 = 1;

/// Everything about a run that is not a measured value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RunInfo {
    /// The program under study.
    pub program: String,
    /// The command that made the results.
    pub command: String,
    /// The table that the rows belong to; empty for an evaluation.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub table: String,
    /// The git commit that was checked out where the command ran; empty outside a repository.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub commit: String,
    /// When that commit was made, as `2026-01-31T12:00:00Z`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub commit_date: String,
    /// When the run began, in the same form.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub date: String,
    /// The version of each package of sources that was fetched.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub sources: BTreeMap<String, String>,
    /// The metrics of which more is better. Of any other, less is.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub higher_is_better: Vec<String>,
    /// The metric that decides the recommendation, if the manifest names one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub decided_by: String,
    /// A digest of what the results depend on.
    pub inputs: String,
    /// Where it ran.
    pub machine: Machine,
    /// The kernel's release.
    pub kernel: String,
    /// Read-ahead of the device that held the binaries.
    pub read_ahead_bytes: Option<u64>,
    /// Each outside tool's version.
    pub tools: BTreeMap<String, String>,
    /// Where an evaluation's call counts came from: `exact`, `sampled` or `none`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub calls: String,
    /// For each program and each order that was made from a profile, a digest of what it read.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub trained_on: BTreeMap<String, BTreeMap<String, String>>,
    /// Each random choice's seed.
    pub seeds: BTreeMap<String, u64>,
    /// For a metric or strategy, why it is absent.
    pub missing: BTreeMap<String, String>,
    /// The strategies that `eval --quick` left out on purpose. `compare` does not miss them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_tried: Vec<String>,
    /// Anything else that a reader should know.
    pub notes: Vec<String>,
    /// What each relinked binary was checked for.
    pub checks: Vec<Check>,
    /// For each workload and timing, the milliseconds of a fixed job that ran once in each round.
    /// They tell how fast the machine was meanwhile.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub reference_ms: BTreeMap<String, BTreeMap<String, Vec<f64>>>,
    /// Whether faults and CPU time are those of `wait4`, and not perf_event's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub counts_from_wait4: bool,
    /// What `eval --against` measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against: Option<Against>,
    /// The pages that each workload touches in each layout.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub footprints: Vec<Footprint>,
}

/// An older evaluation's binaries and this one's, timed in the same rounds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Against {
    /// The `inputs` of the older evaluation.
    pub inputs: String,
    /// One for each workload, layout and timing.
    pub timings: Vec<PairedTimings>,
}

/// One timing of the old and the new binary of one layout.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PairedTimings {
    /// As the newer evaluation names it.
    pub workload: String,
    /// The layout.
    pub strategy: String,
    /// What was measured.
    pub metric: String,
    /// For each round, the old value and the new one.
    pub rounds: Vec<[f64; 2]>,
}

/// The computer that a run was measured on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Machine {
    /// The processor's model name.
    pub cpu: String,
    /// Logical processors available.
    pub cores: usize,
    /// Installed memory.
    pub memory_bytes: u64,
    /// The distribution and its release.
    pub os: String,
}

/// The checks that one relinked binary passed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Check {
    /// The binary's order.
    pub strategy: String,
    /// The share of the order found applied, from 0 to 1; `None` where there is no order file.
    pub applied: Option<f64>,
    /// The names of the checks.
    pub passed: Vec<String>,
}

/// The code pages that one workload touches in one layout, computed from its trace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Footprint {
    /// The workload that was traced.
    pub workload: String,
    /// Whether the order was trained on it.
    pub role: Role,
    /// The layout.
    pub strategy: String,
    /// The size of the pages that `curve` counts.
    pub page_bytes: u64,
    /// Functions entered and distinct pages so far, thinned.
    pub curve: Vec<(u32, u32)>,
    /// The size of the code.
    pub text_bytes: u64,
    /// The code cut in equal bins: the percentage of each bin's 4 KiB pages that was touched.
    pub map: Vec<u8>,
}

impl RunInfo {
    /// Reads a `run.json` of this or any earlier version.
    pub fn read(path: &Path) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: NonZeroU64,
        }
        let bytes = &super::read_limited(path)?;
        let damaged = |cause| {
            Error::file(
                path,
                format!(
                    "damaged, or not layoutlab's ({cause}); restore it or run the evaluation again"
                ),
            )
        };
        let Versioned { version } = serde_json::from_slice(bytes).map_err(damaged)?;
        let version = version.get();
        if version > VERSION {
            return Err(Error::Newer {
                path: path.to_owned(),
                version,
            });
        }
        serde_json::from_slice(bytes).map_err(damaged)
    }

    /// The text of `run.json`: a line for each field or list item, which is small and diffs well.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut text = format!("{{\n  \"version\": {VERSION}");
        for (name, value) in json!(self).as_object().into_iter().flatten() {
            text += &match value {
                Value::Array(items) if !items.is_empty() => {
                    let lines: Vec<_> = items.iter().map(Value::to_string).collect();
                    format!(",\n  \"{name}\": [\n    {}\n  ]", lines.join(",\n    "))
                }
                _ => format!(",\n  \"{name}\": {value}"),
            };
        }
        (text + "\n}\n").into_bytes()
    }
}
