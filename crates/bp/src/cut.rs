//! The state of one cut, and what moving an item across it would gain.
//!
//! A utility with `L` members on the left and `R` on the right costs
//! `-(L log2(L + 1) + R log2(R + 1))` times its weight. A move updates the gains of the moved
//! item's utilities at once, so an item's gain is always exact and costs one pass over its list.

use crate::logs::Logs;
use crate::part::Part;

/// A gain below this share of its terms may be rounding error, and is not worth a move.
pub(crate) const ROUNDING: f32 = 1e-5;

/// Whether a round gained so little, beside all the cut's rounds, that another would not pay.
pub(crate) fn is_last_round(gained: f64, total: f64) -> bool {
    gained <= 0.01 * total
}

#[derive(Clone, Copy)]
struct Tally {
    members: [u32; 2],
    weight: f32,
}

pub(crate) struct Cut<'a> {
    pub(crate) part: &'a Part,
    logs: &'a Logs,
    /// Each item's side: false is left.
    pub(crate) on_right: Vec<bool>,
    tallies: Vec<Tally>,
    /// For each side and utility, the gain when one member leaves that side.
    gains: [Vec<f32>; 2],
}

impl Tally {
    #[inline]
    fn gain(self, side: usize, step: &[f32]) -> f32 {
        let (here, there) = (self.members[side] as usize, self.members[1 - side] as usize);
        self.weight * (step[there + 1] - step[here])
    }
}

impl<'a> Cut<'a> {
    /// The first half of the items, rounded up, on the left.
    pub(crate) fn in_the_middle(part: &'a Part, logs: &'a Logs) -> Self {
        let on_right: Vec<bool> = (0..part.len()).map(|item| 2 * item >= part.len()).collect();
        let mut tallies: Vec<Tally> = part
            .weights
            .iter()
            .map(|&weight| Tally {
                members: [0; 2],
                weight,
            })
            .collect();
        for (utilities, &right) in part.utilities.iter().zip(&on_right) {
            for &utility in utilities {
                tallies[utility as usize].members[usize::from(right)] += 1;
            }
        }
        let gains = [0, 1].map(|side| tallies.iter().map(|t| t.gain(side, &logs.step)).collect());
        Self {
            part,
            logs,
            on_right,
            tallies,
            gains,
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
    #[inline]
    pub(crate) fn flip(&mut self, item: usize) {
        let from = usize::from(self.on_right[item]);
        self.on_right[item] ^= true;
        let step = &self.logs.step[..];
        let tallies = &mut self.tallies[..];
        let [left, right] = self
            .gains
            .each_mut()
            .map(|gains| &mut gains[..tallies.len()]);
        let change = if from == 0 { -1 } else { 1 };
        for &utility in self.part.utilities.get(item) {
            let tally = &mut tallies[utility as usize];
            tally.members[0] = tally.members[0].wrapping_add_signed(change);
            tally.members[1] = tally.members[1].wrapping_add_signed(-change);
            left[utility as usize] = tally.gain(0, step);
            right[utility as usize] = tally.gain(1, step);
        }
    }

    /// The items on the left and those on the right, each rising.
    pub(crate) fn into_halves(self) -> [Vec<u32>; 2] {
        let mut halves = [(); 2].map(|()| Vec::with_capacity(self.on_right.len().div_ceil(2)));
        for (item, &right) in self.on_right.iter().enumerate() {
            halves[usize::from(right)].push(item as u32);
        }
        halves
    }
}
