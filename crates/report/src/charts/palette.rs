//! One fixed colour for each strategy, from Okabe and Ito's and Paul Tol's colour-blind-safe sets.
//!
//! No palette keeps sixteen colours apart. So a peer takes the colour of our implementation of the
//! same algorithm, dashed, and every chart names each strategy beside its mark.

use std::collections::HashMap;

use plotters::style::RGBColor;

use crate::analysis::study::{COPY, without_variant};

const UNKNOWN: RGBColor = RGBColor(85, 85, 85);
/// For the strategies of one page that have no fixed colour.
const SPARE: [RGBColor; 10] = [
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(86, 180, 233),
    RGBColor(204, 121, 167),
    RGBColor(153, 153, 51),
    RGBColor(136, 34, 85),
    RGBColor(150, 150, 150),
    RGBColor(51, 34, 136),
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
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
        let free: Vec<RGBColor> = SPARE.into_iter().filter(is_free).collect();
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

pub(super) fn colour(strategy: &str) -> RGBColor {
    let strategy = without_variant(strategy);
    match strategy.strip_prefix("lld-").unwrap_or(strategy) {
        "input" | "input-copy" => RGBColor(0, 0, 0),
        "random" => RGBColor(150, 150, 150),
        "first-touch" | "llvm" => RGBColor(213, 94, 0),
        "ph" => RGBColor(230, 159, 0),
        "c3" | "hfsort" => RGBColor(86, 180, 233),
        "cdsort" | "ours" => RGBColor(0, 114, 178),
        "bp-startup" => RGBColor(0, 158, 115),
        "bp-compress" => RGBColor(204, 121, 167),
        "hot" => RGBColor(136, 34, 85),
        "joint" => RGBColor(51, 34, 136),
        "bolt" | "greedy" => RGBColor(153, 153, 51),
        stale if stale.starts_with("from-") => RGBColor(153, 153, 51),
        _ => UNKNOWN,
    }
}

pub(super) fn is_dashed(strategy: &str) -> bool {
    strategy.starts_with("lld-") || strategy == COPY
}
