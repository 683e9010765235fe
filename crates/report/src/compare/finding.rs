//! What the gate says of one measurement.

use serde::Serialize;

use crate::{Role, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Outcome {
    Regressed,
    Vanished,
    Improved,
    Unchanged,
    /// Its interval leaves room both for no change and for twice the threshold.
    TooNoisy,
    Added,
    /// The new side left its strategy out on purpose.
    NotTried,
    /// A control order's values are luck.
    Control,
    /// So are most of an order that was made from another profile.
    Retrained,
    TooFewRuns,
    OtherSetting,
    /// Measured in another way or unit: by a counter, say, where it was simulated.
    OtherSource,
}

#[derive(Debug, Serialize)]
pub(super) struct Finding {
    pub(super) subject: String,
    /// `None` for all workloads together.
    pub(super) workload: Option<String>,
    pub(super) role: Role,
    pub(super) strategy: String,
    pub(super) metric: String,
    pub(super) unit: String,
    pub(super) source: Source,
    pub(super) old: Option<f64>,
    pub(super) new: Option<f64>,
    /// New over old; in JSON, null for a rise from zero.
    pub(super) ratio: Option<f64>,
    pub(super) interval: Option<(f64, f64)>,
    /// Whether `ratio` and `interval` are of the values over `input`'s.
    pub(super) against_input: bool,
    /// New over old for the reference job, where there is one.
    pub(super) drift: Option<f64>,
    /// Whether they are of both binaries in the same rounds, by `eval --against`.
    pub(super) in_same_rounds: bool,
    /// If it regressed by stalling: in how many runs, and of how many.
    pub(super) stalls: Option<(usize, usize)>,
    /// Whether it is a time that the verdict on the whole needs.
    pub(super) is_decisive: bool,
    pub(super) outcome: Outcome,
}
