//! An axis of a declared chart: where a value lies, and which values get a label.

use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

use super::canvas::shortened;
use crate::pivot::points::Axis;
use crate::show;

const MOST_TICKS: usize = 6;

pub(super) struct Scale<'a> {
    axis: &'a Axis,
    /// The ends, as logarithms on a logarithmic axis.
    low: f64,
    high: f64,
}

impl<'a> Scale<'a> {
    pub(super) fn new(axis: &'a Axis, values: impl Iterator<Item = f64>) -> Self {
        let placed = values.map(|value| place(axis, value));
        let (low, high) = (placed.filter(|value| value.is_finite()))
            .map(|value| (value, value))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or((0.0, 1.0));
        let padding = if !axis.names.is_empty() {
            0.4
        } else if axis.logarithmic {
            // At least a factor of 3 in all, so that a round value falls inside.
            ((high - low) * 0.04).max((0.5 - (high - low)) / 2.0)
        } else if high > 0.0 {
            // Never so narrow that a trifle looks large.
            ((high - low) * 0.06).max(high * 0.02)
        } else {
            1.0
        };
        Self {
            axis,
            low: match axis.logarithmic || !axis.names.is_empty() {
                true => low - padding,
                false => (low - padding).max(0.0),
            },
            high: (high + padding).min(f64::MAX),
        }
    }

    /// The pixel of `value`, between those of the axis's two ends.
    pub(super) fn pixel(&self, value: f64, (from, to): (i32, i32)) -> i32 {
        let share = (place(self.axis, value) - self.low) / (self.high - self.low);
        from + (share.clamp(0.0, 1.0) * f64::from(to - from)).round() as i32
    }

    pub(super) fn ticks(&self) -> Vec<(f64, String)> {
        if !self.axis.names.is_empty() {
            let names = self.axis.names.iter().enumerate();
            return (names.map(|(at, name)| (at as f64, shortened(name, 14)))).collect();
        }
        let values = if self.axis.logarithmic {
            self.round_powers()
        } else if (1e-100..1e100).contains(&(self.high - self.low)) {
            RangedCoordf64::from(self.low..self.high).key_points(MOST_TICKS)
        } else {
            Vec::new()
        };
        let tick = |value: f64| {
            // Steps of 0.1 add up to 0.30000000000000004.
            let value = format!("{value:.9e}").parse().unwrap_or(value);
            let text = show(value, &self.axis.unit);
            (value, text.replace(".00%", "%").replace(".0%", "%"))
        };
        let shown = values.into_iter().filter(|&value| value >= 0.0);
        let mut ticks: Vec<_> = shown.map(tick).collect();
        ticks.dedup_by(|a, b| a.1 == b.1);
        ticks
    }

    fn round_powers(&self) -> Vec<f64> {
        let span = self.high - self.low;
        let factors: &[f64] = if span < 2.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let step = (span / MOST_TICKS as f64).ceil().max(1.0) as i32;
        (self.low.floor() as i32..=self.high.ceil() as i32)
            .filter(|power| power % step == 0)
            .flat_map(|power| factors.iter().map(move |factor| factor * 10f64.powi(power)))
            .filter(|value| (self.low..=self.high).contains(&value.log10()))
            .collect()
    }
}

fn place(axis: &Axis, value: f64) -> f64 {
    if axis.logarithmic {
        value.log10()
    } else {
        value
    }
}
