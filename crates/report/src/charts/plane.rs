//! Lines and scatter plots. Each series has a shape of mark as well as a colour, and a key below.

use std::collections::BTreeSet;

use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{self, Canvas, Drawn, GRID, INK, WIDTH, label, line, shortened, text_width};
use super::labels::{self, Area, Pixel};
use super::palette::{Palette, Pen};
use super::scale::Scale;
use crate::pivot::points::Axis;
use crate::{Error, Points};

const TOP: i32 = 26;
const BOTTOM: i32 = 260;
const RIGHT: i32 = WIDTH - 14;
const KEY_TOP: i32 = BOTTOM + 56;
const KEY_ROW: i32 = 18;
const KEY_SAMPLE: i32 = 30;
/// A line through more points than this gets marks on only some.
const MOST_MARKS: usize = 16;

pub(super) fn draw(points: &Points, joined: bool, palette: &Palette) -> Result<String, Error> {
    let all = || points.series.iter().flat_map(|(_, points)| points);
    let across = Scale::new(&points.x, all().map(|point| point.0));
    let up = Scale::new(&points.y, all().map(|point| point.1));
    let widths = up.ticks().into_iter().map(|(_, text)| text_width(&text));
    let left = widths.max().unwrap_or(0).min(WIDTH / 3) + 10;
    let key = key(points);
    let height = key.last().map_or(KEY_TOP, |&((_, y), _)| y + KEY_ROW);
    let pixel = |&(x, y): &(f64, f64)| (across.pixel(x, (left, RIGHT)), up.pixel(y, (BOTTOM, TOP)));
    let path_of =
        |series: &[(f64, f64)]| Vec::from_iter(BTreeSet::from_iter(series.iter().map(pixel)));
    canvas::svg(WIDTH, height, |canvas| {
        canvas.fill(&WHITE)?;
        frame(canvas, &across, &up, left)?;
        let y_title = title(&points.y, all().any(|point| point.1 == 0.0));
        label(canvas, &y_title, (2, 11), HPos::Left)?;
        let x_title = title(&points.x, all().any(|point| point.0 == 0.0));
        label(canvas, &x_title, (WIDTH / 2, BOTTOM + 32), HPos::Center)?;
        let named = points
            .named
            .iter()
            .map(|(at, name)| (pixel(at), canvas::short(name)));
        let paths = points.series.iter().map(|(_, series)| path_of(series));
        name_points(canvas, named.collect(), paths.collect(), joined, left)?;
        for ((name, series), ((x, y), text)) in points.series.iter().zip(&key) {
            let pen = palette.pen(name);
            let path = path_of(series);
            let mut step = 1;
            if joined {
                step = path.len().div_ceil(MOST_MARKS).max(1);
                pen.stroke(canvas, path.clone())?;
                pen.stroke(canvas, vec![(*x, *y), (x + KEY_SAMPLE - 6, *y)])?;
            }
            for &centre in path.iter().step_by(step) {
                pen.mark(canvas, centre)?;
            }
            pen.mark(canvas, (x + KEY_SAMPLE / 2 - 3, *y))?;
            label(canvas, text, (x + KEY_SAMPLE, *y), HPos::Left)?;
        }
        Ok(())
    })
}

/// Puts each name near its point, clear of the others and of the series.
fn name_points(
    canvas: &Canvas,
    named: Vec<(Pixel, String)>,
    paths: Vec<Vec<Pixel>>,
    joined: bool,
    left: i32,
) -> Drawn {
    let frame = Area {
        left: left + 2,
        top: TOP,
        right: RIGHT,
        bottom: BOTTOM,
    };
    let marks = paths
        .iter()
        .flatten()
        .map(|&(x, y)| ((x - 4, y), (x + 4, y)));
    let strokes = paths
        .iter()
        .filter(|_| joined)
        .flat_map(|path| path.windows(2));
    let in_the_way = marks.chain(strokes.map(|ends| (ends[0], ends[1])));
    let areas = labels::place(&named, frame, in_the_way.collect());
    for ((at, name), area) in named.iter().zip(areas) {
        area.map_or(Ok(()), |area| area.draw(canvas, name, *at, INK.mix(0.4)))?;
    }
    Ok(())
}

fn title(axis: &Axis, has_zero: bool) -> String {
    let remark = match (axis.logarithmic, has_zero) {
        (true, true) => ", log scale, 0 on the edge",
        (true, false) => ", log scale",
        (false, _) => "",
    };
    shortened(&axis.label, 44) + remark
}

fn frame(canvas: &Canvas, across: &Scale, up: &Scale, left: i32) -> Drawn {
    for (value, text) in up.ticks() {
        let y = up.pixel(value, (BOTTOM, TOP));
        line(canvas, (left, y), (RIGHT, y), GRID)?;
        label(canvas, &text, (left - 6, y), HPos::Right)?;
    }
    let mut free = 0;
    for (value, text) in across.ticks() {
        let (x, reach) = (across.pixel(value, (left, RIGHT)), text_width(&text) / 2);
        let centre = x.min(WIDTH - reach);
        if centre - reach >= free {
            line(canvas, (x, TOP), (x, BOTTOM), GRID)?;
            label(canvas, &text, (centre, BOTTOM + 13), HPos::Center)?;
            free = centre + reach + 6;
        }
    }
    let axes = [(left, TOP), (left, BOTTOM), (RIGHT, BOTTOM)];
    canvas.draw(&PathElement::new(axes, INK))
}

/// Each series' place in the key, which wraps like text.
fn key(points: &Points) -> Vec<(Pixel, String)> {
    let (mut x, mut y) = (4, KEY_TOP);
    let entry = |(name, _): &(String, _)| {
        let text = shortened(name, 52);
        let width = KEY_SAMPLE + text_width(&text) + 10;
        if x > 4 && x + width > WIDTH {
            (x, y) = (4, y + KEY_ROW);
        }
        x += width;
        ((x - width, y), text)
    };
    points.series.iter().map(entry).collect()
}

impl Pen {
    pub(super) fn stroke(&self, canvas: &Canvas, path: Vec<Pixel>) -> Drawn {
        let style = self.colour.stroke_width(2);
        if self.is_dashed {
            canvas.draw(&DashedPathElement::new(path, 7, 4, style))
        } else {
            canvas.draw(&PathElement::new(path, style))
        }
    }

    fn mark(&self, canvas: &Canvas, (x, y): Pixel) -> Drawn {
        const OUTLINES: [&[Pixel]; 5] = [
            &[(-3, -3), (3, -3), (3, 3), (-3, 3)],
            &[(0, -5), (4, 3), (-4, 3)],
            &[(0, -5), (4, 0), (0, 5), (-4, 0)],
            &[(0, 5), (4, -3), (-4, -3)],
            &[(-4, -4), (4, -4), (-4, 4), (4, 4)],
        ];
        let shapes = OUTLINES.len() + 1;
        let is_filled = !self.is_dashed && (self.mark / shapes).is_multiple_of(2);
        let style = match is_filled {
            true => self.colour.filled(),
            false => self.colour.stroke_width(1),
        };
        let Some(outline) = (self.mark % shapes).checked_sub(1).map(|at| OUTLINES[at]) else {
            return canvas.draw(&Circle::new((x, y), 3, style));
        };
        let corners: Vec<Pixel> = (outline.iter().chain(&outline[..1]))
            .map(|(right, down)| (x + right, y + down))
            .collect();
        match is_filled {
            true => canvas.draw(&Polygon::new(corners, style)),
            false => canvas.draw(&PathElement::new(corners, style)),
        }
    }
}
