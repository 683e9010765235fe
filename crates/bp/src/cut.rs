//! The state of one cut, and what moving an item across it would gain.
//!
//! A utility with `L` members on the left and `R` on the right costs
//! `-(L log2(L + 1) + R log2(R + 1))` times its weight. A move updates the gains of the moved
//! item's utilities at once, so an item's gain is always exact and costs one pass over its list.

use crate::logs::Logs;
use crate::members::Members;
use crate::part::Part;

/// A gain below this share of its terms may be rounding error, and is not worth a move.
pub(crate) const ROUNDING: f32 = 1e-5;

/// Whether a round gained so little, beside all the cut's rounds, that another would not pay.
pub(crate) fn is_last_round(gained: f64, total: f64) -> bool {
    gained <= 0.01 * total
}

/// What a move needs to know of a utility, in a quarter of a cache line.
#[derive(Clone, Copy)]
struct Tally {
    left: Members,
    /// Of both sides.
    count: u32,
    weight: f32,
}

pub(crate) struct Cut<'a> {
    pub(crate) part: &'a Part,
    logs: &'a Logs,
    /// Each item's side: false is left.
    pub(crate) on_right: Vec<bool>,
    tallies: Vec<Tally>,
    /// Each utility's members, on either side.
    everyone: Vec<Members>,
    /// For each side and utility, the gain when one member leaves that side.
    gains: [Vec<f32>; 2],
}

/// One side of a finished cut.
pub(crate) struct Half {
    /// Rising.
    pub(crate) items: Vec<u32>,
    /// Each utility's members on this side. The cut knows them, which saves a pass over the lists.
    pub(crate) members: Vec<Members>,
}

impl Tally {
    /// The gain when a member leaves the left, and when one leaves the right.
    #[inline]
    fn gains(self, step: &[f32]) -> [f32; 2] {
        let counts = [self.left.count(), self.count - self.left.count()];
        let [left, right] = counts.map(|count| &step[count as usize..count as usize + 2]);
        [right[1] - left[0], left[1] - right[0]].map(|gain| self.weight * gain)
    }
}

impl<'a> Cut<'a> {
    /// The first half of the items, rounded up, on the left.
    pub(crate) fn in_the_middle(part: &'a Part, logs: &'a Logs) -> Self {
        let (middle, end) = (part.len().div_ceil(2) as u32, part.len() as u32);
        let [left, mut everyone] =
            part.for_both([0..middle, middle..end], |items| part.members_among(items));
        let tallies: Vec<_> = (left.into_iter().zip(&mut everyone).zip(&part.weights))
            .map(|((left, everyone), &weight)| {
                everyone.add(left);
                Tally {
                    left,
                    count: everyone.count(),
                    weight,
                }
            })
            .collect();
        let gains: (Vec<_>, Vec<_>) = tallies
            .iter()
            .map(|tally| tally.gains(&logs.step).into())
            .unzip();
        Self {
            part,
            logs,
            on_right: (0..end).map(|item| item >= middle).collect(),
            tallies,
            everyone,
            gains: gains.into(),
        }
    }

    /// How much the cost falls if `item` alone changes sides.
    #[inline]
    pub(crate) fn gain(&self, item: usize) -> f32 {
        let gains = &self.gains[usize::from(self.on_right[item])][..];
        // Four sums, so that an addition need not wait for the one before it.
        let (groups, rest) = self.part.utilities.get(item).as_chunks::<4>();
        let mut sums = [0.0; 4];
        for group in groups {
            for (sum, &utility) in sums.iter_mut().zip(group) {
                *sum += gains[utility as usize];
            }
        }
        let rest: f32 = rest.iter().map(|&utility| gains[utility as usize]).sum();
        (sums[0] + sums[1]) + (sums[2] + sums[3]) + rest
    }

    /// Moves `item` to the other side.
    pub(crate) fn flip(&mut self, item: usize) {
        let from = usize::from(self.on_right[item]);
        self.on_right[item] ^= true;
        let utilities = self.part.utilities.get(item);
        let only = Members::only(item as u32);
        let change = if from == 0 { only.negated() } else { only };
        let (step, tallies) = (&self.logs.step[..], &mut self.tallies[..]);
        // This waits for memory. In a loop so short, many tallies are fetched at once.
        for &utility in utilities {
            tallies[utility as usize].left.add(change);
        }
        let [left, right] = self.gains.each_mut().map(|side| &mut side[..tallies.len()]);
        for utility in utilities.iter().map(|&utility| utility as usize) {
            [left[utility], right[utility]] = tallies[utility].gains(step);
        }
    }

    /// The left half and the right one.
    pub(crate) fn into_halves(self) -> [Half; 2] {
        let left = Vec::from_iter(self.tallies.iter().map(|tally| tally.left));
        let mut right = self.everyone;
        (right.iter_mut().zip(&left)).for_each(|(right, left)| right.add(left.negated()));
        let mut halves = [left, right].map(|members| Half {
            items: Vec::with_capacity(self.on_right.len().div_ceil(2)),
            members,
        });
        for (item, &right) in self.on_right.iter().enumerate() {
            halves[usize::from(right)].items.push(item as u32);
        }
        halves
    }
}
