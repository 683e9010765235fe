//! Finds room for the names of crowded points.

use plotters::style::RGBAColor;
use plotters::style::text_anchor::HPos;

use super::canvas::{Canvas, Drawn, label, line, text_width};

pub(super) type Pixel = (i32, i32);

const HEIGHT: i32 = 15;
/// Around a point's centre.
const CLEARANCE: i32 = 7;
const STEP: usize = 4;
/// In pixels of distance, what it is worth that no line runs through a name.
const CROSSING_COST: i32 = 70;

#[derive(Clone, Copy)]
pub(super) struct Area {
    pub(super) left: i32,
    pub(super) top: i32,
    pub(super) right: i32,
    pub(super) bottom: i32,
}

impl Area {
    fn around((x, y): Pixel, reach: i32) -> Self {
        Self {
            left: x - reach,
            top: y - reach,
            right: x + reach,
            bottom: y + reach,
        }
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.left < other.right
            && other.left < self.right
            && self.top < other.bottom
            && other.top < self.bottom
    }

    /// Writes the name here, with a leader line from its point.
    pub(super) fn draw(
        &self,
        canvas: &Canvas,
        name: &str,
        point: Pixel,
        leader: RGBAColor,
    ) -> Drawn {
        let end = self.end_towards(point);
        line(canvas, point, end, leader)?;
        match end.0 == self.left {
            true => label(canvas, name, (end.0 + 2, end.1), HPos::Left),
            false => label(canvas, name, (end.0 - 2, end.1), HPos::Right),
        }
    }

    /// The end of the name that is nearer to `point`, where its leader line arrives.
    fn end_towards(&self, point: Pixel) -> Pixel {
        let is_right = point.0 * 2 > self.left + self.right;
        (
            if is_right { self.right } else { self.left },
            self.top + HEIGHT / 2,
        )
    }

    fn is_crossed_by(&self, &(from, to): &(Pixel, Pixel)) -> bool {
        let steps = (distance(from, to) / 3).max(1);
        (0..=steps).any(|step| {
            let along = |from: i32, to: i32| from + (to - from) * step / steps;
            self.overlaps(&Self::around((along(from.0, to.0), along(from.1, to.1)), 0))
        })
    }
}

fn distance(from: Pixel, to: Pixel) -> i32 {
    ((from.0 - to.0).pow(2) + (from.1 - to.1).pow(2)).isqrt()
}

/// For each name, the nearest area inside `frame` that covers no point and no other name, or
/// `None` if the frame is full. It keeps off `lines` and the leader lines where that is cheap.
pub(super) fn place(
    names: &[(Pixel, String)],
    frame: Area,
    mut lines: Vec<(Pixel, Pixel)>,
) -> Vec<Option<Area>> {
    let mut taken: Vec<Area> = names
        .iter()
        .map(|&(point, _)| Area::around(point, CLEARANCE))
        .collect();
    let place_one = |(point, name): &(Pixel, String)| {
        let leader = |area: &Area| (*point, area.end_towards(*point));
        let length = |area: &Area| distance(*point, area.end_towards(*point));
        let mut candidates = areas_in(frame, text_width(name) + 4);
        candidates.sort_by_cached_key(length);
        let mut best: Option<(i32, Area)> = None;
        for area in candidates {
            if best.is_some_and(|(cost, _)| cost <= length(&area)) {
                break;
            }
            if taken.iter().any(|other| other.overlaps(&area)) {
                continue;
            }
            let is_in_the_way = |other: &&Area| {
                !other.overlaps(&Area::around(*point, 3)) && other.is_crossed_by(&leader(&area))
            };
            let crossings = lines
                .iter()
                .chain([&leader(&area)])
                .filter(|line| area.is_crossed_by(line))
                .count()
                + taken.iter().filter(is_in_the_way).count();
            let cost = length(&area) + CROSSING_COST * crossings as i32;
            if best.is_none_or(|(least, _)| cost < least) {
                best = Some((cost, area));
            }
        }
        let (_, area) = best?;
        taken.push(area);
        lines.push(leader(&area));
        Some(area)
    };
    names.iter().map(place_one).collect()
}

fn areas_in(frame: Area, width: i32) -> Vec<Area> {
    let row = |top| {
        (frame.left..=frame.right - width)
            .step_by(STEP)
            .map(move |left| Area {
                left,
                top,
                right: left + width,
                bottom: top + HEIGHT,
            })
    };
    (frame.top..=frame.bottom - HEIGHT)
        .step_by(STEP)
        .flat_map(row)
        .collect()
}
