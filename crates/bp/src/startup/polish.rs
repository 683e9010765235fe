//! Moves short stretches of a finished order to where they share pages better.
//!
//! Merging and cutting never undo a decision, and neither sees where two blocks meet. Here the
//! order is cut into pieces of a few KiB, and a few pieces at a time are tried beside the pieces
//! most like their ends. [`joints`](super::joints) says what a move gains.
//!
//! Cost: linear in the pieces and the traces, as regions of bounded size are polished apart.

use rayon::prelude::*;

use super::blocks::Block;
use super::joints::Pieces;

/// Beyond this many, dense prices would cost more than they are worth.
const MOST_TRACES: usize = 64;
const PIECE_BYTES: std::ops::Range<u64> = 1 << 10..8 << 10;
/// A piece ends where the next item would cost as much as this many of the piece's bytes.
const MISFIT_BYTES: f64 = 200.0;
const REGION_PIECES: usize = 4096;
const STRETCHES: [usize; 6] = [1, 2, 4, 8, 16, 32];
const NEIGHBOURS: usize = 8;
const SWEEPS: usize = 2;
/// A move must gain as much as this many of its first piece's bytes cost. Less is noise.
const LEAST_GAIN_BYTES: f32 = 256.0;

/// Improves `order`, which indexes `items`: one block for each item.
pub(super) fn polish(items: &[Block], order: Vec<u32>, traces: usize) -> Vec<u32> {
    if !(2..=MOST_TRACES).contains(&traces) {
        return order;
    }
    let pieces = cut(items, &order);
    let regions = pieces.len().div_ceil(REGION_PIECES).max(1);
    let polished = |region: &[Block]| -> Vec<u32> {
        let order = Search::new(&Pieces::new(region, traces)).run();
        (order
            .iter()
            .flat_map(|&piece| &region[piece].items)
            .copied())
        .collect()
    };
    (pieces.par_chunks(pieces.len().div_ceil(regions).max(1)))
        .flat_map_iter(polished)
        .collect()
}

fn cut(items: &[Block], order: &[u32]) -> Vec<Block> {
    let belongs = |piece: &Block, item: &Block| {
        piece.bytes + item.bytes <= PIECE_BYTES.end
            && (piece.bytes < PIECE_BYTES.start
                || piece.merging_cost(item) < MISFIT_BYTES * piece.earliness())
    };
    let mut pieces: Vec<Block> = Vec::new();
    for item in order.iter().map(|&item| items[item as usize].clone()) {
        match pieces.last_mut() {
            Some(piece) if belongs(piece, &item) => piece.append(item),
            _ => pieces.push(item),
        }
    }
    pieces
}

struct Search<'a> {
    pieces: &'a Pieces,
    order: Vec<usize>,
    places: Vec<usize>,
    neighbours: Vec<Vec<usize>>,
}

impl<'a> Search<'a> {
    fn new(pieces: &'a Pieces) -> Self {
        let order = Vec::from_iter(0..pieces.len());
        let most_like = |&piece| pieces.most_like(piece, NEIGHBOURS);
        Self {
            pieces,
            neighbours: order.par_iter().map(most_like).collect(),
            places: order.clone(),
            order,
        }
    }

    fn run(mut self) -> Vec<usize> {
        for piece in (0..SWEEPS).flat_map(|_| 0..self.pieces.len()) {
            for length in STRETCHES {
                let start = self.places[piece];
                if let Some(gap) = self.better_gap(start, start + length) {
                    self.shift(start, start + length, gap);
                }
            }
        }
        self.order
    }

    /// The place before which the stretch `start..end` does best, if that is worth a move.
    fn better_gap(&self, start: usize, end: usize) -> Option<usize> {
        let order = &self.order;
        let stretch = order.get(start..end)?;
        let places = |piece: usize| self.neighbours[piece].iter().map(|&like| self.places[like]);
        let after_like_pieces = places(stretch[0]).map(|place| place + 1);
        let gaps = after_like_pieces.chain(places(stretch[stretch.len() - 1]));
        // Both sides of a gap are as they would be with the stretch taken out.
        let saving = |gap: usize| {
            let left = order[..gap.min(start)]
                .iter()
                .chain(&order[end..gap.max(end)]);
            let right = order[gap.min(start)..start]
                .iter()
                .chain(&order[gap.max(end)..]);
            self.pieces.saving_between(left, stretch, right)
        };
        let to_beat = saving(start) + LEAST_GAIN_BYTES * self.pieces.earliness(stretch[0]);
        gaps.filter(|gap| !(start..=end).contains(gap))
            .map(|gap| (saving(gap), gap))
            .filter(|&(saving, _)| saving > to_beat)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, gap)| gap)
    }

    fn shift(&mut self, start: usize, end: usize, gap: usize) {
        let (moved, new_first) = match gap < start {
            true => (gap..end, start),
            false => (start..gap, end),
        };
        self.order[moved.clone()].rotate_left(new_first - moved.start);
        moved.for_each(|place| self.places[self.order[place]] = place);
    }
}
