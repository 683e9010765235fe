//! How one strategy differs from another, and whether that can be told from noise.

use serde::Serialize;

use super::estimate::{Estimate, mean};
use super::frame::Pair;
use crate::Source;

/// The least relative change that earns a verdict.
pub(crate) const MARGIN: f64 = 0.01;
/// Intervals are 95% intervals.
pub(crate) const RISK: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Better,
    Worse,
    NoDetectableDifference,
    TooFewRuns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Scale {
    /// Strategy over baseline.
    Ratio,
    /// Strategy minus baseline, in the metric's unit: zeros have no ratio.
    Difference,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Change {
    pub(crate) scale: Scale,
    pub(crate) value: f64,
    /// `None` for deterministic values and for too few runs.
    pub(crate) interval: Option<(f64, f64)>,
    pub(crate) verdict: Verdict,
    #[serde(skip)]
    estimate: Estimate,
}

impl Change {
    /// Every workload weighs the same, however many rounds it has. `None` if one has no round.
    pub(crate) fn over(workloads: &[Vec<Pair>], source: Source) -> Option<Self> {
        let has_zero = workloads
            .iter()
            .flatten()
            .any(|pair| pair.value == 0.0 || pair.baseline == 0.0);
        let scale = if has_zero {
            Scale::Difference
        } else {
            Scale::Ratio
        };
        let average = |of: &dyn Fn(&Pair) -> f64| {
            let each = workloads
                .iter()
                .map(|pairs| Estimate::trimmed_mean(pairs.iter().map(of).collect()));
            Estimate::average(&each.collect::<Option<Vec<_>>>()?)
        };
        let (estimate, neutral, margin) = match scale {
            Scale::Ratio => (
                average(&|pair| pair.value.ln() - pair.baseline.ln())?,
                1.0,
                MARGIN,
            ),
            Scale::Difference => (
                average(&|pair| pair.value - pair.baseline)?,
                0.0,
                MARGIN * average(&|pair| pair.baseline)?.centre,
            ),
        };
        Some(Self::judged(scale, estimate, (neutral, margin), source))
    }

    /// Each of `trainings` is one draw, even if its own value is exact. `None` unless all are ratios.
    pub(super) fn across(trainings: &[Self]) -> Option<Self> {
        let logarithms = trainings.iter().map(|change| Some(change.ratio()?.ln()));
        let estimate = Estimate::trimmed_by(0, logarithms.collect::<Option<_>>()?)?;
        Some(Self::judged(
            Scale::Ratio,
            estimate,
            (1.0, MARGIN),
            Source::Clock,
        ))
    }

    fn judged(
        scale: Scale,
        estimate: Estimate,
        (neutral, margin): (f64, f64),
        source: Source,
    ) -> Self {
        let value = scale.restore(estimate.centre);
        let mut change = Self {
            scale,
            value,
            interval: None,
            verdict: Verdict::TooFewRuns,
            estimate,
        };
        if let Some((low, high)) = change.bounds(RISK, source) {
            change.interval = (!source.is_deterministic()).then_some((low, high));
            change.verdict = if high < neutral - margin {
                Verdict::Better
            } else if low > neutral + margin {
                Verdict::Worse
            } else {
                Verdict::NoDetectableDifference
            };
        }
        change
    }

    /// Where the true change lies but for `risk`: a deterministic value bounds itself.
    pub(super) fn bounds(&self, risk: f64, source: Source) -> Option<(f64, f64)> {
        if source.is_deterministic() {
            return Some((self.value, self.value));
        }
        self.estimate
            .interval(risk)
            .map(|(low, high)| (self.scale.restore(low), self.scale.restore(high)))
    }

    /// The same change of a metric of which more is better.
    pub(super) fn of_merit(mut self) -> Self {
        self.verdict = match self.verdict {
            Verdict::Better => Verdict::Worse,
            Verdict::Worse => Verdict::Better,
            neither => neither,
        };
        self
    }

    pub(crate) fn ratio(&self) -> Option<f64> {
        (self.scale == Scale::Ratio).then_some(self.value)
    }
}

impl Scale {
    /// Ratios are estimated as logarithms.
    fn restore(self, estimated: f64) -> f64 {
        match self {
            Self::Ratio => estimated.exp(),
            Self::Difference => estimated,
        }
    }
}

/// The geometric mean, or the arithmetic one where a zero would swallow the rest.
pub(crate) fn typical(values: &[f64]) -> Option<f64> {
    match values {
        [] => None,
        [only] => Some(*only),
        _ if values.contains(&0.0) => Some(mean(values)),
        _ => Some(mean(&values.iter().map(|value| value.ln()).collect::<Vec<_>>()).exp()),
    }
}
