//! Where in the code a workload's pages lie: a strip for each strategy, and its start magnified.

use std::ops::Range;

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{self, Canvas, Drawn, NAME_WIDTH, label, short};
use super::palette::colour;
use crate::figures::amount;
use crate::{Error, Footprint};

pub(super) const WIDTH: i32 = 1180;
const TOP: i32 = 26;
pub(super) const ROW: i32 = 22;
pub(super) const STRIP: i32 = 18;
const WHOLE: Range<i32> = NAME_WIDTH..NAME_WIDTH + 768;
const MAGNIFIED: Range<i32> = WHOLE.end + 16..WHOLE.end + 16 + 224;
/// The magnified strip shows one part in this many.
const ZOOM: usize = 8;
const PAPER: RGBColor = RGBColor(241, 241, 241);

pub(super) fn draw(footprints: &[&Footprint]) -> Result<String, Error> {
    let text_bytes = footprints[0].text_bytes as f64;
    canvas::svg(WIDTH, TOP + ROW * footprints.len() as i32, |canvas| {
        label(
            canvas,
            &format!("all {} of code", amount(text_bytes, "bytes")),
            (WHOLE.start, 13),
            HPos::Left,
        )?;
        label(
            canvas,
            &format!("its first {}", amount(text_bytes / ZOOM as f64, "bytes")),
            (MAGNIFIED.start, 13),
            HPos::Left,
        )?;
        label(canvas, "touched", (WIDTH - 2, 13), HPos::Right)?;
        for (at, Footprint { strategy, map, .. }) in (0..).zip(footprints) {
            let top = TOP + ROW * at;
            let touched =
                map.iter().map(|&percent| f64::from(percent)).sum::<f64>() / map.len() as f64;
            label(
                canvas,
                &short(strategy),
                (NAME_WIDTH - 6, top + STRIP / 2),
                HPos::Right,
            )?;
            strip(canvas, map, WHOLE, top, colour(strategy))?;
            strip(
                canvas,
                &map[..map.len().div_ceil(ZOOM)],
                MAGNIFIED,
                top,
                colour(strategy),
            )?;
            label(
                canvas,
                &format!("{touched:.1}%"),
                (WIDTH - 2, top + STRIP / 2),
                HPos::Right,
            )?;
        }
        Ok(())
    })
}

/// One outline for all the bars keeps the page small.
pub(super) fn strip(
    canvas: &Canvas,
    bins: &[u8],
    span: Range<i32>,
    top: i32,
    colour: RGBColor,
) -> Drawn {
    let floor = top + STRIP;
    let x = |bin: usize| span.start + (bin * span.len() / bins.len()) as i32;
    // Rounded up, so that a single touched page stays visible.
    let heights: Vec<i32> = bins
        .iter()
        .map(|&percent| (i32::from(percent.min(100)) * STRIP + 99) / 100)
        .collect();
    let mut outline = vec![(span.start, floor)];
    let mut bin = 0;
    for level in heights.chunk_by(|a, b| a == b) {
        outline.extend([
            (x(bin), floor - level[0]),
            (x(bin + level.len()), floor - level[0]),
        ]);
        bin += level.len();
    }
    outline.push((span.end, floor));
    canvas.draw(&Rectangle::new(
        [(span.start, top), (span.end, floor)],
        PAPER.filled(),
    ))?;
    canvas.draw(&Polygon::new(outline, colour.filled()))
}
