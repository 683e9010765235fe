//! One fixed colour for each strategy, from Okabe and Ito's and Paul Tol's colour-blind-safe sets.
//!
//! No palette keeps sixteen colours apart. So a peer takes the colour of our implementation of the
//! same algorithm, dashed, and every chart names each strategy beside its mark.

use plotters::style::RGBColor;

use crate::analysis::study::{COPY, without_variant};

pub(super) fn colour(strategy: &str) -> RGBColor {
    let strategy = without_variant(strategy);
    match strategy.strip_prefix("lld-").unwrap_or(strategy) {
        "input" | "input-copy" => RGBColor(0, 0, 0),
        "random" => RGBColor(150, 150, 150),
        "first-touch" => RGBColor(213, 94, 0),
        "ph" => RGBColor(230, 159, 0),
        "c3" | "hfsort" => RGBColor(86, 180, 233),
        "cdsort" => RGBColor(0, 114, 178),
        "bp-startup" => RGBColor(0, 158, 115),
        "bp-compress" => RGBColor(204, 121, 167),
        "hot" => RGBColor(136, 34, 85),
        "joint" => RGBColor(51, 34, 136),
        "bolt" => RGBColor(153, 153, 51),
        _ => RGBColor(85, 85, 85),
    }
}

pub(super) fn is_dashed(strategy: &str) -> bool {
    strategy.starts_with("lld-") || strategy == COPY
}
