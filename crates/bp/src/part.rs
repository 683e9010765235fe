//! A subproblem: some items, and the utilities that can tell them apart.
//!
//! Every part numbers its items and utilities from 0, so the arrays of a cut shrink with the
//! part and soon fit in cache. On the way down, a utility with one member or with all of them is
//! dropped, and utilities with the same members become one that has their total weight.

use rustc_hash::FxHashMap;

use crate::lists::Lists;
use crate::members::{DROPPED, Kept, Members};

pub(crate) struct Part {
    /// Each item's utilities, as indices into `weights`.
    pub(crate) utilities: Lists,
    pub(crate) weights: Vec<f32>,
    /// The room that each item takes, at least 1. Gaps are measured in this unit.
    pub(crate) sizes: Vec<u64>,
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
        let whole = Self::as_given(utilities, weights, sizes);
        whole.select(&Vec::from_iter(0..whole.len() as u32))
    }

    /// For utilities that have been dropped and merged already.
    pub(crate) fn as_given(
        utilities: Lists,
        weights: Vec<f32>,
        sizes: impl Iterator<Item = u64>,
    ) -> Self {
        Self {
            utilities,
            weights,
            // The upper bound keeps any sum of sizes within 64 bits.
            sizes: sizes.map(|size| size.clamp(1, u32::MAX.into())).collect(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.utilities.len()
    }

    /// Whether there is enough work to share between threads.
    pub(crate) fn is_large(&self) -> bool {
        self.utilities.values.len() + self.len() > 4096
    }

    /// Runs `job` on both halves of this part, on two threads if that is worth it.
    pub(crate) fn for_both<H: Send, R: Send>(
        &self,
        [left, right]: [H; 2],
        job: impl Fn(H) -> R + Sync,
    ) -> [R; 2] {
        if self.is_large() {
            rayon::join(|| job(left), || job(right)).into()
        } else {
            [job(left), job(right)]
        }
    }

    /// Each utility's members among some items.
    pub(crate) fn members_among(&self, items: impl Iterator<Item = u32>) -> Vec<Members> {
        let mut members = vec![Members::default(); self.weights.len()];
        for item in items {
            let only = Members::only(item);
            for &utility in self.utilities.get(item as usize) {
                members[utility as usize].add(only);
            }
        }
        members
    }

    /// The part whose item `i` is this part's `items[i]`.
    pub(crate) fn select(&self, items: &[u32]) -> Self {
        self.select_counted(items, self.members_among(items.iter().copied()))
    }

    /// Like [`Self::select`], given each utility's members among `items`.
    pub(crate) fn select_counted(&self, items: &[u32], members: Vec<Members>) -> Self {
        let kept = Kept::among(&members, &self.weights, items.len());
        drop(members);
        let numbers = &kept.numbers[..];
        let number = |utility: u32| numbers[utility as usize];
        // Writing first and advancing only for a kept utility avoids an unpredictable branch.
        let mut values = vec![0; kept.memberships + 1];
        let mut starts = Vec::with_capacity(items.len() + 1);
        let mut end = 0;
        starts.push(0);
        for &item in items {
            let mut put = |new: u32| {
                values[end] = new;
                end += usize::from(new != DROPPED);
            };
            // Eight at a time, so that their look-ups need not wait for the writes.
            let (groups, rest) = self.utilities.get(item as usize).as_chunks::<8>();
            for group in groups {
                group.map(number).into_iter().for_each(&mut put);
            }
            rest.iter().copied().map(number).for_each(put);
            starts.push(end as u32);
        }
        values.truncate(kept.memberships);
        let sizes = items
            .iter()
            .map(|&item| self.sizes[item as usize])
            .collect();
        Self {
            utilities: Lists { starts, values },
            weights: kept.weights,
            sizes,
        }
    }
}
