//! Finds the best join without keeping every link in one sorted set.
//!
//! A join changes the gain of every link of the new chain, and a hub has thousands. So
//! each chain keeps the joins that were rated when it last grew in a heap of its own,
//! built in linear time, and only the best of them enters the shared heap. A join whose
//! other chain has grown since is skipped when it surfaces: that chain has rated it anew.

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

pub(super) struct Queue {
    /// By slot: the chain's joins, but for the one in `leaders`.
    waiting: Vec<BinaryHeap<Join>>,
    /// By slot: how often `waiting` was replaced.
    rounds: Vec<u32>,
    /// Each chain's best join, with its slot and round.
    leaders: BinaryHeap<(Join, u32, u32)>,
}

impl Queue {
    pub(super) fn new(chains: &mut Chains) -> Self {
        let mut queue = Self {
            waiting: vec![BinaryHeap::new(); chains.slots()],
            rounds: vec![0; chains.slots()],
            leaders: BinaryHeap::new(),
        };
        for slot in 0..chains.slots() as u32 {
            queue.refill(slot, true, chains);
        }
        queue
    }

    pub(super) fn pop(&mut self, chains: &Chains) -> Option<Join> {
        loop {
            let (join, slot, round) = self.leaders.pop()?;
            if round == self.rounds[slot as usize] {
                if chains.is_current(&join) {
                    return Some(join);
                }
                self.promote(slot, chains);
            }
        }
    }

    /// Replaces the joins of two chains with those of the chain that they have become.
    pub(super) fn renew(&mut self, [kept, absorbed]: [u32; 2], chains: &mut Chains) {
        self.waiting[absorbed as usize] = BinaryHeap::new();
        self.rounds[absorbed as usize] += 1;
        self.rounds[kept as usize] += 1;
        self.refill(kept, false, chains);
    }

    fn refill(&mut self, slot: u32, outgoing_only: bool, chains: &mut Chains) {
        let mut joins = take(&mut self.waiting[slot as usize]).into_vec();
        joins.clear();
        chains.rate_links(slot, outgoing_only, &mut joins);
        self.waiting[slot as usize] = joins.into();
        self.promote(slot, chains);
    }

    fn promote(&mut self, slot: u32, chains: &Chains) {
        let waiting = &mut self.waiting[slot as usize];
        if let Some(join) =
            std::iter::from_fn(|| waiting.pop()).find(|join| chains.is_current(join))
        {
            self.leaders.push((join, slot, self.rounds[slot as usize]));
        }
    }
}
