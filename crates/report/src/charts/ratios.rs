//! One metric's ratios to the baseline: a dot and an interval for each strategy.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{self, Canvas, Drawn, GRID, INK, NAME_WIDTH, label, line, short};
use super::palette::colour;
use crate::Error;
use crate::analysis::change::{Change, Verdict};
use crate::analysis::series::{Score, Series};
use crate::analysis::study::Study;

const WIDTH: i32 = 380;
const ROW: i32 = 19;
const LEFT: i32 = NAME_WIDTH + 8;
const RIGHT: i32 = WIDTH - 52;
const TICK_SPACING: i32 = 34;

pub(super) fn draw(study: &Study, series: &Series) -> Result<String, Error> {
    let scores: Vec<&Score> = series
        .scores
        .iter()
        .filter(|score| score.strategy != study.baseline)
        .collect();
    let axis = Axis::around(scores.iter().filter_map(|score| score.overall.change));
    let bottom = ROW * scores.len() as i32 + 6;
    canvas::svg(WIDTH, bottom + 22, |canvas| {
        for tick in axis.ticks() {
            let x = axis.x(tick);
            line(
                canvas,
                (x, 2),
                (x, bottom),
                if tick == 1.0 { INK } else { GRID },
            )?;
            label(canvas, &tick.to_string(), (x, bottom + 11), HPos::Center)?;
        }
        (0..)
            .zip(&scores)
            .try_for_each(|(at, score)| row(canvas, &axis, score, ROW * at + 13))
    })
}

fn row(canvas: &Canvas, axis: &Axis, score: &Score, y: i32) -> Drawn {
    label(
        canvas,
        &short(&score.strategy),
        (NAME_WIDTH - 6, y),
        HPos::Right,
    )?;
    let Some(change) = score
        .overall
        .change
        .filter(|change| change.ratio().is_some())
    else {
        return label(canvas, "no ratio", (WIDTH - 2, y), HPos::Right);
    };
    let colour = colour(&score.strategy);
    line(canvas, (LEFT, y), (RIGHT, y), GRID.mix(0.6))?;
    if let Some((low, high)) = change.interval {
        line(
            canvas,
            (axis.x(low), y),
            (axis.x(high), y),
            colour.stroke_width(2),
        )?;
        // An end that runs off the axis has no cap.
        for x in [low, high]
            .into_iter()
            .filter(|&end| axis.holds(end))
            .map(|end| axis.x(end))
        {
            line(canvas, (x, y - 5), (x, y + 5), colour)?;
        }
    }
    let centre = (axis.x(change.value), y);
    let fill = if matches!(change.verdict, Verdict::Better | Verdict::Worse) {
        colour
    } else {
        WHITE
    };
    canvas.draw(&Circle::new(centre, 3, fill.filled()))?;
    canvas.draw(&Circle::new(centre, 3, colour.stroke_width(2)))?;
    label(
        canvas,
        &format!("{:.2}", change.value),
        (WIDTH - 2, y),
        HPos::Right,
    )
}

/// Logarithms of the least and greatest ratio shown.
struct Axis {
    low: f64,
    high: f64,
}

impl Axis {
    /// Never so narrow that a trifle looks large, nor so wide that one wild interval hides the rest.
    fn around(changes: impl Iterator<Item = Change>) -> Self {
        let (mut low, mut high) = (0.95f64, 1.05f64);
        for change in changes.filter(|change| change.ratio().is_some()) {
            let (from, to) = change.interval.unwrap_or((change.value, change.value));
            low = low.min(from.max(change.value / 2.0));
            high = high.max(to.min(change.value * 2.0));
        }
        let (low, high) = (low.max(1e-4).ln(), high.min(1e4).ln());
        let padding = (high - low) * 0.03;
        Self {
            low: low - padding,
            high: high + padding,
        }
    }

    fn holds(&self, ratio: f64) -> bool {
        (self.low..=self.high).contains(&ratio.ln())
    }

    fn x(&self, ratio: f64) -> i32 {
        let share = ((ratio.ln() - self.low) / (self.high - self.low)).clamp(0.0, 1.0);
        LEFT + (share * f64::from(RIGHT - LEFT)).round() as i32
    }

    /// The roundest ratios whose labels do not touch.
    fn ticks(&self) -> Vec<f64> {
        let roundest_first = [
            1.0, 0.1, 10.0, 0.01, 100.0, 0.5, 2.0, 0.2, 5.0, 0.05, 0.02, 0.3, 1.5, 0.8, 1.2, 0.7,
            0.6, 0.4, 0.9, 1.1, 0.95, 1.05,
        ];
        let mut ticks: Vec<f64> = Vec::new();
        for tick in roundest_first.into_iter().filter(|&tick| self.holds(tick)) {
            if ticks
                .iter()
                .all(|&other| (self.x(other) - self.x(tick)).abs() >= TICK_SPACING)
            {
                ticks.push(tick);
            }
        }
        ticks
    }
}
