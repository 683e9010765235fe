//! Who has a utility, in brief, and which utilities that shows to be useless or the same.

use crate::mix::mix;

/// The new number of a utility that is not kept.
pub(crate) const DROPPED: u32 = u32::MAX;

/// A set of items, as their number and the sum of their hashes. Two different sets look the same
/// about once in 2³² times, which would cost a little quality and nothing else.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Members {
    /// The sum is the upper half, so one addition updates both.
    bits: u64,
}

impl Members {
    #[inline]
    pub(crate) fn only(item: u32) -> Self {
        Self {
            bits: mix(item.into()) << 32 | 1,
        }
    }

    #[inline]
    pub(crate) fn count(self) -> u32 {
        self.bits as u32
    }

    #[inline]
    pub(crate) fn add(&mut self, others: Self) {
        self.bits = self.bits.wrapping_add(others.bits);
    }

    /// What must be added to take these away.
    #[inline]
    pub(crate) fn negated(self) -> Self {
        Self {
            bits: self.bits.wrapping_neg(),
        }
    }

    fn hash(self) -> usize {
        (self.bits >> 32) as usize
    }
}

/// The utilities that can tell some items apart. One with a single member or with all is dropped,
/// and of those with the same members the first is kept, with their total weight.
pub(crate) struct Kept {
    /// For each old utility, its new number or [`DROPPED`].
    pub(crate) numbers: Vec<u32>,
    pub(crate) weights: Vec<f32>,
    pub(crate) memberships: usize,
}

impl Kept {
    pub(crate) fn among(members: &[Members], weights: &[f32], items: usize) -> Self {
        let useful = useful(members, weights, items);
        let mut kept = Self {
            numbers: vec![DROPPED; members.len()],
            weights: Vec::with_capacity(useful.len()),
            memberships: 0,
        };
        let mut sets: Vec<Members> = Vec::with_capacity(useful.len());
        // Open addressing, of 1 + a new number. The hashes are at hand, and a general table that
        // holds the keys too takes twice the time.
        let mut table = vec![0_u32; (3 * useful.len()).next_power_of_two()];
        let mask = table.len() - 1;
        for utility in useful {
            let (set, weight) = (members[utility as usize], weights[utility as usize]);
            let mut slot = set.hash() & mask;
            loop {
                match table[slot].checked_sub(1) {
                    Some(other) if sets[other as usize] != set => slot = (slot + 1) & mask,
                    Some(twin) => break kept.weights[twin as usize] += weight,
                    None => {
                        kept.numbers[utility as usize] = sets.len() as u32;
                        kept.weights.push(weight);
                        kept.memberships += set.count() as usize;
                        sets.push(set);
                        break table[slot] = sets.len() as u32;
                    }
                }
            }
        }
        kept
    }
}

fn useful(members: &[Members], weights: &[f32], items: usize) -> Vec<u32> {
    let mut useful = vec![0; members.len()];
    let mut end = 0;
    for ((set, &weight), utility) in members.iter().zip(weights).zip(0..) {
        // Always writing avoids a branch that no processor could predict.
        useful[end] = utility;
        let count = set.count() as usize;
        end += usize::from((count > 1) & (count < items) & (weight != 0.0));
    }
    useful.truncate(end);
    useful
}
