//! An order of the hot blocks, and what exchanging two adjacent pieces of it would gain.
//!
//! Only jumps between pieces change, and they score only within 1,024 bytes of a cut. So the
//! cost of rating an exchange does not grow with the length of the pieces.

use smallvec::SmallVec;

use super::{BACKWARD_REACH, FORWARD_REACH, Jump, NEAR_JUMP, ONLY_FALL_THROUGH};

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
            return self.adjacent;
        }
        let forward = distance as f64 * (1.0 / FORWARD_REACH as f64);
        let backward = distance as f64 * (-1.0 / BACKWARD_REACH as f64);
        NEAR_JUMP * self.count * (1.0 - forward.max(backward)).max(0.0)
    }
}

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

    /// What the block at position `from` would earn if that at `to` followed it.
    pub(super) fn fall_through(&self, from: usize, to: usize) -> f64 {
        let Some(target) = self.order.get(to) else {
            return 0.0;
        };
        let links = &self.outgoing[self.order[from]];
        links
            .binary_search_by_key(target, |link| link.other)
            .map_or(0.0, |at| links[at].adjacent)
    }

    pub(super) fn exchange(&mut self, [first, middle, last]: Cuts) {
        self.order[first..last].rotate_left(middle - first);
        self.bonds[first..last].rotate_left(middle - first);
        self.renumber(first, last);
        for cut in [first, first + last - middle, last] {
            self.bonds[cut] = self.fall_through(cut - 1, cut);
        }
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
            for position in self.near_ends(piece.start, piece.end) {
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
    fn near_ends(&self, start: usize, end: usize) -> impl Iterator<Item = usize> {
        let reach = FORWARD_REACH as i64;
        let (low, high) = (self.addresses[start], self.addresses[end]);
        let head = self.addresses[start..end].partition_point(|&at| at < low + reach);
        let before_tail = self.addresses[start + 1..=end].partition_point(|&at| at <= high - reach);
        (start..start + head).chain(start + before_tail.max(head)..end)
    }
}
