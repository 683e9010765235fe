//! Pages needed against functions entered, with each curve named at its end.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{self, GRID, INK, NAME_WIDTH, WIDTH, font, label, line, short};
use super::palette::{Pen, colour};
use crate::{Error, Footprint};

const LABEL_HEIGHT: i32 = 15;
/// Between a curve's end and its name, for the line that joins them.
const LEADER: i32 = 38;

pub(super) fn draw(footprints: &[&Footprint]) -> Result<String, Error> {
    let points = || footprints.iter().flat_map(|footprint| &footprint.curve);
    let most_entries = points()
        .map(|point| i64::from(point.0))
        .max()
        .unwrap_or(0)
        .max(1);
    let most_pages = points()
        .map(|point| i64::from(point.1))
        .max()
        .unwrap_or(0)
        .max(1);
    let plot_bottom = (LABEL_HEIGHT * footprints.len() as i32 + 20).max(310);
    canvas::svg(WIDTH, plot_bottom + 42, |canvas| {
        let mut chart = ChartBuilder::on(canvas)
            .margin_top(10)
            .margin_right(NAME_WIDTH + LEADER)
            .x_label_area_size(42)
            .y_label_area_size(54)
            .build_cartesian_2d(0..most_entries, 0..most_pages + most_pages / 25 + 1)?;
        chart
            .configure_mesh()
            .x_labels(5)
            .y_labels(7)
            .max_light_lines(1)
            .light_line_style(TRANSPARENT)
            .bold_line_style(GRID)
            .axis_style(INK)
            .label_style(font())
            .x_desc("functions entered")
            .y_desc("pages")
            .draw()?;

        let mut ends = Vec::new();
        for footprint in footprints {
            let curve = footprint
                .curve
                .iter()
                .map(|&(entries, pages)| chart.backend_coord(&(entries.into(), pages.into())));
            let path: Vec<(i32, i32)> = curve.collect();
            ends.extend(path.last().map(|&end| (end, footprint.strategy.as_str())));
            Pen::fixed(&footprint.strategy).stroke(canvas, path)?;
        }
        ends.sort_by_key(|&((_, y), _)| y);
        let heights = spread(ends.iter().map(|&((_, y), _)| y).collect(), plot_bottom);
        let name_x = WIDTH - NAME_WIDTH;
        for ((end, strategy), y) in ends.into_iter().zip(heights) {
            line(canvas, end, (name_x - 22, y), colour(strategy).mix(0.45))?;
            Pen::fixed(strategy).stroke(canvas, vec![(name_x - 22, y), (name_x - 4, y)])?;
            label(canvas, &short(strategy), (name_x, y), HPos::Left)?;
        }
        Ok(())
    })
}

/// Moves labels, sorted from the top, apart: down where they touch, then up from `bottom`.
fn spread(mut heights: Vec<i32>, bottom: i32) -> Vec<i32> {
    let mut free = i32::MIN;
    for y in &mut heights {
        *y = free.max(*y);
        free = *y + LABEL_HEIGHT;
    }
    free = bottom;
    for y in heights.iter_mut().rev() {
        *y = free.min(*y);
        free = *y - LABEL_HEIGHT;
    }
    heights
}
