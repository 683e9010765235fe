//! A chart that a page declares.

use serde::Serialize;

use super::{Palette, Strips, bars, plane, strips};
use crate::{Error, Grid, Points};

#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Shape {
    Bars(Grid),
    Lines(Points),
    Scatter(Points),
    Strips(Strips),
}

pub(crate) struct Plot<'a> {
    /// Its position on the page, from 1.
    pub(crate) number: usize,
    pub(crate) caption: &'a str,
    pub(crate) shape: &'a Shape,
    pub(crate) palette: &'a Palette,
}

impl Plot<'_> {
    pub(super) fn draw(&self) -> Result<String, Error> {
        match self.shape {
            Shape::Bars(grid) => bars::draw(grid, self.palette),
            Shape::Strips(chart) => strips::draw(chart),
            Shape::Lines(points) => plane::draw(points, true, self.palette),
            Shape::Scatter(points) => plane::draw(points, false, self.palette),
        }
    }
}
