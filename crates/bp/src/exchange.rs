//! Improves a cut by exchanging pairs of items, which keeps the sizes of the sides.
//!
//! A round ranks each side by gain and walks down both rankings. The ranking goes stale as items
//! move, so each pair is priced again before it is exchanged. The cost therefore never rises,
//! and a cut settles in a few rounds.

use rayon::prelude::*;

use crate::Config;
use crate::cut::{Cut, ROUNDING, is_last_round};
use crate::mix::mix;

/// Items whose gains one thread computes at a time.
const BATCH: usize = 2048;
/// Pairs tried in a row after the ranking has stopped promising a gain. Earlier exchanges of the
/// round often make some of them worth it, and trying is cheaper than another round.
const PATIENCE: usize = 200;

pub(crate) fn improve(cut: &mut Cut, config: &Config) {
    let mut gains = vec![0.0; cut.part.len()];
    let mut rankings = [(); 2].map(|()| Ranking::with_capacity(gains.len().div_ceil(2)));
    let mut total = 0.0;
    for round in 0..config.max_rounds {
        compute_gains(cut, &mut gains);
        rankings.iter_mut().for_each(Ranking::clear);
        let salt = mix(config.seed ^ mix(round.into())) as u32;
        for (item, (&gain, &right)) in gains.iter().zip(&cut.on_right).enumerate() {
            rankings[usize::from(right)].push(item, gain, salt);
        }
        let gained = exchange_pairs(cut, &gains, &mut rankings);
        total += gained;
        if is_last_round(gained, total) {
            break;
        }
    }
}

fn compute_gains(cut: &Cut, gains: &mut [f32]) {
    let fill = |(batch, gains): (usize, &mut [f32])| {
        for (item, gain) in (batch * BATCH..).zip(gains) {
            *gain = cut.gain(item);
        }
    };
    if gains.len() > 4 * BATCH {
        gains.par_chunks_mut(BATCH).enumerate().for_each(fill);
    } else {
        gains.chunks_mut(BATCH).enumerate().for_each(fill);
    }
}

/// Returns how much the cost fell.
fn exchange_pairs(cut: &mut Cut, ranked: &[f32], [lefts, rights]: &mut [Ranking; 2]) -> f64 {
    let mut gained = 0.0;
    let mut misses = 0;
    while let (Some(left), Some(right)) = (lefts.best(), rights.best()) {
        let (left_gain, mut right_gain) = (cut.gain(left), cut.gain(right));
        if left_gain + right_gain > 0.0 {
            // What the two share was counted for both, but an exchange leaves it as it was.
            cut.flip(left);
            right_gain = cut.gain(right);
            if left_gain + right_gain > ROUNDING * left_gain.abs() {
                cut.flip(right);
                gained += f64::from(left_gain + right_gain);
                lefts.advance();
                rights.advance();
                misses = 0;
                continue;
            }
            cut.flip(left);
        }
        if ranked[left] + ranked[right] <= 0.0 {
            misses += 1;
            if misses > PATIENCE {
                break;
            }
        }
        // Give up on the one that disappointed more.
        if ranked[left] - left_gain > ranked[right] - right_gain {
            lefts.advance();
        } else {
            rights.advance();
        }
    }
    gained
}

/// One side's items by falling gain. Late rounds read only the first few, so it sorts on demand.
struct Ranking {
    /// The gain in the high half, arranged so that a smaller key is better; the item in the low.
    keys: Vec<u64>,
    sorted: usize,
    next: usize,
}

impl Ranking {
    fn with_capacity(items: usize) -> Self {
        Self {
            keys: Vec::with_capacity(items),
            sorted: 0,
            next: 0,
        }
    }

    fn clear(&mut self) {
        self.keys.clear();
        (self.sorted, self.next) = (0, 0);
    }

    #[inline]
    fn push(&mut self, item: usize, gain: f32, salt: u32) {
        let bits = gain.to_bits();
        let falling = if gain.is_sign_negative() {
            bits
        } else {
            !bits & (u32::MAX >> 1)
        };
        // Noise in the last bit breaks ties afresh in each round, so other pairs get tried.
        let noise = (item as u32 ^ salt).wrapping_mul(0x9e37_79b1) >> 31;
        self.keys
            .push(u64::from(falling ^ noise) << 32 | item as u64);
    }

    #[inline]
    fn best(&mut self) -> Option<usize> {
        if self.next == self.sorted {
            self.sort_more();
        }
        self.keys.get(self.next).map(|&key| key as u32 as usize)
    }

    fn advance(&mut self) {
        self.next += 1;
    }

    fn sort_more(&mut self) {
        let wanted = (self.keys.len() / 8).max(self.sorted).max(16);
        let rest = &mut self.keys[self.sorted..];
        let count = wanted.min(rest.len());
        if count < rest.len() {
            rest.select_nth_unstable(count);
        }
        rest[..count].sort_unstable();
        self.sorted += count;
    }
}
