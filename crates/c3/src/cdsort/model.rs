//! What a join gains: shorter calls, and fewer misses in a small cache.
//!
//! The search is greedy, so one differing last bit can change the order. Every formula
//! therefore keeps the sequence of operations that agrees with LLVM, and calls `pow`
//! where square roots or squarings would be faster but round differently.

use super::CdsortConfig;

/// Gains closer than this are equal, and a smaller one is not worth a join.
pub(super) const EPSILON: f64 = 1e-8;

/// The score of a distance below this is remembered. Most calls inside a chain are so short.
const REMEMBERED_DISTANCES: f64 = 65536.0;

/// A chain as the cache sees it.
#[derive(Clone, Copy)]
pub(super) struct Load {
    pub(super) count: f64,
    pub(super) bytes: f64,
    misses: f64,
}

pub(super) struct Model {
    cache_entries: f64,
    cache_entry_bytes: f64,
    distance_power: f64,
    frequency_scale: f64,
    total_count: f64,
    /// The score of one call between two chains, which may end up anywhere in the hot code.
    pub(super) far_score: f64,
    /// By distance; 0 until it is first needed.
    near_scores: Vec<f64>,
}

impl Model {
    pub(super) fn new(config: &CdsortConfig, total_count: f64, hot_bytes: f64) -> Self {
        let mut model = Self {
            cache_entries: config.cache_entries.into(),
            cache_entry_bytes: config.cache_entry_bytes.into(),
            distance_power: config.distance_power,
            frequency_scale: config.frequency_scale,
            total_count,
            far_score: 0.0,
            near_scores: vec![0.0; hot_bytes.min(REMEMBERED_DISTANCES) as usize],
        };
        model.far_score = model.call_score(hot_bytes);
        model
    }

    /// The score of one call over a whole number of bytes.
    #[inline]
    pub(super) fn call_score(&mut self, distance: f64) -> f64 {
        let compute = || distance.max(0.1).powf(-self.distance_power);
        match self.near_scores.get_mut(distance as u32 as usize) {
            Some(score) => {
                if *score == 0.0 {
                    *score = compute();
                }
                *score
            }
            None => compute(),
        }
    }

    /// A chain misses when none of the cache's entries was last filled from its page.
    #[inline]
    pub(super) fn load(&self, count: f64, bytes: f64) -> Load {
        let entry_count = count / bytes * self.cache_entry_bytes;
        let miss_chance = if entry_count >= self.total_count {
            0.0
        } else {
            (1.0 - entry_count / self.total_count).powf(self.cache_entries)
        };
        Load {
            count,
            bytes,
            misses: count * miss_chance,
        }
    }

    #[inline]
    pub(super) fn joined(&self, x: &Load, y: &Load) -> Load {
        self.load(x.count + y.count, x.bytes + y.bytes)
    }

    /// The gains of joining `x` and `y` either way round, given how much their calls' score rises.
    #[inline]
    pub(super) fn gains(&self, x: &Load, y: &Load, score_rises: [f64; 2]) -> [f64; 2] {
        let saved_misses = x.misses + y.misses - self.joined(x, y).misses;
        // Per byte of the shorter chain, so that small functions are placed first.
        score_rises.map(|rise| (rise + self.frequency_scale * saved_misses) / x.bytes.min(y.bytes))
    }
}
