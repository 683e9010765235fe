//! An order of the hot blocks, and what exchanging two adjacent pieces of it would gain.
//!
//! Only jumps between pieces change, and they score only within 1,024 bytes of a cut. So the
//! cost of rating an exchange does not grow with the length of the pieces. Most blocks have
//! links only to blocks close by. Each keeps the span of its links, and is skipped if that lies
//! inside its piece.

use std::ops::Range;

use smallvec::SmallVec;

use super::{BACKWARD_REACH, FORWARD_REACH, Jump, NEAR_JUMP, ONLY_FALL_THROUGH};

/// With more links than this, a block's list is too long to scan often. It is searched by halving,
/// and the block is assumed to have a link across every cut.
const HUB: usize = 16;
/// How far to look for the end of a chain, in blocks.
const SIGHT: usize = 128;

/// All the taken jumps from one block to another, as seen from one of the two.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) other: usize,
    pub(super) count: f64,
    /// What it earns by falling through.
    pub(super) adjacent: f64,
}

impl Link {
    /// `distance` runs from the end of the source to the start of the target.
    fn worth(&self, distance: i64) -> f64 {
        if distance == 0 {
            self.adjacent
        } else {
            self.count * nearness(distance)
        }
    }
}

/// The share of its count that a jump earns without falling through.
fn nearness(distance: i64) -> f64 {
    let forward = distance as f64 * (NEAR_JUMP / FORWARD_REACH as f64);
    let backward = distance as f64 * (-NEAR_JUMP / BACKWARD_REACH as f64);
    // `f64::max` is slower, since it provides for NaN.
    let larger = |a: f64, b: f64| if a > b { a } else { b };
    larger(NEAR_JUMP - larger(forward, backward), 0.0)
}

/// A link, with the block that it leaves.
pub(super) type Taken = (usize, Link);

/// Three rising positions. The blocks between the first two change places with those between
/// the last two.
pub(super) type Cuts = [usize; 3];

pub(super) struct Layout {
    /// Per block, by rising target.
    pub(super) outgoing: Vec<SmallVec<[Link; 2]>>,
    pub(super) incoming: Vec<SmallVec<[Link; 2]>>,
    /// Capped just beyond the reach of a jump, which changes no score and rules out overflow.
    sizes: Vec<i64>,
    order: Vec<usize>,
    /// Per block.
    positions: Vec<usize>,
    /// Per position, and one more for the end.
    addresses: Vec<i64>,
    /// Per position, and one more for the end: what the fall-through into it earns.
    bonds: Vec<f64>,
    /// Per position: how many positions back, and how many ahead, the block's links go at most.
    spans: Vec<[u32; 2]>,
    /// The blocks whose spans an exchange has to renew. A field only to reuse its memory.
    disturbed: Vec<usize>,
}

impl Layout {
    pub(super) fn new(sizes: &[u64], jumps: &[Jump]) -> Self {
        let mut ways_out = vec![0usize; sizes.len()];
        jumps.iter().for_each(|jump| ways_out[jump.from] += 1);
        let matters = |jump: &&Jump| jump.count > 0 && jump.from != jump.to;
        let mut taken: Vec<&Jump> = jumps.iter().filter(matters).collect();
        taken.sort_by_key(|jump| (jump.from, jump.to));
        let mut outgoing = vec![SmallVec::new(); sizes.len()];
        let mut incoming = outgoing.clone();
        for parallel in taken.chunk_by(|a, b| (a.from, a.to) == (b.from, b.to)) {
            let Jump { from, to, .. } = *parallel[0];
            let count = parallel.iter().map(|jump| jump.count as f64).sum();
            let adjacent = if ways_out[from] == 1 {
                count * ONLY_FALL_THROUGH
            } else {
                count
            };
            outgoing[from].push(Link {
                other: to,
                count,
                adjacent,
            });
            incoming[to].push(Link {
                other: from,
                count,
                adjacent,
            });
        }
        Self {
            outgoing,
            incoming,
            sizes: sizes
                .iter()
                .map(|&size| size.min(FORWARD_REACH + 1) as i64)
                .collect(),
            order: Vec::new(),
            positions: vec![0; sizes.len()],
            addresses: Vec::new(),
            bonds: Vec::new(),
            spans: Vec::new(),
            disturbed: Vec::new(),
        }
    }

    /// `order` must hold every block that has a link.
    pub(super) fn place(&mut self, order: Vec<usize>) {
        self.addresses = vec![0; order.len() + 1];
        self.bonds = vec![0.0; order.len() + 1];
        self.order = order;
        self.renumber(0, self.order.len());
        for cut in 1..self.order.len() {
            self.bonds[cut] = self.fall_through(cut - 1, cut);
        }
        self.spans = self.order.iter().map(|&block| self.span(block)).collect();
    }

    fn span(&self, block: usize) -> [u32; 2] {
        let (outgoing, incoming) = (&self.outgoing[block], &self.incoming[block]);
        if outgoing.len() + incoming.len() > HUB {
            return [u32::MAX; 2];
        }
        let own = self.positions[block];
        let others = (outgoing.iter().chain(incoming)).map(|link| self.positions[link.other]);
        let (low, high) = others.fold((own, own), |(low, high), at| (low.min(at), high.max(at)));
        [own - low, high - own].map(|span| span.try_into().unwrap_or(u32::MAX))
    }

    /// Whether the block at `position` may have a link with one outside `piece`.
    fn may_leave(&self, position: usize, piece: &Range<usize>) -> bool {
        let [back, ahead] = self.spans[position];
        (back as usize > position - piece.start) | (ahead as usize >= piece.end - position)
    }

    fn renumber(&mut self, start: usize, end: usize) {
        for position in start..end {
            let block = self.order[position];
            self.positions[block] = position;
            self.addresses[position + 1] = self.addresses[position] + self.sizes[block];
        }
    }

    pub(super) fn order(&self) -> &[usize] {
        &self.order
    }

    pub(super) fn position(&self, block: usize) -> usize {
        self.positions[block]
    }

    /// What the fall-through across `cut` earns.
    pub(super) fn bond(&self, cut: usize) -> f64 {
        self.bonds[cut]
    }

    /// Cuts that no fall-through crosses, from `cut` upwards.
    pub(super) fn breaks_from(&self, cut: usize) -> impl Iterator<Item = usize> {
        let cuts = cut..self.bonds.len().min(cut + SIGHT);
        cuts.filter(|&cut| self.bonds[cut] == 0.0)
    }

    /// The same from `cut` downwards.
    pub(super) fn breaks_until(&self, cut: usize) -> impl Iterator<Item = usize> {
        let cuts = (cut + 1).saturating_sub(SIGHT)..cut + 1;
        cuts.rev().filter(|&cut| self.bonds[cut] == 0.0)
    }

    /// What the block at position `from` would earn if that at `to` followed it.
    pub(super) fn fall_through(&self, from: usize, to: usize) -> f64 {
        let Some(target) = self.order.get(to) else {
            return 0.0;
        };
        let links = &self.outgoing[self.order[from]];
        if links.len() <= HUB {
            let link = links.iter().find(|link| link.other == *target);
            return link.map_or(0.0, |link| link.adjacent);
        }
        links
            .binary_search_by_key(target, |link| link.other)
            .map_or(0.0, |at| links[at].adjacent)
    }

    /// Adds what it took to `work`, in the units of [`gain`](Self::gain).
    pub(super) fn exchange(&mut self, [first, middle, last]: Cuts, work: &mut usize) {
        self.disturbed.clear();
        for piece in [first..middle, middle..last] {
            for position in piece.clone() {
                if self.may_leave(position, &piece) {
                    let block = self.order[position];
                    let links = self.outgoing[block].iter().chain(&self.incoming[block]);
                    let outside = |&other: &usize| !piece.contains(&self.positions[other]);
                    self.disturbed.push(block);
                    self.disturbed
                        .extend(links.map(|link| link.other).filter(outside));
                }
            }
        }
        self.order[first..last].rotate_left(middle - first);
        self.spans[first..last].rotate_left(middle - first);
        self.bonds[first..last].rotate_left(middle - first);
        self.renumber(first, last);
        for cut in [first, first + last - middle, last] {
            self.bonds[cut] = self.fall_through(cut - 1, cut);
        }
        for &block in &self.disturbed {
            self.spans[self.positions[block]] = self.span(block);
        }
        *work += (last - first) / 4 + self.disturbed.len();
    }

    /// A guess at [`gain`](Self::gain) in constant time. It counts only the fall-throughs that
    /// are made or broken, and the one link that is given.
    pub(super) fn guess(&self, cuts: Cuts, (from, link): Taken) -> f64 {
        let [first, middle, last] = cuts;
        let [low, split, high] = cuts.map(|cut| self.addresses[cut]);
        let broken = [
            (first, high - split),
            (middle, low - high),
            (last, split - low),
        ];
        let mut guess = 0.0;
        for (cut, distance) in broken {
            guess -= self.bonds[cut] * (1.0 - nearness(distance));
        }
        let (source, target) = (self.positions[from], self.positions[link.other]);
        let mut is_counted = false;
        for (end, start) in [(first, middle), (last, first), (middle, last)] {
            let distance = self.addresses[start] - self.addresses[end];
            guess += self.fall_through(end - 1, start) * (1.0 - nearness(distance));
            is_counted |= (end, start) == (source + 1, target);
        }
        if !is_counted {
            let shift = |position: usize| match position {
                _ if (first..middle).contains(&position) => high - split,
                _ if (middle..last).contains(&position) => low - split,
                _ => 0,
            };
            let distance = self.addresses[target] - self.addresses[source + 1];
            guess += link.worth(distance + shift(target) - shift(source)) - link.worth(distance);
        }
        guess
    }

    /// The change in score that [`exchange`](Self::exchange) would make. Adds the number of
    /// blocks and links that it looked at to `work`.
    pub(super) fn gain(&self, cuts: Cuts, work: &mut usize) -> f64 {
        let [first, middle, last] = cuts;
        let [low, split, high] = cuts.map(|cut| self.addresses[cut]);
        let mut gain = 0.0;
        for (piece, shift) in [(first..middle, high - split), (middle..last, low - split)] {
            // How far the piece moves relative to a block; `None` for its own blocks, and so
            // that links between the two pieces count once, for the earlier piece.
            let shift_from = |position: usize| {
                if (first..piece.end).contains(&position) {
                    None
                } else if (middle..last).contains(&position) {
                    Some(high - low)
                } else {
                    Some(shift)
                }
            };
            for position in self.near_ends(piece.start, piece.end).into_iter().flatten() {
                if !self.may_leave(position, &piece) {
                    continue;
                }
                let block = self.order[position];
                *work += 1 + self.outgoing[block].len() + self.incoming[block].len();
                for link in &self.outgoing[block] {
                    let other = self.positions[link.other];
                    if let Some(shift) = shift_from(other) {
                        let distance = self.addresses[other] - self.addresses[position + 1];
                        gain += link.worth(distance - shift) - link.worth(distance);
                    }
                }
                for link in &self.incoming[block] {
                    let other = self.positions[link.other];
                    if let Some(shift) = shift_from(other) {
                        let distance = self.addresses[position] - self.addresses[other + 1];
                        gain += link.worth(distance + shift) - link.worth(distance);
                    }
                }
            }
        }
        gain
    }

    /// The positions in `start..end` from which a jump can reach beyond it.
    fn near_ends(&self, start: usize, end: usize) -> [Range<usize>; 2] {
        let reach = FORWARD_REACH as i64;
        let (low, high) = (self.addresses[start], self.addresses[end]);
        if high - low <= 2 * reach {
            return [start..end, end..end];
        }
        let head = self.addresses[start..end].partition_point(|&at| at < low + reach);
        let before_tail = self.addresses[start + 1..=end].partition_point(|&at| at <= high - reach);
        [start..start + head, start + before_tail.max(head)..end]
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::ext_tsp::score;

    /// A stale span would hide a link from the gain.
    #[test]
    fn the_gain_is_the_change_in_score_after_any_exchanges() {
        const BLOCKS: usize = 120;
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let sizes = Vec::from_iter((0..BLOCKS).map(|_| random.random_range(1..100)));
        let near = (0..BLOCKS).map(|from| (from, (from + 1 + from % 3) % BLOCKS));
        let hub = (0..BLOCKS).step_by(5).map(|to| (7, to));
        let jumps = Vec::from_iter(near.chain(hub).filter(|(from, to)| from != to).map(
            |(from, to)| {
                let count = random.random_range(0..1000);
                Jump { from, to, count }
            },
        ));
        let mut layout = Layout::new(&sizes, &jumps);
        layout.place((0..BLOCKS).collect());
        for _ in 0..500 {
            let first = random.random_range(1..BLOCKS - 1);
            let middle = random.random_range(first + 1..BLOCKS);
            let cuts = [first, middle, random.random_range(middle + 1..=BLOCKS)];
            let expected =
                score(layout.order(), &sizes, &jumps).unwrap() + layout.gain(cuts, &mut 0);
            layout.exchange(cuts, &mut 0);
            assert!((score(layout.order(), &sizes, &jumps).unwrap() - expected).abs() < 1e-6);
        }
    }
}
