//! Gradient-boosted trees (Friedman, 2001) for the question "does inlining save bytes?".
//!
//! Each sample weighs as many bytes as it saves or costs. The fitted odds are then the bytes
//! expected to be saved over those expected to be lost, and exceed 1 just where inlining pays
//! on average. Unlike a regression on bytes, this spends nothing on how bad a bad call is.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::samples::Sample;
use crate::columns::{self, Inputs, Row};
use crate::model::{Column, Model, Tree};

const TREES: usize = 100;
const DEPTH: usize = 5;
const LEARNING_RATE: f64 = 0.12;
/// Each tree sees this part of the samples, and of the columns.
const SUBSAMPLE: f64 = 0.6;
const FEWEST_IN_LEAF: u32 = 30;
/// Pulls small leaves to zero, like this many bytes of undecided samples.
const SHRINKAGE: f64 = 1000.0;
/// One freak result must not outvote a hundred ordinary ones.
const MOST_WEIGHT: f64 = 100.0;
const BINS: usize = 64;

/// A column's values, each replaced by the position of the first limit that it does not exceed.
struct Binned {
    column: usize,
    limits: Vec<i64>,
    bins: Vec<u8>,
}

impl Binned {
    fn new(rows: &[Row], column: usize) -> Self {
        let mut values: Vec<_> = rows.iter().map(|row| row[column]).collect();
        values.sort_unstable();
        let mut limits: Vec<_> = (0..BINS).map(|n| values[n * values.len() / BINS]).collect();
        limits.dedup();
        let bin = |row: &Row| limits.partition_point(|&limit| limit < row[column]) as u8;
        Self {
            column,
            bins: rows.iter().map(bin).collect(),
            limits,
        }
    }
}

/// The derivatives of the loss, summed over some samples.
#[derive(Clone, Copy, Default)]
struct Pull {
    slope: f64,
    curvature: f64,
    samples: u32,
}

impl Pull {
    fn plus(self, other: Self) -> Self {
        Self {
            slope: self.slope + other.slope,
            curvature: self.curvature + other.curvature,
            samples: self.samples + other.samples,
        }
    }

    fn minus(self, other: Self) -> Self {
        Self {
            slope: self.slope - other.slope,
            curvature: self.curvature - other.curvature,
            samples: self.samples - other.samples,
        }
    }

    fn step(self) -> f64 {
        self.slope / (self.curvature + SHRINKAGE)
    }

    fn gain(self) -> f64 {
        self.slope * self.step()
    }
}

pub(crate) fn fit(samples: &[&Sample], inputs: Inputs, seed: u64) -> Model {
    if samples.is_empty() {
        return Model::new(Vec::new());
    }
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let rows: Vec<_> = samples
        .iter()
        .map(|it| columns::row(&it.question))
        .collect();
    let allowed = columns::allowed(inputs).into_iter();
    let binned: Vec<_> = allowed.map(|column| Binned::new(&rows, column)).collect();
    let mut odds = vec![0.0; samples.len()];
    let mut trees = Vec::new();
    for _ in 0..TREES {
        let pulls: Vec<_> = std::iter::zip(samples, &odds)
            .map(|(it, &odds)| pull(it, odds))
            .collect();
        let members = (0..samples.len()).filter(|_| random.random_bool(SUBSAMPLE));
        let members = members.collect();
        let wanted = (binned.len() as f64 * SUBSAMPLE) as usize;
        let columns: Vec<_> = binned.choose_multiple(&mut random, wanted).collect();
        let tree = grow(members, &pulls, &columns, DEPTH);
        for (odds, row) in odds.iter_mut().zip(&rows) {
            *odds += f64::from(tree.leaf(row)) / Model::UNIT;
        }
        trees.push(tree);
    }
    Model::new(trees)
}

/// Of the weighted logistic loss.
fn pull(sample: &Sample, odds: f64) -> Pull {
    let weight = sample.bytes().abs().min(MOST_WEIGHT);
    let belief = 1.0 / (1.0 + (-odds).exp());
    Pull {
        slope: weight * (f64::from(sample.bytes() < 0.0) - belief),
        curvature: weight * belief * (1.0 - belief),
        samples: 1,
    }
}

fn grow(members: Vec<usize>, pulls: &[Pull], columns: &[&Binned], depth: usize) -> Tree {
    let whole = members.iter().map(|&it| pulls[it]);
    let whole = whole.fold(Pull::default(), Pull::plus);
    let split = (depth > 0).then(|| best_split(&members, whole, pulls, columns));
    let Some((column, bin)) = split.flatten() else {
        return Tree::Leaf((whole.step() * LEARNING_RATE * Model::UNIT).round() as i32);
    };
    let is_low = |&member: &usize| usize::from(column.bins[member]) <= bin;
    let (low, high) = members.into_iter().partition(is_low);
    let [low, high] = [low, high].map(|side| Box::new(grow(side, pulls, columns, depth - 1)));
    Tree::Split(Column(column.column), column.limits[bin], low, high)
}

fn best_split<'a>(
    members: &[usize],
    whole: Pull,
    pulls: &[Pull],
    columns: &[&'a Binned],
) -> Option<(&'a Binned, usize)> {
    let (mut best, mut best_gain) = (None, whole.gain());
    for &column in columns {
        let mut histogram = [Pull::default(); BINS + 1];
        for &member in members {
            let bin = &mut histogram[usize::from(column.bins[member])];
            *bin = bin.plus(pulls[member]);
        }
        let mut low = Pull::default();
        for (bin, &pull) in histogram[..column.limits.len()].iter().enumerate() {
            low = low.plus(pull);
            let high = whole.minus(low);
            let gain = low.gain() + high.gain();
            if gain > best_gain && low.samples.min(high.samples) >= FEWEST_IN_LEAF {
                (best, best_gain) = (Some((column, bin)), gain);
            }
        }
    }
    best
}
