//! Which order to use for which aim.
//!
//! Among a dozen orders of a tiny program, one will look better by luck alone. So a winner must
//! clear a higher bar than a table's verdict:
//!
//! - its interval is widened for the number of candidates and metrics tried (Bonferroni);
//! - all of that interval shows a gain of [`LEAST_GAIN`], and of more than either control shows;
//! - the gain is large enough to matter in the metric's own unit;
//! - it is not detectably worse on a more direct metric of the same aim.
//!
//! If `joint` ties with that winner it is recommended instead, so that one order serves every aim.

use catalog::{Aim, Maker, Metric, Strategy};

use super::change::{Change, RISK, Verdict};
use super::conclusions::{Advice, Basis, Evidence, Winner};
use super::series::Series;
use super::study::Study;
use crate::strategy;

pub(crate) const LEAST_GAIN: f64 = 0.02;
const JOINT: &str = Strategy::JOINT.name;

pub(super) fn for_each_aim(study: &Study) -> Vec<Advice> {
    let is_candidate = |name: &&str| *name != study.baseline && strategy::can_be_advised(name);
    let candidates: Vec<&str> = study
        .strategies
        .iter()
        .map(String::as_str)
        .filter(is_candidate)
        .collect();
    let chosen = study.decided_by().map(|_| Aim::Chosen);
    (chosen.into_iter().chain(Aim::ALL))
        .map(|aim| advise(study, aim, &candidates))
        .collect()
}

fn advise(study: &Study, aim: Aim, candidates: &[&str]) -> Advice {
    let has_verdict = |series: &Series| {
        candidates
            .iter()
            .filter_map(|name| series.change(name))
            .any(|change| change.verdict != Verdict::TooFewRuns)
    };
    let metrics = match aim {
        Aim::Chosen => Vec::from_iter(study.decided_by()),
        _ => aim.metrics(),
    };
    let ladder: Vec<&Series> = metrics
        .into_iter()
        .flat_map(|metric| {
            study
                .headline()
                .filter(move |series| series.metric == metric)
        })
        .filter(|series| has_verdict(series))
        .collect();
    let noisy_metrics = ladder
        .iter()
        .filter(|series| !series.source.is_deterministic())
        .count();
    let risk = RISK / (candidates.len() * noisy_metrics).max(1) as f64;

    let mut no_gain_in = Vec::new();
    for (rung, series) in ladder.iter().enumerate() {
        let evidence = Evidence {
            metric: series.metric.clone(),
            source: series.source,
        };
        let loses_above = |name: &str| {
            ladder[..rung]
                .iter()
                .filter_map(|above| above.change(name))
                .any(|change| change.verdict == Verdict::Worse)
        };
        let mut gains: Vec<(&str, Change)> = candidates
            .iter()
            .filter_map(|&name| Some((name, series.change(name)?)))
            .filter(|(name, change)| change.verdict == Verdict::Better && !loses_above(name))
            .collect();
        let share_left = |change: &Change| share_of_baseline(study, series, change, change.value);
        gains.sort_by(|(_, a), (_, b)| share_left(a).total_cmp(&share_left(b)));
        let Some(&(leader, leaders_change)) = gains
            .iter()
            .find(|(_, change)| clears_the_bar(study, series, change, risk))
        else {
            no_gain_in.push(evidence);
            continue;
        };
        let (best, change) = gains
            .iter()
            .copied()
            .find(|&(name, _)| name == JOINT && !beats(series, leader, JOINT))
            .unwrap_or((leader, leaders_change));
        // A compressed size is computed too, but it is the real thing and no model of it.
        let modelled =
            series.source.is_deterministic() && !matches!(aim, Aim::DownloadSize | Aim::Chosen);
        let winner = Winner {
            strategy: best.into(),
            evidence,
            basis: if modelled {
                Basis::Modelled
            } else {
                Basis::Measured
            },
            change,
            instead_of: (best != leader).then(|| leader.into()),
            ties: gains
                .iter()
                .filter(|(name, _)| ![best, leader].contains(name) && !beats(series, best, name))
                .map(|&(name, _)| name.into())
                .collect(),
        };
        return Advice {
            aim,
            winner: Some(winner),
            no_gain_in,
        };
    }
    Advice {
        aim,
        winner: None,
        no_gain_in,
    }
}

pub(super) fn baseline_median(study: &Study, series: &Series) -> f64 {
    series
        .overall(&study.baseline)
        .and_then(|figure| figure.median)
        .unwrap_or(0.0)
}

/// Puts a point on the scale of `change` as a ratio, so that differences and ratios compare. Below 1 is better.
pub(super) fn share_of_baseline(
    study: &Study,
    series: &Series,
    change: &Change,
    point: f64,
) -> f64 {
    let share = match change.ratio() {
        Some(_) => point,
        None => 1.0 + point / baseline_median(study, series).max(f64::MIN_POSITIVE),
    };
    match series.higher_is_better {
        true => 1.0 / share.max(f64::MIN_POSITIVE),
        false => share,
    }
}

/// The best and the worst that such a share may be, but for `risk`.
pub(super) fn shares(
    study: &Study,
    series: &Series,
    change: &Change,
    risk: f64,
) -> Option<(f64, f64)> {
    let (low, high) = change.bounds(risk, series.source)?;
    let [a, b] = [low, high].map(|point| share_of_baseline(study, series, change, point));
    Some((a.min(b), a.max(b)))
}

fn clears_the_bar(study: &Study, series: &Series, change: &Change, risk: f64) -> bool {
    let share = |change: &Change, point| share_of_baseline(study, series, change, point);
    let controls = Strategy::ALL.iter().filter(|strategy| strategy.is_control);
    let luck = controls.filter_map(|control| {
        let change = series.change(control.name)?;
        let ratio = share(&change, change.value);
        // Where the copy lands on the disk may as well have helped as hurt.
        Some(if control.maker == Maker::Copy {
            ratio.min(1.0 / ratio)
        } else {
            ratio
        })
    });
    let bar = luck.fold(1.0 - LEAST_GAIN, f64::min);
    let gain = (1.0 - share(change, change.value)) * baseline_median(study, series);
    shares(study, series, change, risk).is_some_and(|(_, worst)| worst < bar)
        && Metric::named(&series.metric).is_none_or(|metric| gain >= metric.least_gain)
}

fn beats(series: &Series, strategy: &str, rival: &str) -> bool {
    if let Some(change) = series.head_to_head(strategy, rival) {
        return change.verdict == Verdict::Better;
    }
    // Measured in different folders, they can only be compared through the baseline.
    let bounds = |name| {
        series
            .change(name)
            .filter(|change| change.ratio().is_some())?
            .bounds(RISK, series.source)
    };
    bounds(strategy)
        .zip(bounds(rival))
        .is_some_and(|(ours, theirs)| {
            if series.higher_is_better {
                ours.0 > theirs.1
            } else {
                ours.1 < theirs.0
            }
        })
}
