//! What two sequences of pieces save by lying side by side.
//!
//! Slide a page along an order. Wherever it stands, it comes into memory with its earliest piece,
//! so in each trace it costs the highest price under it. The sum over all its positions is the
//! page-fault area, averaged over where pages may begin. A page that straddles the joint of two
//! sequences is paid for once, not twice, which saves the lower of its two prices.
//!
//! The kernel reads ahead of a fault and not behind it. So a piece that runs before all those in
//! the page behind it costs a fault besides.

use super::blocks::Block;
use crate::x86_64::FAULT_AROUND_BYTES;

/// A page, here, is all that one fault maps.
const PAGE_BYTES: f32 = FAULT_AROUND_BYTES as f32;
/// A fault costs as much as this many bytes of the piece that takes it.
const FAULT_BYTES: f32 = 4096.0;
/// Traces are priced this many at a time, which the compiler vectorises.
const LANES: usize = 16;

type Prices = [f32; LANES];

pub(super) struct Pieces {
    bytes: Vec<f32>,
    /// For each group of traces, every piece's prices; 0 where a trace does not use it.
    groups: Vec<Vec<Prices>>,
}

impl Pieces {
    pub(super) fn new(blocks: &[Block], traces: usize) -> Self {
        let mut groups = vec![vec![[0.0; LANES]; blocks.len()]; traces.div_ceil(LANES)];
        for (piece, block) in blocks.iter().enumerate() {
            for &(trace, price) in &block.prices {
                groups[trace as usize / LANES][piece][trace as usize % LANES] = price;
            }
        }
        let bytes = blocks.iter().map(|block| block.bytes as f32).collect();
        Self { bytes, groups }
    }

    pub(super) fn len(&self) -> usize {
        self.bytes.len()
    }

    pub(super) fn earliness(&self, piece: usize) -> f32 {
        self.groups.iter().flat_map(|prices| prices[piece]).sum()
    }

    /// The other pieces whose prices differ least from those of `piece`.
    pub(super) fn most_like(&self, piece: usize, count: usize) -> Vec<usize> {
        let distance = |other: usize| -> f32 {
            let apart =
                |prices: &Vec<_>| each(&prices[piece], &prices[other], |a, b| (a - b).abs());
            self.groups.iter().flat_map(apart).sum()
        };
        let others = (0..self.len()).filter(|&other| other != piece);
        let mut others: Vec<_> = others
            .map(|other| (distance(other).to_bits(), other))
            .collect();
        if count < others.len() {
            others.select_nth_unstable(count);
        }
        others.iter().take(count).map(|&(_, other)| other).collect()
    }

    /// How much less `stretch` costs between `left` and `right` than alone.
    pub(super) fn saving_between<'a>(
        &self,
        left: impl DoubleEndedIterator<Item = &'a usize> + Clone,
        stretch: &'a [usize],
        right: impl Iterator<Item = &'a usize> + Clone,
    ) -> f32 {
        let mut saving = 0.0;
        let mut end = Vec::with_capacity(32);
        for prices in &self.groups {
            self.read_end(prices, left.clone(), &mut end);
            saving += self.joint(prices, &end, stretch.iter());
            saving -= self.joint(prices, &end, right.clone());
            self.read_end(prices, left.clone().chain(stretch), &mut end);
            saving += self.joint(prices, &end, right.clone());
        }
        saving
    }

    /// For each piece in the last page of `left`, from the back: how far a page can reach past the
    /// joint and still hold some of it, and the highest prices from it to the joint.
    fn read_end<'a>(
        &self,
        prices: &[Prices],
        left: impl DoubleEndedIterator<Item = &'a usize>,
        end: &mut Vec<(f32, Prices)>,
    ) {
        end.clear();
        let (mut reach, mut highest) = (PAGE_BYTES, [0.0; LANES]);
        for &piece in left.rev() {
            highest = each(&highest, &prices[piece], higher);
            end.push((reach, highest));
            reach -= self.bytes[piece];
            if reach <= 0.0 {
                break;
            }
        }
    }

    fn joint<'a>(
        &self,
        prices: &[Prices],
        left_end: &[(f32, Prices)],
        mut right: impl Iterator<Item = &'a usize>,
    ) -> f32 {
        let (mut saved, mut highest) = ([0.0; LANES], [0.0; LANES]);
        // How far past the joint the page reaches, and the pieces met so far do.
        let (mut at, mut covered) = (0.0, 0.0);
        for (reach, left) in left_end.iter().rev() {
            while at < *reach {
                if at >= covered {
                    let Some(&piece) = right.next() else {
                        covered = PAGE_BYTES;
                        continue;
                    };
                    for (lane, &price) in prices[piece].iter().enumerate() {
                        let is_spared = (price > highest[lane]) & (price <= left[lane]);
                        saved[lane] += if is_spared { FAULT_BYTES * price } else { 0.0 };
                    }
                    highest = each(&highest, &prices[piece], higher);
                    covered += self.bytes[piece];
                }
                let width = lower(*reach, covered) - at;
                saved = each(&saved, &each(left, &highest, lower), |sum, price| {
                    sum + width * price
                });
                at += width;
            }
        }
        saved.iter().sum()
    }
}

#[inline]
fn each(a: &Prices, b: &Prices, combine: impl Fn(f32, f32) -> f32) -> Prices {
    std::array::from_fn(|lane| combine(a[lane], b[lane]))
}

// One instruction each, which `f32::max` and `f32::min` are not, for the sake of NaN.
#[inline]
fn higher(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline]
fn lower(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mix::mix;

    const STEP: usize = 1024;

    /// The cost by its definition: a page at every position, and a fault for each early piece.
    fn cost(pieces: &Pieces, order: &[usize]) -> f32 {
        let page = PAGE_BYTES as usize / STEP;
        let mut cost = 0.0;
        for lane in 0..LANES {
            let mut line = vec![0.0; page];
            for &piece in order {
                let price = pieces.groups[0][piece][lane];
                if line[line.len() - page..]
                    .iter()
                    .all(|&behind| behind < price)
                {
                    cost += FAULT_BYTES * price;
                }
                line.extend(vec![price; pieces.bytes[piece] as usize / STEP]);
            }
            line.extend(vec![0.0; page]);
            let highest = |under: &[f32]| under.iter().copied().fold(0.0, f32::max);
            // Between two steps, a page covers a part of one more of them.
            cost += STEP as f32 * line.windows(page + 1).map(highest).sum::<f32>();
        }
        cost
    }

    #[test]
    fn a_saving_is_the_difference_of_whole_costs() {
        for seed in 0..20 {
            let draw = |piece: u64, what: u64| mix(seed << 32 | piece << 8 | what);
            let prices = |piece| std::array::from_fn(|lane| (draw(piece, lane as u64) % 4) as f32);
            let pieces = Pieces {
                bytes: Vec::from_iter((0..12).map(|at| ((1 + draw(at, 99) % 30) * 1024) as f32)),
                groups: vec![(0..12).map(prices).collect()],
            };
            let all = Vec::from_iter(0..12);
            let (left, rest) = all.split_at(seed as usize % 8);
            let (stretch, right) = rest.split_at(1 + seed as usize % 4);
            let apart = cost(&pieces, &[left, right].concat()) + cost(&pieces, stretch);
            let saving = pieces.saving_between(left.iter(), stretch, right.iter());
            assert_eq!(saving, apart - cost(&pieces, &all), "seed {seed}");
        }
    }
}
