//! The one order to use, and whether an order does harm. The report, `eval` and `optimize` all ask here.
//!
//! The aims are taken in turn: cold start, memory, and speed once warm. The first whose winner was
//! measured, and is no loss, decides. A model of the cold start decides only where none could be timed.

use catalog::{Aim, Metric};

use super::advice::{LEAST_GAIN, baseline_median, share_of_baseline};
use super::change::MARGIN;
use super::conclusions::{Advice, Basis};
use super::study::Study;

const AIMS: [Aim; 3] = [Aim::ColdStart, Aim::Memory, Aim::SteadyStateSpeed];
/// Stricter than a table's 5%, since several metrics are looked at and a loss costs the user the file.
const RISK_OF_FALSE_LOSS: f64 = 0.01;

pub(super) fn choose(study: &Study) -> Option<String> {
    let advice = AIMS.map(|aim| study.advice.iter().find(|advice| advice.aim == aim));
    let winner = |advice: &Advice, basis| {
        let winner = advice
            .winner
            .as_ref()
            .filter(|winner| winner.basis == basis)?;
        (!is_loss(study, &winner.strategy)).then(|| winner.strategy.clone())
    };
    let measured = advice
        .iter()
        .flatten()
        .find_map(|it| winner(it, Basis::Measured));
    measured.or_else(|| {
        winner(
            advice[0].filter(|it| it.no_gain_in.is_empty())?,
            Basis::Modelled,
        )
    })
}

/// Time is lost and none gained, or memory is lost and nothing gained.
pub(crate) fn is_loss(study: &Study, strategy: &str) -> bool {
    // Gains are judged at the same risk as losses, or one lucky timing would excuse any loss.
    let judged = |metric: Metric| {
        let series = study
            .headline()
            .find(|series| series.metric == metric.name)?;
        let change = series.change(strategy)?;
        let share = |point| share_of_baseline(study, series, &change, point);
        let (low, high) = change.bounds(RISK_OF_FALSE_LOSS, series.source)?;
        let excess = (share(change.value) - 1.0) * baseline_median(study, series);
        Some((share(low), share(high), excess))
    };
    let gains = |metric| judged(metric).is_some_and(|(_, high, _)| high < 1.0 - MARGIN);
    let loses = |metric: Metric| {
        judged(metric)
            .is_some_and(|(low, _, excess)| low - 1.0 > LEAST_GAIN && excess >= metric.least_gain)
    };
    let times = [Metric::WALL_COLD, Metric::WALL_WARM];
    !times.into_iter().any(gains) && (times.into_iter().any(loses) || loses(Metric::RESIDENT_CODE))
}
