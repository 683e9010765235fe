//! How each strategy is drawn: in the catalog's colour for it, or else in a spare one.
//!
//! A peer shares its colour with our implementation of the same algorithm, so it is dashed, and
//! every chart names each strategy beside its mark.

use std::collections::HashMap;

use catalog::{Colour, Maker, Method, Strategy, split_variant};
use plotters::style::RGBColor;

const UNKNOWN: RGBColor = RGBColor(85, 85, 85);
/// For the strategies of one page that have no fixed colour.
const SPARE: [Colour; 10] = [
    Colour::ORANGE,
    Colour::GREEN,
    Colour::SKY_BLUE,
    Colour::PINK,
    Colour::OLIVE,
    Colour::WINE,
    Colour::GREY,
    Colour::INDIGO,
    Colour::BLUE,
    Colour::VERMILION,
];

/// How one strategy is drawn.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pen {
    pub(super) colour: RGBColor,
    pub(super) is_dashed: bool,
    /// The number of its shape of mark.
    pub(super) mark: usize,
}

/// The pens of one page.
#[derive(Debug)]
pub(crate) struct Palette(HashMap<String, Pen>);

impl Palette {
    pub(crate) fn new<'a>(strategies: impl Iterator<Item = &'a str>) -> Self {
        let strategies: Vec<&str> = strategies.collect();
        let is_free = |spare: &RGBColor| strategies.iter().all(|name| colour(name) != *spare);
        let free: Vec<RGBColor> = SPARE.into_iter().map(rgb).filter(is_free).collect();
        let (mut spare, mut pens) = (free.into_iter().cycle(), HashMap::new());
        for name in strategies.into_iter().map(without_variant) {
            let mark = pens.len();
            pens.entry(name.to_owned()).or_insert_with(|| Pen {
                colour: (Some(colour(name)).filter(|&fixed| fixed != UNKNOWN))
                    .or_else(|| spare.next())
                    .unwrap_or(UNKNOWN),
                mark,
                ..Pen::fixed(name)
            });
        }
        Self(pens)
    }

    pub(super) fn pen(&self, name: &str) -> Pen {
        let name = without_variant(name);
        self.0.get(name).copied().unwrap_or(Pen::fixed(name))
    }
}

impl Pen {
    pub(super) fn fixed(strategy: &str) -> Self {
        Self {
            colour: colour(strategy),
            is_dashed: is_dashed(strategy),
            mark: 0,
        }
    }
}

pub(super) fn colour(name: &str) -> RGBColor {
    let of_method = || {
        let mut methods = Method::ALL.iter();
        Some(methods.find(|it| it.name == without_variant(name))?.colour)
    };
    let fixed = Strategy::of_stored(name).map_or_else(of_method, |strategy| strategy.colour);
    fixed.map_or(UNKNOWN, rgb)
}

pub(super) fn spare_colour(number: usize) -> RGBColor {
    rgb(SPARE[number % SPARE.len()])
}

pub(super) fn is_dashed(name: &str) -> bool {
    Strategy::of_stored(name)
        .is_some_and(|strategy| matches!(strategy.maker, Maker::Lld { .. } | Maker::Copy))
}

fn without_variant(name: &str) -> &str {
    split_variant(name).0
}

fn rgb(Colour(red, green, blue): Colour) -> RGBColor {
    RGBColor(red, green, blue)
}
