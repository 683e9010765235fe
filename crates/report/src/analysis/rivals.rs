//! Our orders against the rivals that they set out to beat, rather than against the baseline.

use catalog::Strategy;

use super::conclusions::Contest;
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
                    let change = if metric.has_baseline {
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
                    }));
                }
            }
        }
    }
    contests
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
