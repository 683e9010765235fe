//! The one order to use, and whether an order does harm. The report, `eval` and `optimize` all ask here.
//!
//! The aims are taken in turn: the manifest's own, cold start, memory, and speed once warm. The first whose winner was
//! measured, and is no loss, decides. A model of the cold start decides only where none could be timed.

use catalog::{Aim, Metric};

use super::advice::{LEAST_GAIN, baseline_median, share_of_baseline, shares};
use super::change::MARGIN;
use super::conclusions::{Advice, Basis};
use super::study::Study;

const AIMS: [Aim; 4] = [
    Aim::Chosen,
    Aim::ColdStart,
    Aim::Memory,
    Aim::SteadyStateSpeed,
];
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
            advice[1].filter(|it| it.no_gain_in.is_empty())?,
            Basis::Modelled,
        )
    })
}

/// Time is lost and none gained, or memory is lost and nothing gained. A clear change in the metric
/// that the manifest names goes before both.
pub(crate) fn is_loss(study: &Study, strategy: &str) -> bool {
    // Gains are judged at the same risk as losses, or one lucky timing would excuse any loss.
    let judged = |metric: &str| {
        let series = study.headline_of(metric)?;
        let change = series.change(strategy)?;
        let (best, worst) = shares(study, series, &change, RISK_OF_FALSE_LOSS)?;
        let share = share_of_baseline(study, series, &change, change.value);
        Some((best, worst, (share - 1.0) * baseline_median(study, series)))
    };
    let gains = |metric: &str| judged(metric).is_some_and(|(_, worst, _)| worst < 1.0 - MARGIN);
    let loses = |metric: &str| {
        let least = Metric::named(metric).map_or(0.0, |it| it.least_gain);
        judged(metric).is_some_and(|(best, _, excess)| best - 1.0 > LEAST_GAIN && excess >= least)
    };
    if let Some(chosen) = study.decided_by().filter(|it| gains(it) || loses(it)) {
        return loses(chosen);
    }
    let times = [Metric::WALL_COLD.name, Metric::WALL_WARM.name];
    !times.into_iter().any(gains)
        && (times.into_iter().any(loses) || loses(Metric::RESIDENT_CODE.name))
}
