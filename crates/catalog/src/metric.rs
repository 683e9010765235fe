//! What is said of a metric.

use serde::Serialize;

use crate::Source;

/// One quantity, measured in one way. Two are equal if their names and sources are.
#[derive(Clone, Copy, Debug)]
pub struct Metric {
    /// The spelling in `results.csv`.
    pub name: &'static str,
    /// Such as `ms`, `count`, `bytes` or `%`.
    pub unit: &'static str,
    /// Where its values come from.
    pub source: Source,
    /// Whether it is a merit rather than a cost.
    pub higher_is_better: bool,
    /// What a report calls it.
    pub label: &'static str,
    /// Whether a report's first table shows it.
    pub in_headline: bool,
    /// Whether `input` has a value, against which the others form ratios.
    pub has_baseline: bool,
    /// The aim for which it may decide which order is recommended, and its turn among that aim's
    /// metrics. The most direct has turn 1; a later one decides only if those before show no winner.
    pub decides: Option<(Aim, u8)>,
    /// The least gain worth a recommendation, in its unit: halving two faults is none.
    pub least_gain: f64,
    /// Its axis in the charts of start-up against steady state, if it is in them.
    pub trade_off_axis: Option<TradeOffAxis>,
    /// How far it moves for no reason, which `compare` excuses.
    pub jitter: Jitter,
    /// What `compare` does with it where the two sides made an order from different profiles.
    pub when_retrained: Retrained,
}

/// What a user may want of an order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Aim {
    /// The metric that a manifest names in `decide_by`.
    Chosen,
    /// A fast start while the binary is not in the page cache.
    ColdStart,
    /// Little resident memory.
    Memory,
    /// Speed once the binary is in memory.
    SteadyStateSpeed,
    /// A small compressed binary.
    DownloadSize,
}

/// An axis of the charts of start-up against steady state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TradeOffAxis {
    /// The vertical one. Each such metric gets a chart.
    Startup,
    /// The horizontal one.
    SteadyState,
}

/// A change that says nothing about the layout, however many runs confirm it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Jitter {
    /// There is none but rounding.
    Rounding,
    /// So much, in the metric's unit.
    UpTo(f64),
    /// The value is exact for one execution, and moves as far as executions differ.
    BetweenExecutions,
}

/// Whether a metric is gated for an order that was made from another profile. A few calls more or
/// less can move an order's major faults by half, and its misses by more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retrained {
    /// As ever: it hardly depends on the profile.
    Gated,
    /// Only on test workloads, and at the widest threshold.
    GatedLoosely,
    /// No: chance moves it too far.
    Exempt,
}

impl Aim {
    /// Those that every program has, in the order of a report's advice.
    pub const ALL: [Self; 4] = [
        Self::ColdStart,
        Self::Memory,
        Self::SteadyStateSpeed,
        Self::DownloadSize,
    ];

    /// The names of the metrics that decide it, the most direct first.
    pub fn metrics(self) -> Vec<&'static str> {
        let turn = |metric: &Metric| {
            let (aim, turn) = metric.decides?;
            (aim == self).then_some((turn, metric.name))
        };
        let mut turns: Vec<_> = Metric::ALL.iter().filter_map(turn).collect();
        turns.sort_unstable();
        turns.dedup();
        turns.into_iter().map(|(_, name)| name).collect()
    }
}

impl Metric {
    /// The metric of this name from this source.
    pub fn find(name: &str, source: Source) -> Option<Self> {
        Self::all_named(name).find(|metric| metric.source == source)
    }

    /// The first metric of this name. Those of one name differ only in source and jitter.
    pub fn named(name: &str) -> Option<Self> {
        Self::all_named(name).next()
    }

    fn all_named(name: &str) -> impl Iterator<Item = Self> {
        let (name, _) = Self::split_image(name);
        Self::ALL
            .iter()
            .copied()
            .filter(move |metric| metric.name == name)
    }

    /// The name of its rows for one image of several.
    pub fn of_image(self, image: &str) -> String {
        format!("{}@{image}", self.name)
    }

    /// Undoes [`of_image`](Self::of_image). Any other name stays whole.
    pub fn split_image(name: &str) -> (&str, Option<&str>) {
        match name.split_once('@') {
            Some((own, image)) if Self::ALL.iter().any(|it| it.name == own) => (own, Some(image)),
            _ => (name, None),
        }
    }

    /// A table's own column, of which less is better. It plays no part in an evaluation's report.
    pub const fn cost(name: &'static str, unit: &'static str, source: Source) -> Self {
        Self {
            name,
            unit,
            source,
            higher_is_better: false,
            label: name,
            in_headline: false,
            has_baseline: true,
            decides: None,
            least_gain: 0.0,
            trade_off_axis: None,
            jitter: Jitter::Rounding,
            when_retrained: Retrained::Exempt,
        }
    }

    /// A table's own column, of which more is better.
    pub const fn merit(name: &'static str, unit: &'static str, source: Source) -> Self {
        Self {
            higher_is_better: true,
            ..Self::cost(name, unit, source)
        }
    }

    /// The same quantity, measured in another way.
    pub const fn with_source(self, source: Source) -> Self {
        Self { source, ..self }
    }
}

impl PartialEq for Metric {
    fn eq(&self, other: &Self) -> bool {
        (self.name, self.source) == (other.name, other.source)
    }
}

impl Eq for Metric {}
