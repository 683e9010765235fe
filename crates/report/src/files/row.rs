//! One measured value.

use catalog::Source;
use serde::{Deserialize, Serialize};

/// The header of `results.csv`.
pub(crate) const COLUMNS: [&str; 9] = [
    "program", "workload", "role", "strategy", "run", "metric", "value", "unit", "source",
];

/// Whether the orders were trained on a workload.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The orders saw this workload's profile, so its scores flatter them.
    Train,
    /// Held out.
    #[default]
    Test,
}

impl Role {
    pub(crate) const ALL: [Self; 2] = [Self::Train, Self::Test];

    /// The spelling in `results.csv`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Train => "train",
            Self::Test => "test",
        }
    }
}

/// One line of `results.csv`.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// The program under study.
    pub program: String,
    /// Empty for a metric of the whole binary.
    pub workload: String,
    /// Whether the orders were trained on the workload.
    pub role: Role,
    /// The order that the binary was linked in.
    pub strategy: String,
    /// The interleaved round, from 0. Equal rounds pair across strategies.
    pub run: u32,
    /// What was measured. Less is better, unless `run.json` says otherwise.
    pub metric: String,
    /// `None` if it could not be had. Otherwise finite and not negative.
    pub value: Option<f64>,
    /// Such as `ms`, `count`, `bytes` or `%`.
    pub unit: String,
    /// Where the value came from.
    pub source: Source,
}

impl Row {
    /// What no two rows of one folder may share.
    pub(crate) fn key(&self) -> impl std::hash::Hash + Eq + '_ {
        (
            &self.program,
            &self.workload,
            self.role,
            &self.strategy,
            self.run,
            &self.metric,
            self.source,
        )
    }

    /// The same rules hold for rows that are written, read or handed over in memory.
    pub(crate) fn check(&self) -> Result<(), String> {
        if self.strategy.is_empty() || self.metric.is_empty() {
            return Err("the strategy or the metric is empty; name both".into());
        }
        match self.value {
            Some(value) if !value.is_finite() || value < 0.0 => Err(format!(
                "{} is {value}, but must be finite and not negative; leave a missing value empty",
                self.metric.escape_debug()
            )),
            _ => Ok(()),
        }
    }
}

/// The positions of the first two rows that give the same measurement.
pub(crate) fn first_duplicate(rows: &[Row]) -> Option<(usize, usize)> {
    let mut seen = std::collections::HashMap::new();
    rows.iter()
        .enumerate()
        .find_map(|(at, row)| Some((seen.insert(row.key(), at)?, at)))
}
