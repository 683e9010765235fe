//! Finds the best join without keeping every link in one sorted set.
//!
//! A join changes the gain of every link of the new chain, and a hub has thousands. So
//! each chain keeps the joins that were rated when it last grew to itself, and only the
//! best of them enters a tournament. A join whose other chain has grown since is skipped
//! when it surfaces: that chain has rated it anew.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::mem::take;

use super::chains::Chains;

/// A rated link. The greatest is the best.
#[derive(Clone, Copy)]
pub(super) struct Join {
    /// Positive, so its bits sort as it does.
    pub(super) gain: f64,
    /// The first nodes of the link's two ends. The smaller pair wins a tie.
    pub(super) heads: [u32; 2],
    pub(super) link: u32,
    /// The slot of the chain that did not rate it.
    pub(super) other: u32,
    /// Nodes in both chains together.
    pub(super) len: u32,
    /// The link's second end goes in front.
    pub(super) swapped: bool,
}

impl Join {
    #[inline]
    fn rank(&self) -> u128 {
        let heads = u64::from(self.heads[0]) << 32 | u64::from(self.heads[1]);
        u128::from(self.gain.to_bits()) << 64 | u128::from(!heads)
    }
}

impl Ord for Join {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.rank().cmp(&other.rank())
    }
}

impl PartialOrd for Join {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Join {
    fn eq(&self, other: &Self) -> bool {
        self.rank() == other.rank()
    }
}

impl Eq for Join {}

/// Most chains grow again before their second best join is wanted, so a heap is built only then.
#[derive(Clone)]
enum Joins {
    BestFirst(Vec<Join>),
    Heap(BinaryHeap<Join>),
}

impl Default for Joins {
    fn default() -> Self {
        Self::BestFirst(Vec::new())
    }
}

impl Joins {
    fn best(&self) -> Option<&Join> {
        match self {
            Self::BestFirst(joins) => joins.first(),
            Self::Heap(joins) => joins.peek(),
        }
    }

    /// Afterwards the best, if any is left, is current.
    fn drop_stale(&mut self, is_current: impl Fn(&Join) -> bool) {
        while self.best().is_some_and(|join| !is_current(join)) {
            match self {
                Self::BestFirst(joins) => {
                    joins.retain(&is_current);
                    *self = Self::Heap(take(joins).into());
                }
                Self::Heap(joins) => drop(joins.pop()),
            }
        }
    }

    fn into_vec(self) -> Vec<Join> {
        match self {
            Self::BestFirst(joins) => joins,
            Self::Heap(joins) => joins.into_vec(),
        }
    }
}

pub(super) struct Queue {
    /// By slot: the joins that were rated when the chain last grew.
    joins: Vec<Joins>,
    /// A tournament. The second half holds the rank of each slot's best join, or 0, and
    /// entry `i` of the first half is the greater of entries `2i` and `2i + 1`.
    ranks: Vec<u128>,
}

impl Queue {
    pub(super) fn new(chains: &mut Chains) -> Self {
        let mut queue = Self {
            joins: vec![Joins::default(); chains.slots()],
            ranks: vec![0; 2 * chains.slots()],
        };
        for slot in 0..chains.slots() as u32 {
            queue.refill(slot, true, chains);
        }
        queue
    }

    /// The best of all joins. It stays queued until `renew` replaces it.
    pub(super) fn best(&mut self, chains: &Chains) -> Option<Join> {
        loop {
            let best = *self.ranks.get(1).filter(|&&rank| rank > 0)?;
            let mut entry = 1;
            while entry < self.joins.len() {
                entry = 2 * entry + usize::from(self.ranks[2 * entry] != best);
            }
            let slot = entry - self.joins.len();
            let joins = &mut self.joins[slot];
            joins.drop_stale(|join| chains.is_current(slot, join));
            match joins.best() {
                Some(join) if join.rank() == best => return Some(*join),
                _ => self.replay(slot),
            }
        }
    }

    /// Replaces the joins of two chains with those of the chain that they have become.
    pub(super) fn renew(&mut self, [kept, absorbed]: [u32; 2], chains: &mut Chains) {
        self.joins[absorbed as usize] = Joins::default();
        self.replay(absorbed as usize);
        self.refill(kept, false, chains);
    }

    fn refill(&mut self, slot: u32, outgoing_only: bool, chains: &mut Chains) {
        let mut joins = take(&mut self.joins[slot as usize]).into_vec();
        joins.clear();
        chains.rate_links(slot, outgoing_only, &mut joins);
        if let Some(best) = (0..joins.len()).max_by_key(|&place| joins[place].rank()) {
            joins.swap(0, best);
        }
        self.joins[slot as usize] = Joins::BestFirst(joins);
        self.replay(slot as usize);
    }

    /// Carries a slot's best join up the tournament, as far as it changes a result.
    fn replay(&mut self, slot: usize) {
        let mut rank = self.joins[slot].best().map_or(0, Join::rank);
        let mut entry = self.joins.len() + slot;
        while entry > 0 && self.ranks[entry] != rank {
            self.ranks[entry] = rank;
            rank = rank.max(self.ranks[entry ^ 1]);
            entry /= 2;
        }
    }
}
