//! The metrics that reports know by name. Any other is shown too, under its own name.

pub(crate) struct Metric {
    pub(crate) name: &'static str,
    pub(crate) label: &'static str,
    /// Shown in the headline table.
    pub(crate) core: bool,
    /// The least gain worth a recommendation, in the metric's unit: halving two faults is none.
    pub(crate) least_gain: f64,
}

const fn metric(name: &'static str, label: &'static str, core: bool, least_gain: f64) -> Metric {
    Metric {
        name,
        label,
        core,
        least_gain,
    }
}

/// In the order of the tables' columns.
const METRICS: [Metric; 15] = [
    metric("wall_cold", "cold start", true, 0.5),
    metric("wall_warm", "warm run", true, 0.5),
    metric("faults_major", "major faults", true, 5.0),
    metric("faults_minor", "minor faults", true, 10.0),
    metric("resident_code", "resident code", true, 131_072.0),
    metric("itlb_misses", "i-TLB misses", true, 10_000.0),
    metric("startup_area", "start-up area", true, 0.25),
    metric("text_gzip", "gzip size", true, 1024.0),
    metric("text_zstd", "zstd size", true, 1024.0),
    metric(ORDER_TIME, "order time", true, 0.0),
    metric("text_xz", "xz size", false, 1024.0),
    metric("task_clock", "CPU time", false, 0.5),
    metric("cycles", "cycles", false, 1e6),
    metric("instructions", "instructions", false, 1e6),
    metric("l1i_misses", "L1i misses", false, 10_000.0),
];

/// The baseline needs no ordering, so this has no ratio.
pub(crate) const ORDER_TIME: &str = "order_time";

pub(crate) fn known(name: &str) -> Option<&'static Metric> {
    METRICS.iter().find(|metric| metric.name == name)
}

/// A known metric's name however it was typed, or else `typed` itself.
pub(crate) fn spelling(typed: &str) -> &str {
    let mut names = METRICS.iter().map(|metric| metric.name);
    let name = names.find(|name| name.eq_ignore_ascii_case(typed.trim()));
    name.unwrap_or(typed)
}

pub(crate) fn label(name: &str) -> &str {
    known(name).map_or(name, |metric| metric.label)
}

pub(crate) fn rank(name: &str) -> usize {
    METRICS
        .iter()
        .take_while(|metric| metric.name != name)
        .count()
}
