//! A value with its unit and source, and how it is written.

use serde::Serialize;

use crate::analysis::change::{Change, Verdict};
use crate::figures::{amount, change_and_interval, mark};
use crate::{Row, Source};

/// The unit of a ratio that is shown as a signed percentage.
pub(crate) const CHANGE: &str = "change";

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Quantity {
    pub(crate) value: f64,
    pub(crate) unit: String,
    pub(crate) source: Source,
    /// Present if the value is a change that was estimated from paired rounds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) change: Option<Change>,
}

impl Quantity {
    pub(super) fn like(row: &Row, value: f64) -> Self {
        Self {
            value,
            unit: row.unit.clone(),
            source: row.source,
            change: None,
        }
    }

    /// Without its interval.
    pub(crate) fn brief(&self) -> String {
        let Some(change) = &self.change else {
            return show(self.value, &self.unit);
        };
        let (value, _) = change_and_interval(change, &self.unit);
        format!("{} {value}", mark(change.verdict))
            .trim_start()
            .into()
    }

    pub(crate) fn text(&self) -> String {
        match (self.change).and_then(|change| change_and_interval(&change, &self.unit).1) {
            Some((low, high)) => format!("{} [{low}, {high}]", self.brief()),
            None => self.brief(),
        }
    }

    /// For a sentence, where no legend explains a mark.
    pub(crate) fn in_words(&self) -> String {
        let Some(change) = &self.change else {
            return self.labelled();
        };
        let (value, interval) = change_and_interval(change, &self.unit);
        let Some((low, high)) = interval else {
            return format!("{value} (too few runs for an interval)");
        };
        let remark = match change.verdict {
            Verdict::NoDetectableDifference => " (no detectable difference)",
            _ => "",
        };
        format!("{value} [{low}, {high}]{remark}")
    }

    /// For where no heading names the source.
    pub(crate) fn labelled(&self) -> String {
        match self.source {
            Source::Simulated => format!("{} (simulated)", self.text()),
            _ => self.text(),
        }
    }
}

/// Writes a value as pages do. The units `ms`, `bytes`, `count`, `ratio` and `%` are known, the
/// empty one is a bare number, and any other follows the number.
pub fn show(value: f64, unit: &str) -> String {
    match unit {
        CHANGE if value == 1.0 => "0%".into(),
        CHANGE if (value - 1.0).abs() >= 0.1 => format!("{:+.1}%", (value - 1.0) * 100.0),
        CHANGE => format!("{:+.2}%", (value - 1.0) * 100.0),
        "%" if value.fract() == 0.0 => format!("{value}%"),
        // Nearly all is not all.
        "%" if (99.9..100.0).contains(&value) => format!("{:.2}%", value.min(99.99)),
        "%" if value >= 10.0 => format!("{value:.1}%"),
        "%" if value >= 0.01 => format!("{value:.2}%"),
        "%" => format!("{value:.1e}%"),
        "ms" if value > 0.0 && value < 1.0 => amount(value * 1e3, "µs"),
        "count" if value.fract() == 0.0 && value < 1e6 => value.to_string(),
        "" | "ratio" if value > 0.0 && value < 1e-3 => format!("{value:.1e}").replace(".0e", "e"),
        "" if value < 10.0 && value.fract() != 0.0 => format!("{value:.3}"),
        _ => amount(value, unit),
    }
}
