//! What a study concludes. `advice` and `rivals` work these out.

use catalog::{Aim, Source};
use serde::Serialize;

use super::change::Change;

#[derive(Debug, Serialize)]
pub(crate) struct Advice {
    pub(crate) aim: Aim,
    pub(crate) winner: Option<Winner>,
    /// The metrics that were tried first and showed no winner.
    pub(crate) no_gain_in: Vec<Evidence>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Evidence {
    pub(crate) metric: String,
    pub(crate) source: Source,
}

#[derive(Debug, Serialize)]
pub(crate) struct Winner {
    pub(crate) strategy: String,
    pub(crate) evidence: Evidence,
    pub(crate) basis: Basis,
    pub(crate) change: Change,
    /// The order that scored best, if `joint` takes its place because the two tie.
    pub(crate) instead_of: Option<String>,
    /// Other orders that also beat the baseline and cannot be told from the winner.
    pub(crate) ties: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Basis {
    Measured,
    /// A simulation or the page model stands in for a measurement.
    Modelled,
}

#[derive(Debug, Serialize)]
pub(crate) struct Contest {
    pub(crate) strategy: &'static str,
    pub(crate) rival: &'static str,
    pub(crate) metric: &'static str,
    pub(crate) source: Source,
    pub(crate) unit: String,
    pub(crate) change: Change,
    /// How many different ones the interval covers.
    pub(crate) trainings: usize,
}
