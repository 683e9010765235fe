//! Grouped bars that lie on their side, so that each has room for its name and its value.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::Palette;
use super::canvas::{self, GRID, INK, WIDTH, label, line, shortened, text_width};
use crate::pivot::quantity::{CHANGE, Quantity};
use crate::{Error, Grid, Source};

const ROW: i32 = 18;
const GROUP_HEADING: i32 = 28;
const NAME_CHARS: usize = 26;

/// Where a bar ends, and then its interval. A change grows from the baseline, to either side; any
/// other value from zero.
fn lengths(cell: &Quantity) -> [f64; 3] {
    let origin = if cell.unit == CHANGE { 1.0 } else { 0.0 };
    let interval = cell.change.and_then(|change| change.interval);
    let (low, high) = interval.unwrap_or((cell.value, cell.value));
    [cell.value, low, high].map(|value| value - origin)
}

pub(super) fn draw(grid: &Grid, palette: &Palette) -> Result<String, Error> {
    let names: Vec<String> = (grid.rows.iter())
        .map(|name| shortened(name, NAME_CHARS))
        .collect();
    let cells = || grid.cells.iter().flatten().flatten();
    let left = names.iter().map(|name| text_width(name)).max().unwrap_or(0) + 10;
    let values = cells().map(|cell| text_width(&cell.brief()));
    let right = WIDTH - values.max().unwrap_or(0).min(WIDTH / 4) - 12;
    let group_height = GROUP_HEADING + ROW * names.len() as i32;
    canvas::svg(
        WIDTH,
        group_height * grid.columns.len() as i32 + 8,
        |canvas| {
            canvas.fill(&WHITE)?;
            for column in 0..grid.columns.len() {
                let group = || grid.cells.iter().map(|row| row[column].as_ref());
                // Groups of one unit share a scale.
                let unit = group().flatten().next().map(|cell| &cell.unit);
                let (low, high) = (cells()
                    .filter(|cell| Some(&cell.unit) == unit)
                    .flat_map(lengths))
                .fold((0f64, 0f64), |(low, high), x| (low.min(x), high.max(x)));
                let x = |length: f64| {
                    let share = (length - low) / (high - low).max(f64::MIN_POSITIVE);
                    left + (share.clamp(0.0, 1.0) * f64::from(right - left)).round() as i32
                };
                let top = group_height * column as i32;
                let mut heading = shortened(&grid.heading(column), 48);
                if (group().flatten()).any(|cell| cell.source == Source::Simulated) {
                    heading += " (simulated)";
                }
                label(canvas, &heading, (2, top + 15), HPos::Left)?;
                line(canvas, (2, top + 24), (WIDTH - 2, top + 24), GRID)?;
                for (at, cell) in group().enumerate() {
                    let y = top + GROUP_HEADING + ROW * at as i32 + ROW / 2;
                    label(canvas, &names[at], (left - 6, y), HPos::Right)?;
                    let text = cell.map_or("–".into(), Quantity::brief);
                    label(canvas, &text, (WIDTH - 2, y), HPos::Right)?;
                    let (zero, [end, from, to]) = (x(0.0), cell.map_or([0.0; 3], lengths).map(x));
                    let corners = [(zero.min(end), y - 6), (zero.max(end), y + 6)];
                    let pen = palette.pen(&grid.rows[at]);
                    // As a peer's line is dashed, so its bar is hollow.
                    let style = match pen.is_dashed {
                        true => pen.colour.stroke_width(2),
                        false => pen.colour.filled(),
                    };
                    canvas.draw(&Rectangle::new(corners, style))?;
                    if from != to {
                        // On white, so that it shows on a dark bar too.
                        line(canvas, (from, y), (to, y), WHITE.stroke_width(4))?;
                        line(canvas, (from, y), (to, y), INK.stroke_width(2))?;
                    }
                }
                let ends = [top + GROUP_HEADING, top + group_height].map(|y| (x(0.0), y));
                line(canvas, ends[0], ends[1], INK)?;
            }
            Ok(())
        },
    )
}
