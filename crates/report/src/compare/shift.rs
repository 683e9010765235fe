//! How far values moved from the old side to the new.

use std::iter::zip;

use crate::PairedTimings;
use crate::analysis::change::RISK;
use crate::analysis::estimate::Estimate;

/// Half the width of a 95% interval. At the default threshold, this tells no change from 10%.
const PRECISION: f64 = 0.025;

/// Whether there are enough rounds for the gate to judge this timing.
pub fn is_precise(timings: &PairedTimings) -> bool {
    let [old, new] = [0, 1].map(|side| Vec::from_iter(timings.rounds.iter().map(|it| it[side])));
    let interval = Shift::paired(&[[&old, &new]]).and_then(|shift| shift.interval(RISK));
    interval.is_some_and(|(low, high)| (high / low).ln() <= 2.0 * PRECISION)
}

/// New over old. Every workload weighs the same.
pub(super) struct Shift {
    pub(super) old: f64,
    pub(super) new: f64,
    /// Of the logarithms, or of the values themselves if one is zero.
    difference: Estimate,
    is_logarithmic: bool,
}

impl Shift {
    /// From each workload's old and new values. `None` if a list is empty.
    pub(super) fn new(workloads: &[[&[f64]; 2]]) -> Option<Self> {
        let is_logarithmic = !workloads.iter().flatten().any(|runs| runs.contains(&0.0));
        let side = |side: usize| {
            let scaled = |&value: &f64| if is_logarithmic { value.ln() } else { value };
            let centre = |runs: &[&[f64]; 2]| {
                Estimate::trimmed_mean(runs[side].iter().map(scaled).collect())
            };
            Estimate::average(&workloads.iter().map(centre).collect::<Option<Vec<_>>>()?)
        };
        let (old, new) = (side(0)?, side(1)?);
        let restored = |centre: f64| if is_logarithmic { centre.exp() } else { centre };
        Some(Self {
            old: restored(old.centre),
            new: restored(new.centre),
            difference: new.minus(old)?,
            is_logarithmic,
        })
    }

    /// The same for values above zero that were taken in pairs, which cancels what the two share.
    pub(super) fn paired(workloads: &[[&[f64]; 2]]) -> Option<Self> {
        let difference = |&[old, new]: &[&[f64]; 2]| {
            Estimate::trimmed_mean(zip(old, new).map(|(old, new)| (new / old).ln()).collect())
        };
        Some(Self {
            difference: Estimate::average(
                &workloads
                    .iter()
                    .map(difference)
                    .collect::<Option<Vec<_>>>()?,
            )?,
            ..Self::new(workloads)?
        })
    }

    /// Infinite for a rise from zero.
    pub(super) fn ratio(&self) -> f64 {
        self.as_ratio(self.difference.centre)
    }

    /// Where the true ratio lies but for `risk`. `None` with too few runs.
    pub(super) fn interval(&self, risk: f64) -> Option<(f64, f64)> {
        let (low, high) = self.difference.interval(risk)?;
        Some((self.as_ratio(low), self.as_ratio(high)))
    }

    fn as_ratio(&self, difference: f64) -> f64 {
        match difference {
            _ if self.is_logarithmic => difference.exp(),
            0.0 => 1.0,
            _ => (1.0 + difference / self.old).max(0.0),
        }
    }
}
