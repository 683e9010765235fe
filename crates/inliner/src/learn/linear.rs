//! Robust least squares, for the weights of the linear guess.

use super::sample::Sample;
use crate::columns::Inputs;
use crate::guess::{Guesser, Term, Weights};
use crate::question::COST_FEATURES;

/// Each gives less weight to the samples that the last one missed by far.
const REFITS: usize = 8;
/// Gauss-Seidel sweeps over the normal equations. The terms are much alike, so it takes many.
const SWEEPS: usize = 20_000;
/// Keeps the weight of a term that hardly occurs near zero.
const RIDGE: f64 = 0.05;

pub(super) fn fit(samples: &[Sample], inputs: Inputs) -> Guesser {
    let mut terms = vec![Term::Constant];
    match inputs {
        Inputs::Scalar => terms.push(Term::PlainCost),
        _ => terms.extend((0..COST_FEATURES).map(Term::Input)),
    }
    let emitted = samples.iter().filter(|it| it.callee_bytes > 0.0);
    Guesser {
        growth: weights(&terms, samples.iter(), |it| it.growth),
        size: weights(&terms, emitted, |it| it.callee_bytes),
    }
}

fn weights<'a>(
    terms: &[Term],
    samples: impl Iterator<Item = &'a Sample>,
    target: fn(&Sample) -> f64,
) -> Weights {
    // Large callees err by more, so each row is in units of its own likely error.
    let scaled = |sample: &Sample| {
        let scale = 10.0 + (sample.question.plain_cost().abs() as f64).powf(0.7);
        let values = terms
            .iter()
            .map(|term| term.value(&sample.question) / scale);
        (values.collect::<Vec<_>>(), target(sample) / scale)
    };
    let rows: Vec<_> = samples.map(scaled).collect();
    let mut solution = vec![0.0; terms.len()];
    for _ in 0..REFITS {
        let (mut gram, mut right) = (
            vec![vec![0.0; terms.len()]; terms.len()],
            vec![0.0; terms.len()],
        );
        for (values, target) in &rows {
            let trust = 1.0 / (target - dot(values, &solution)).abs().max(0.3);
            for (n, value) in values.iter().enumerate().filter(|(_, it)| **it != 0.0) {
                right[n] += trust * value * target;
                for (sum, other) in gram[n].iter_mut().zip(values) {
                    *sum += trust * value * other;
                }
            }
        }
        for n in (0..terms.len()).cycle().take(SWEEPS * terms.len()) {
            let residual = right[n] - dot(&gram[n], &solution) - RIDGE * solution[n];
            solution[n] += residual / (gram[n][n] + RIDGE);
        }
    }
    let rounded = solution.iter().map(|it| (it * 1000.0).round() / 1000.0);
    let named = terms.iter().copied().zip(rounded);
    named.filter(|&(_, weight)| weight != 0.0).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    std::iter::zip(a, b).map(|(a, b)| a * b).sum()
}
