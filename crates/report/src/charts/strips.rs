//! Strips of bars under one ruler of named parts: a run and its phases, or a file and its sections.

use std::ops::Range;

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;
use serde::Serialize;

use super::canvas::{self, NAME_WIDTH, label, shortened, text_width};
use super::map::{ROW, STRIP, WIDTH, strip};
use super::palette::spare_colour;
use crate::Error;

const SPAN: Range<i32> = NAME_WIDTH..WIDTH - 2;
/// A narrower part has no name, so that the legend stays short.
const LEAST_NAMED_SHARE: f64 = 0.004;
const UNNAMED: RGBColor = RGBColor(210, 210, 210);
const BARS: RGBColor = RGBColor(70, 70, 70);
const SWATCH: i32 = 12;

/// A chart of what lies where along one axis.
#[derive(Debug, Serialize)]
pub struct Strips {
    /// Each with the share of the axis at which it starts. It lasts until the next.
    pub parts: Vec<(String, f64)>,
    /// Each with the heights of its bars, from 0 to 1.
    pub rows: Vec<(String, Vec<f64>)>,
}

pub(super) fn draw(Strips { parts, rows }: &Strips) -> Result<String, Error> {
    let ends = parts.iter().skip(1).map(|part| part.1).chain([1.0]);
    let named = parts
        .iter()
        .zip(ends)
        .filter(|((_, start), end)| end - start >= LEAST_NAMED_SHARE);
    let (mut legend, mut corner) = (Vec::new(), (SPAN.start, 0));
    for (number, ((name, start), end)) in named.enumerate() {
        let name = shortened(name, 40);
        let width = SWATCH + text_width(&name) + 24;
        if corner.0 + width > SPAN.end {
            corner = (SPAN.start, corner.1 + ROW);
        }
        legend.push((name, *start..end, spare_colour(number), corner));
        corner.0 += width;
    }
    let ruler = corner.1 + ROW;
    let x = |share: f64| SPAN.start + (share.clamp(0.0, 1.0) * SPAN.len() as f64).round() as i32;
    canvas::svg(WIDTH, ruler + ROW * (rows.len() as i32 + 1), |canvas| {
        let fill =
            |corners, colour: &RGBColor| canvas.draw(&Rectangle::new(corners, colour.filled()));
        fill([(SPAN.start, ruler), (SPAN.end, ruler + STRIP)], &UNNAMED)?;
        for (name, shares, colour, (left, top)) in &legend {
            fill(
                [(*left, top + 4), (left + SWATCH, top + 4 + SWATCH)],
                colour,
            )?;
            label(canvas, name, (left + SWATCH + 4, top + 10), HPos::Left)?;
            fill(
                [(x(shares.start), ruler), (x(shares.end), ruler + STRIP)],
                colour,
            )?;
        }
        for (top, (name, heights)) in (1..).map(|row| ruler + ROW * row).zip(rows) {
            let percentages =
                Vec::from_iter(heights.iter().map(|height| (height * 100.0).ceil() as u8));
            label(canvas, name, (NAME_WIDTH - 6, top + STRIP / 2), HPos::Right)?;
            strip(canvas, &percentages, SPAN, top, BARS)?;
        }
        Ok(())
    })
}
