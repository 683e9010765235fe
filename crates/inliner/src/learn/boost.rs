//! Gradient-boosted regression trees (Friedman, 2001).

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::columns::Row;
use crate::tree::{Column, Tree};

const DEPTH: usize = 4;
const LEARNING_RATE: f64 = 0.1;
/// Each tree sees this part of the samples, and of the columns.
const SUBSAMPLE: f64 = 0.6;
const FEWEST_IN_LEAF: u32 = 30;
/// Pulls small leaves to zero, like this many samples that were guessed right.
const SHRINKAGE: f64 = 20.0;
const BINS: usize = 64;

/// A column's values, each replaced by the position of the first limit that it does not exceed.
struct Binned {
    column: usize,
    limits: Vec<i64>,
    bins: Vec<u8>,
}

impl Binned {
    fn new(examples: &[Example], column: usize) -> Self {
        let mut values: Vec<_> = examples.iter().map(|it| it.row[column]).collect();
        values.sort_unstable();
        let mut limits: Vec<_> = (0..BINS).map(|n| values[n * values.len() / BINS]).collect();
        limits.dedup();
        let bin = |it: &Example| limits.partition_point(|&limit| limit < it.row[column]) as u8;
        Self {
            column,
            bins: examples.iter().map(bin).collect(),
            limits,
        }
    }
}

/// The pull of some samples on their prediction.
#[derive(Clone, Copy, Default)]
struct Pull {
    sum: f64,
    weight: f64,
    samples: u32,
}

impl Pull {
    fn plus(self, other: Self) -> Self {
        Self {
            sum: self.sum + other.sum,
            weight: self.weight + other.weight,
            samples: self.samples + other.samples,
        }
    }

    fn minus(self, other: Self) -> Self {
        Self {
            sum: self.sum - other.sum,
            weight: self.weight - other.weight,
            samples: self.samples - other.samples,
        }
    }

    fn step(self) -> f64 {
        self.sum / (self.weight + SHRINKAGE)
    }

    fn gain(self) -> f64 {
        self.sum * self.step()
    }
}

pub(super) struct Example {
    pub row: Row,
    /// What the trees have yet to explain.
    pub error: f64,
    pub weight: f64,
}

/// An error beyond `most_error` pulls no harder than that, which is Huber's loss.
pub(super) fn fit(
    mut examples: Vec<Example>,
    columns: &[usize],
    trees: usize,
    most_error: f64,
    seed: u64,
) -> Vec<Tree> {
    if examples.is_empty() {
        return Vec::new();
    }
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let binned = columns.iter().map(|&column| Binned::new(&examples, column));
    let binned: Vec<_> = binned.collect();
    let next_tree = |_| {
        let pull = |example: &Example| Pull {
            sum: example.weight * example.error.clamp(-most_error, most_error),
            weight: example.weight,
            samples: 1,
        };
        let pulls: Vec<_> = examples.iter().map(pull).collect();
        let members = (0..examples.len()).filter(|_| random.random_bool(SUBSAMPLE));
        let members = members.collect();
        let wanted = (binned.len() as f64 * SUBSAMPLE) as usize;
        let columns: Vec<_> = binned.choose_multiple(&mut random, wanted).collect();
        let tree = grow(members, &pulls, &columns, DEPTH);
        for example in &mut examples {
            example.error -= f64::from(tree.leaf(&example.row)) / Tree::UNIT;
        }
        tree
    };
    (0..trees).map(next_tree).collect()
}

fn grow(members: Vec<usize>, pulls: &[Pull], columns: &[&Binned], depth: usize) -> Tree {
    let whole = members.iter().map(|&it| pulls[it]);
    let whole = whole.fold(Pull::default(), Pull::plus);
    let split = (depth > 0).then(|| best_split(&members, whole, pulls, columns));
    let Some((column, bin)) = split.flatten() else {
        return Tree::Leaf((whole.step() * LEARNING_RATE * Tree::UNIT).round() as i32);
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
