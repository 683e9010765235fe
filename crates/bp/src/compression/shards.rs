//! Numbers the grams that items share, in the order of their first appearance.
//!
//! One table of all grams would be filled by one thread, and would miss the cache at every step.
//! So the grams are dealt into *shards* by the top bits of their labels, each shard is numbered by
//! itself, and the numbers are dealt back to the items.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::lists::Lists;
use crate::members::{DROPPED, Kept, Members};

const SHARD_BITS: u32 = u8::BITS;
const SHARDS: usize = 1 << SHARD_BITS;
/// A byte can tell the items of a batch apart.
pub(super) const BATCH_ITEMS: usize = 1 << u8::BITS;

/// The grams of some consecutive items, by shard and then by item.
pub(super) struct Batch {
    /// A list for each shard: at first of labels, and later of numbers within the shard.
    grams: Lists,
    /// The item that each of those belongs to.
    owners: Vec<u8>,
    /// The [`Lists::starts`] that they had when they were listed by item.
    item_starts: Vec<u32>,
}

impl Batch {
    /// From the rising labels of up to [`BATCH_ITEMS`] items.
    pub(super) fn new(labels: Lists) -> Self {
        let shard_of = |label: u32| (label >> (u32::BITS - SHARD_BITS)) as usize;
        let mut starts = vec![0; SHARDS + 1];
        for &label in &labels.values {
            starts[shard_of(label) + 1] += 1;
        }
        for shard in 0..SHARDS {
            starts[shard + 1] += starts[shard];
        }
        let mut next = starts.clone();
        let mut values = vec![0; labels.values.len()];
        let mut owners = vec![0; labels.values.len()];
        for (list, owner) in labels.iter().zip(0..=u8::MAX) {
            for &label in list {
                let at = &mut next[shard_of(label)];
                (values[*at as usize], owners[*at as usize]) = (label, owner);
                *at += 1;
            }
        }
        Self {
            grams: Lists { starts, values },
            owners,
            item_starts: labels.starts,
        }
    }

    pub(super) fn grams(&self) -> usize {
        self.owners.len()
    }

    fn slices(&mut self, first_item: u32) -> impl Iterator<Item = Slice<'_>> {
        let (mut grams, mut owners) = (&mut self.grams.values[..], &self.owners[..]);
        self.grams.starts.windows(2).filter_map(move |ends| {
            let length = (ends[1] - ends[0]) as usize;
            Some(Slice {
                grams: grams.split_off_mut(..length)?,
                owners: owners.split_off(..length)?,
                first_item,
            })
        })
    }

    /// Each item's utilities, by rising label.
    fn into_utilities(self, utilities_by_shard: &[Vec<u32>]) -> Lists {
        let mut next = self.item_starts.clone();
        let mut values = vec![0; self.owners.len()];
        let mut owners = self.owners.iter();
        for (numbers, utilities) in self.grams.iter().zip(utilities_by_shard) {
            for (&number, &owner) in numbers.iter().zip(&mut owners) {
                let at = &mut next[usize::from(owner)];
                values[*at as usize] = utilities[number as usize];
                *at += 1;
            }
        }
        let starts = self.item_starts;
        let mut lists = Lists { starts, values };
        lists.retain(|utility| utility != DROPPED);
        lists
    }
}

/// What one batch has of one shard.
struct Slice<'a> {
    grams: &'a mut [u32],
    owners: &'a [u8],
    first_item: u32,
}

#[derive(Clone, Copy)]
struct Gram {
    members: Members,
    first_item: u32,
    /// Within its shard.
    number: u32,
    shard: u8,
}

/// Each item's utilities, and their weights: how many grams each stands for.
pub(super) fn utilities(mut batches: Vec<Batch>, items: usize) -> (Lists, Vec<f32>) {
    let mut shards: [Vec<Slice>; SHARDS] = std::array::from_fn(|_| Vec::new());
    for (batch, first_item) in batches.iter_mut().zip((0..items).step_by(BATCH_ITEMS)) {
        for (shard, slice) in shards.iter_mut().zip(batch.slices(first_item as u32)) {
            shard.push(slice);
        }
    }
    let (mut by_shard, shared): (Vec<_>, Vec<_>) = (shards.into_par_iter().enumerate())
        .map(|(shard, slices)| {
            let mut grams = number(shard as u8, slices);
            let utilities = vec![DROPPED; grams.len()];
            grams.retain(|gram| gram.members.count() > 1);
            grams.shrink_to_fit();
            (utilities, grams)
        })
        .unzip();
    let mut shared = shared.concat();
    // Stable, so the grams that are new in one item stay by rising label.
    shared.par_sort_by_key(|gram| gram.first_item);

    let members = Vec::from_iter(shared.iter().map(|gram| gram.members));
    let kept = Kept::among(&members, &vec![1.0; members.len()], items);
    for (gram, utility) in shared.into_iter().zip(kept.numbers) {
        by_shard[usize::from(gram.shard)][gram.number as usize] = utility;
    }
    let lists = batches
        .into_par_iter()
        .map(|batch| batch.into_utilities(&by_shard));
    (Lists::concatenated(lists.collect()), kept.weights)
}

/// Replaces a shard's labels with numbers, and returns the gram that each number stands for.
fn number(shard: u8, slices: Vec<Slice>) -> Vec<Gram> {
    let mut numbers = FxHashMap::default();
    let mut grams = Vec::new();
    for slice in slices {
        for (label, &owner) in slice.grams.iter_mut().zip(slice.owners) {
            let item = slice.first_item + u32::from(owner);
            *label = *numbers.entry(*label).or_insert_with(|| {
                let number = grams.len() as u32;
                grams.push(Gram {
                    members: Members::default(),
                    first_item: item,
                    number,
                    shard,
                });
                number
            });
            grams[*label as usize].members.add(Members::only(item));
        }
    }
    grams
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mix::mix;
    use crate::part::Part;

    #[test]
    fn shards_give_the_utilities_that_one_table_gives() {
        let labels_of = |item: u64| {
            let label = |at| mix(mix(item << 8 | at) % (1_u64 << (at % 16))) as u32;
            // Two labels that always come together, and so are merged.
            let twin = !label(5);
            let labels = (0..1 + item % 40).map(label).chain([twin, twin ^ 1]);
            std::collections::BTreeSet::from_iter(labels)
        };
        let lists = |items: &[u64]| {
            let mut lists = Lists::default();
            items.iter().for_each(|&item| lists.push(labels_of(item)));
            lists
        };
        let items = Vec::from_iter(0..1000);
        let batches = items.chunks(BATCH_ITEMS).map(lists).map(Batch::new);
        let (utilities, weights) = utilities(batches.collect(), items.len());
        let plain = Part::from_labels(lists(&items), |_| 1.0, items.iter().copied());
        assert!(weights.len() > 500 && weights.iter().any(|&weight| weight > 1.0));
        assert_eq!(weights, plain.weights);
        assert!(utilities.iter().eq(plain.utilities.iter()));
    }
}
