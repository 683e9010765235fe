//! A start-up cost against i-TLB misses, with a named point for each strategy.

use catalog::{Strategy, TradeOffPoint};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::canvas::{self, Canvas, Drawn, GRID, INK, font, label, line, short};
use super::labels::{self, Area, Pixel};
use super::palette::{colour, is_dashed};
use crate::Error;
use crate::analysis::series::Series;
use crate::analysis::study::Study;
use crate::figures::name_of;

const PLOT: Area = Area {
    left: 62,
    top: 8,
    right: canvas::WIDTH - 14,
    bottom: 388,
};
/// The share of an axis for the points that lie far off.
const MARGIN_SHARE: f64 = 0.2;
const MARGIN_FILL: RGBColor = RGBColor(243, 243, 243);
/// More names than this do not fit.
const MOST_POINTS: usize = 40;

pub(crate) struct Front<'a> {
    pub(super) startup: &'a Series,
    pub(super) misses: &'a Series,
    points: Vec<Point<'a>>,
}

struct Point<'a> {
    strategy: &'a str,
    /// Ratios to the baseline: misses, then start-up cost.
    ratios: [f64; 2],
    part: TradeOffPoint,
}

impl Point<'_> {
    /// Whether it has a say in the range of the axes.
    fn competes(&self) -> bool {
        self.part != TradeOffPoint::FarOff
    }

    fn turn_on_line(&self) -> Option<u8> {
        match self.part {
            TradeOffPoint::OnLine(turn) => Some(turn),
            TradeOffPoint::Near | TradeOffPoint::FarOff => None,
        }
    }
}

impl<'a> Front<'a> {
    /// `None` unless some order has a ratio in both series.
    pub(super) fn new(study: &'a Study, startup: &'a Series, misses: &'a Series) -> Option<Self> {
        let point = |strategy: &'a String| {
            let is_baseline = *strategy == study.baseline;
            let ratio = |series: &Series| match is_baseline {
                true => Some(1.0),
                false => series
                    .change(strategy)?
                    .ratio()
                    .filter(|ratio| ratio.is_normal()),
            };
            Some(Point {
                strategy,
                ratios: [ratio(misses)?, ratio(startup)?],
                part: Strategy::of_stored(strategy)
                    .map_or(TradeOffPoint::Near, |strategy| strategy.trade_off_point),
            })
        };
        let mut points: Vec<_> = study.strategies.iter().filter_map(point).collect();
        // The front's names get the first choice of room.
        points.sort_by_key(|point| point.turn_on_line().is_none());
        (points.len() <= MOST_POINTS && points.iter().any(Point::competes)).then_some(Self {
            startup,
            misses,
            points,
        })
    }

    pub(super) fn draw(&self) -> Result<String, Error> {
        let x = Axis::new(&self.points, 0, PLOT.left, PLOT.right);
        let y = Axis::new(&self.points, 1, PLOT.bottom, PLOT.top);
        let pixel = |point: &Point| (x.pixel(point.ratios[0]), y.pixel(point.ratios[1]));
        let on_line = |point: &&Point| point.turn_on_line().is_some();
        let mut front: Vec<&Point> = self.points.iter().filter(on_line).collect();
        front.sort_by_key(|point| point.turn_on_line());
        let front: Vec<Pixel> = front.into_iter().map(pixel).collect();
        let names: Vec<_> = self
            .points
            .iter()
            .map(|point| (pixel(point), short(point.strategy)))
            .collect();
        let frame = Area {
            left: PLOT.left + 2,
            ..PLOT
        };
        let areas = labels::place(
            &names,
            frame,
            front.windows(2).map(|ends| (ends[0], ends[1])).collect(),
        );
        canvas::svg(PLOT.right + 14, PLOT.bottom + 44, |canvas| {
            self.draw_axes(canvas, &x, &y)?;
            if front.len() > 1 {
                let stroke = colour(Strategy::JOINT.name).stroke_width(3);
                canvas.draw(&PathElement::new(front, stroke))?;
            }
            for ((point, (at, name)), area) in self.points.iter().zip(&names).zip(areas) {
                let Some(area) = area else { continue };
                area.draw(canvas, name, *at, colour(point.strategy).mix(0.7))?;
            }
            for point in self.points.iter().rev() {
                let colour = colour(point.strategy);
                // A ring leaves room for the dot of our own implementation, which often coincides.
                canvas.draw(&match is_dashed(point.strategy) {
                    true => Circle::new(pixel(point), 6, colour.stroke_width(2)),
                    false => Circle::new(pixel(point), 4, colour.filled()),
                })?;
            }
            Ok(())
        })
    }

    fn draw_axes(&self, canvas: &Canvas, x: &Axis, y: &Axis) -> Drawn {
        let Area {
            left,
            top,
            right,
            bottom,
        } = PLOT;
        for corner in [(x.knee_pixel, bottom), (left, y.knee_pixel)] {
            canvas.draw(&Rectangle::new(
                [(corner.0, top), (right, corner.1)],
                MARGIN_FILL.filled(),
            ))?;
        }
        for (at, text) in x.ticks(44) {
            line(canvas, (at, top), (at, bottom), GRID)?;
            label(canvas, &text, (at, bottom + 12), HPos::Center)?;
        }
        for (at, text) in y.ticks(24) {
            line(canvas, (left, at), (right, at), GRID)?;
            label(canvas, &text, (left - 5, at), HPos::Right)?;
        }
        canvas.draw(&PathElement::new(
            [(left, top), (left, bottom), (right, bottom)],
            INK,
        ))?;
        let title = |series: &Series| name_of(&series.metric, series.source) + ", ratio";
        label(
            canvas,
            &title(self.misses),
            ((left + right) / 2, bottom + 33),
            HPos::Center,
        )?;
        let upright = font()
            .transform(FontTransform::Rotate270)
            .pos(Pos::new(HPos::Center, VPos::Center));
        canvas.draw(&Text::new(
            title(self.startup),
            (9, (top + bottom) / 2),
            upright,
        ))
    }
}

/// Logarithmic in two parts: wide up to the knee, where the orders compete, and squeezed beyond.
struct Axis {
    /// These three are logarithms of ratios.
    low: f64,
    knee: f64,
    high: f64,
    low_pixel: i32,
    knee_pixel: i32,
    high_pixel: i32,
}

impl Axis {
    fn new(points: &[Point], dimension: usize, low_pixel: i32, high_pixel: i32) -> Self {
        let place = |point: &Point| point.ratios[dimension].ln();
        let least = points.iter().map(place).fold(f64::MAX, f64::min);
        let most = points.iter().map(place).fold(f64::MIN, f64::max);
        let most_competing = points
            .iter()
            .filter(|point| point.competes())
            .map(place)
            .fold(least, f64::max);
        // Never so close a view that a difference of no account looks large.
        let padding = ((most_competing - least) * 0.1).max(0.02);
        let (low, knee) = (least - padding, most_competing + padding);
        let high = most + (most - knee) * 0.15;
        if (high - knee) / (high - low) <= MARGIN_SHARE {
            let high = most + padding;
            return Self {
                low,
                knee: high,
                high,
                low_pixel,
                knee_pixel: high_pixel,
                high_pixel,
            };
        }
        let knee_pixel = high_pixel - (f64::from(high_pixel - low_pixel) * MARGIN_SHARE) as i32;
        Self {
            low,
            knee,
            high,
            low_pixel,
            knee_pixel,
            high_pixel,
        }
    }

    fn pixel(&self, ratio: f64) -> i32 {
        let between =
            |share: f64, from: i32, to: i32| from + (share * f64::from(to - from)).round() as i32;
        match ratio.ln() {
            at if at <= self.knee => between(
                (at - self.low) / (self.knee - self.low),
                self.low_pixel,
                self.knee_pixel,
            ),
            at => between(
                (at - self.knee) / (self.high - self.knee),
                self.knee_pixel,
                self.high_pixel,
            ),
        }
    }

    /// In each part, the finest round ratios that stay `gap` pixels apart.
    fn ticks(&self, gap: i32) -> Vec<(i32, String)> {
        let mut ticks: Vec<(i32, String)> = Vec::new();
        for (from, to) in [(self.low, self.knee), (self.knee, self.high)] {
            let multiples = |hundredths: usize| -> Vec<(i32, String)> {
                (hundredths..=hundredths * 200)
                    .step_by(hundredths)
                    .map(|count| count as f64 / 100.0)
                    .filter(|ratio| (from..to).contains(&ratio.ln()))
                    .map(|ratio| (self.pixel(ratio), format!("{ratio:.2}")))
                    .collect()
            };
            let is_roomy = |part: &Vec<(i32, String)>| {
                !part.is_empty()
                    && part
                        .windows(2)
                        .all(|pair| (pair[0].0 - pair[1].0).abs() >= gap)
            };
            let steps = [1, 2, 5, 10, 20, 25, 50, 100, 200, 500, 1000, 10_000];
            let part = steps
                .into_iter()
                .map(multiples)
                .find(is_roomy)
                .unwrap_or_default();
            ticks.retain(|(at, _)| part.iter().all(|(other, _)| (at - other).abs() >= gap));
            ticks.extend(part);
        }
        ticks
    }
}
