//! A subproblem: some items, and the utilities that can tell them apart.
//!
//! Every part numbers its items and utilities from 0, so the arrays of a cut shrink with the
//! part and soon fit in cache. On the way down, a utility with one member or with all of them is
//! dropped, and utilities with the same members become one that has their total weight.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::lists::Lists;
use crate::mix::mix;

const DROPPED: u32 = u32::MAX;

pub(crate) struct Part {
    /// Each item's utilities, as indices into `weights`.
    pub(crate) utilities: Lists,
    pub(crate) weights: Vec<f32>,
    /// The room that each item takes, at least 1. Gaps are measured in this unit.
    pub(crate) sizes: Vec<u64>,
}

/// Who has one utility. Two different sets get the same `hash` about once in 2³² times, which
/// would cost a little quality and nothing else.
#[derive(Clone, Copy, Default)]
struct Members {
    count: u32,
    hash: u32,
}

impl Part {
    /// Like [`Self::new`], for utilities that have any labels.
    pub(crate) fn from_labels(
        mut utilities: Lists,
        weight: impl Fn(u32) -> f64,
        sizes: impl Iterator<Item = u64>,
    ) -> Self {
        let mut index_of = FxHashMap::default();
        let mut weights = Vec::new();
        for label in &mut utilities.values {
            *label = *index_of.entry(*label).or_insert_with(|| {
                weights.push(weight(*label));
                weights.len() as u32 - 1
            });
        }
        drop(index_of);
        Self::new(utilities, &weights, sizes)
    }

    /// An item lists each utility at most once. Weights are scaled to at most 1, so that sums of
    /// them fit single precision.
    pub(crate) fn new(utilities: Lists, weights: &[f64], sizes: impl Iterator<Item = u64>) -> Self {
        let largest = weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let weights = weights
            .iter()
            .map(|weight| (weight / largest) as f32)
            .collect();
        // The upper bound keeps any sum of sizes within 64 bits.
        let sizes = sizes.map(|size| size.clamp(1, u32::MAX.into())).collect();
        let whole = Self {
            utilities,
            weights,
            sizes,
        };
        whole.select(&Vec::from_iter(0..whole.len() as u32))
    }

    pub(crate) fn len(&self) -> usize {
        self.utilities.len()
    }

    /// Whether there is enough work to share between threads.
    pub(crate) fn is_large(&self) -> bool {
        self.utilities.values.len() + self.len() > 4096
    }

    /// The part whose item `i` is this part's `items[i]`.
    pub(crate) fn select(&self, items: &[u32]) -> Self {
        let mut members = vec![Members::default(); self.weights.len()];
        for &item in items {
            let key = mix(item.into()) as u32;
            for &utility in self.utilities.get(item as usize) {
                let entry = &mut members[utility as usize];
                entry.count += 1;
                entry.hash = entry.hash.wrapping_add(key);
            }
        }

        let useful = |count: u32| count > 1 && (count as usize) < items.len();
        let most = members.iter().filter(|entry| useful(entry.count)).count();
        let mut index_of = FxHashMap::with_capacity_and_hasher(most, Default::default());
        let mut weights = Vec::with_capacity(most);
        let mut renumbered = vec![DROPPED; members.len()];
        let mut edges = 0;
        for ((entry, &weight), new) in members.iter().zip(&self.weights).zip(&mut renumbered) {
            if !useful(entry.count) || weight == 0.0 {
                continue;
            }
            match index_of.entry(u64::from(entry.count) << 32 | u64::from(entry.hash)) {
                Entry::Occupied(twin) => weights[*twin.get() as usize] += weight,
                Entry::Vacant(slot) => {
                    *new = *slot.insert(weights.len() as u32);
                    weights.push(weight);
                    edges += entry.count as usize;
                }
            }
        }

        // Writing first and advancing only for a kept utility avoids an unpredictable branch.
        let mut values = vec![0; edges + 1];
        let mut starts = Vec::with_capacity(items.len() + 1);
        let mut end = 0;
        starts.push(0);
        for &item in items {
            for &utility in self.utilities.get(item as usize) {
                let new = renumbered[utility as usize];
                values[end] = new;
                end += usize::from(new != DROPPED);
            }
            starts.push(end as u32);
        }
        values.truncate(edges);
        let sizes = items
            .iter()
            .map(|&item| self.sizes[item as usize])
            .collect();
        Self {
            utilities: Lists { starts, values },
            weights,
            sizes,
        }
    }
}
