//! How good an estimate is, over a whole program.

use std::cmp::Reverse;

use anyhow::Result;
use c3::ext_tsp::{self, Jump};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::truth::{Counts, Function, Truth};

/// Layouts are made from whole numbers, of which a function's greatest is this.
const GREATEST_COUNT: f64 = 1e6;

/// Laying out all of a large program for each estimate would take most of an hour.
pub(super) const LAID_OUT: usize = 200;

/// In percent.
#[derive(Serialize, Deserialize)]
pub(super) struct Scores {
    pub blocks: f64,
    pub edges: f64,
    pub ext_tsp: f64,
}

impl Scores {
    pub(super) fn of(truth: &Truth, estimate: &[Counts]) -> Result<Self> {
        Ok(Self {
            blocks: block_overlap(truth, estimate),
            edges: overlap(truth, estimate, |counts| &counts.edges),
            ext_tsp: 100.0 * ext_tsp(&truth.functions, estimate)? / truth.best_layouts,
        })
    }
}

pub(super) fn block_overlap(truth: &Truth, estimate: &[Counts]) -> f64 {
    overlap(truth, estimate, |counts| &counts.blocks)
}

fn overlap(truth: &Truth, estimate: &[Counts], part: fn(&Counts) -> &[f64]) -> f64 {
    let exact = truth.functions.iter().flat_map(|one| part(&one.exact));
    let (exact, estimate): (Vec<f64>, Vec<f64>) = exact.zip(estimate.iter().flat_map(part)).unzip();
    100.0 * counts::overlap(&exact, &estimate)
}

/// The score, on the exact counts, of the layouts that `estimate` gives the hottest functions.
pub(super) fn ext_tsp(functions: &[Function], estimate: &[Counts]) -> Result<f64> {
    let score = |(function, estimate): (&Function, &Counts)| {
        let sizes: Vec<_> = function.cfg.blocks.iter().map(|one| one.size).collect();
        let jumps = |counts: &[f64], scale: f64| -> Vec<Jump> {
            (function.cfg.edges.iter().zip(counts))
                .map(|(&(from, to), count)| Jump {
                    from,
                    to,
                    count: (count * scale).round() as u64,
                })
                .collect()
        };
        let greatest = estimate.blocks.iter().copied().fold(0.0, f64::max);
        let order = if greatest > 0.0 {
            let scale = GREATEST_COUNT / greatest;
            let whole = estimate.blocks.iter().map(|runs| (runs * scale) as u64);
            ext_tsp::order(
                &sizes,
                &Vec::from_iter(whole),
                &jumps(&estimate.edges, scale),
            )?
        } else {
            // With nothing to go by, the compiler's layout stays.
            (0..sizes.len()).collect()
        };
        Ok(ext_tsp::score(
            &order,
            &sizes,
            &jumps(&function.exact.edges, 1.0),
        )?)
    };
    let mut hottest: Vec<_> = functions.iter().zip(estimate).collect();
    hottest.sort_by_cached_key(|(one, _)| Reverse(one.exact.edges.iter().sum::<f64>() as u64));
    let scores = hottest.into_par_iter().take(LAID_OUT).map(score);
    Ok(scores.collect::<Result<Vec<f64>>>()?.iter().sum())
}
