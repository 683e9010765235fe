//! Our orders against the rivals that they set out to beat, rather than against the baseline.

use std::collections::BTreeMap;

use catalog::Strategy;

use super::change::Change;
use super::conclusions::Contest;
use super::series::Series;
use super::study::Study;
use crate::metric;

/// Those for which both sides have values.
pub(super) fn contests(study: &Study) -> Vec<Contest> {
    let mut contests = Vec::new();
    for strategy in contestants() {
        for catalog::Contest { rival, metrics } in strategy.contests {
            for metric in *metrics {
                for series in study.headline().filter(|it| it.metric == metric.name) {
                    // Rounds are paired through the baseline's.
                    let across = across_trainings(study, series, strategy.name, rival.name);
                    let (across, trainings) = across.filter(|_| metric.has_baseline).unzip();
                    let change = if across.is_some() {
                        across
                    } else if metric.has_baseline {
                        series.head_to_head(strategy.name, rival.name)
                    } else {
                        series.by_medians(strategy.name, rival.name)
                    };
                    contests.extend(change.map(|change| Contest {
                        strategy: strategy.name,
                        rival: rival.name,
                        metric: metric.name,
                        source: series.source,
                        unit: series.unit.clone(),
                        change,
                        trainings: trainings.unwrap_or(1),
                    }));
                }
            }
        }
    }
    contests
}

/// If the folders made these orders from different profiles, each such *training* is one observation:
/// more rounds of one say nothing about the next. Returns their number too.
fn across_trainings(
    study: &Study,
    series: &Series,
    strategy: &str,
    rival: &str,
) -> Option<(Change, usize)> {
    let mut trainings = BTreeMap::<_, Vec<u32>>::new();
    for (folder, run) in (0..).zip(&study.runs) {
        let digest = |order| run.trained_on.get(&study.program)?.get(order);
        trainings
            .entry([strategy, rival].map(digest))
            .or_default()
            .push(folder);
    }
    let change =
        |folders: &Vec<u32>| series.head_to_head_in(strategy, rival, |it| folders.contains(&it));
    let changes = Vec::from_iter(trainings.values().filter_map(change));
    Some((Change::across(&changes)?, changes.len())).filter(|_| changes.len() > 1)
}

/// In the order of the metrics that they contest first, so that start-up leads as it does elsewhere.
fn contestants() -> Vec<Strategy> {
    let mut strategies = Strategy::ALL.to_vec();
    strategies.sort_by_key(|strategy| {
        let first_metric = strategy.contests.first()?.metrics.first()?;
        Some(metric::rank(first_metric.name))
    });
    strategies
}
