//! Our orders against the rivals that they set out to beat, rather than against the baseline.

use serde::Serialize;

use super::change::Change;
use super::study::{JOINT, Study};
use crate::{Source, metric};

const STARTUP: &[&str] = &["faults_major", "resident_code", "wall_cold"];

/// Strategy, rival and metrics.
const CONTESTS: [(&str, &str, &[&str]); 6] = [
    (JOINT, "first-touch", STARTUP),
    (JOINT, "lld-bp-startup", STARTUP),
    (JOINT, "lld-cdsort", &["itlb_misses"]),
    ("hot", "lld-cdsort", &["itlb_misses"]),
    ("bp-startup", "lld-bp-startup", &["startup_area"]),
    (
        "bp-compress",
        "lld-bp-compress",
        &["text_gzip", "text_zstd", metric::ORDER_TIME],
    ),
];

#[derive(Debug, Serialize)]
pub(crate) struct Contest {
    pub(crate) strategy: &'static str,
    pub(crate) rival: &'static str,
    pub(crate) metric: &'static str,
    pub(crate) source: Source,
    pub(crate) unit: String,
    pub(crate) change: Change,
}

/// Those for which both sides have values.
pub(super) fn contests(study: &Study) -> Vec<Contest> {
    let mut contests = Vec::new();
    for (strategy, rival, metrics) in CONTESTS {
        for &metric in metrics {
            for series in study.headline().filter(|series| series.metric == metric) {
                let change = if metric == metric::ORDER_TIME {
                    series.by_medians(strategy, rival)
                } else {
                    series.head_to_head(strategy, rival)
                };
                contests.extend(change.map(|change| Contest {
                    strategy,
                    rival,
                    metric,
                    source: series.source,
                    unit: series.unit.clone(),
                    change,
                }));
            }
        }
    }
    contests
}
