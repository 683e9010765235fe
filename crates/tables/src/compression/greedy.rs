//! Greedy nearest neighbour: each item is followed by the most similar one that is left.
//!
//! Similarity is Jaccard's, the share of two items' labels that both have. Comparing all pairs would
//! take hours on a large program, so each label nominates a bounded number of its holders, and the
//! best nominees are then compared in full. The search is exact where no label has more holders.

use std::collections::HashMap;

const NOMINEES_PER_LABEL: usize = 128;
const FINALISTS: usize = 16;

/// Each item's labels are rising and distinct. An item like no other is followed by the first that
/// is left, and so are ties decided.
pub(super) fn order(items: &[&[u32]]) -> Vec<usize> {
    let mut holders: HashMap<u32, Vec<usize>> = HashMap::new();
    // From the back, so that a list's early items are at its end, from where they are cheap to take.
    for (item, labels) in items.iter().enumerate().rev() {
        for &label in *labels {
            holders.entry(label).or_default().push(item);
        }
    }
    let (mut is_placed, mut votes) = (vec![false; items.len()], vec![0; items.len()]);
    let mut in_turn = 0..items.len();
    let (mut order, mut nearest) = (Vec::new(), None);
    while let Some(item) = nearest.or_else(|| in_turn.find(|&item| !is_placed[item])) {
        is_placed[item] = true;
        order.push(item);
        let mut nominees = Vec::new();
        for label in items[item] {
            let holders = holders.get_mut(label).expect("the item holds this label");
            for &nominee in nominate(holders, &is_placed) {
                if votes[nominee] == 0 {
                    nominees.push(nominee);
                }
                votes[nominee] += 1;
            }
        }
        let ranked = |other: usize, shared: usize| {
            let either = items[item].len() + items[other].len() - shared;
            (-(shared as f64) / either as f64, other)
        };
        let by_rank = |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        let by_votes = |other: usize| ranked(other, std::mem::take(&mut votes[other]));
        let mut finalists = Vec::from_iter(nominees.into_iter().map(by_votes));
        if finalists.len() > FINALISTS {
            finalists.select_nth_unstable_by(FINALISTS, by_rank);
            finalists.truncate(FINALISTS);
        }
        let in_full = |(_, other): (f64, usize)| {
            let is_shared = |label: &&u32| items[other].binary_search(label).is_ok();
            ranked(other, items[item].iter().filter(is_shared).count())
        };
        nearest = (finalists.into_iter().map(in_full).min_by(by_rank)).map(|(_, other)| other);
    }
    order
}

/// The last holders that are not yet placed. Placed ones among them are dropped for good.
fn nominate<'a>(holders: &'a mut Vec<usize>, is_placed: &[bool]) -> &'a [usize] {
    let mut first = holders.len();
    while first > 0 && holders.len() - first < NOMINEES_PER_LABEL {
        first -= 1;
        if is_placed[holders[first]] {
            holders.swap_remove(first);
        }
    }
    &holders[first..]
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn ordered(count: usize, seed: u64) -> (Vec<BTreeSet<u32>>, Vec<usize>) {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let set = |_| {
            (0..random.random_range(0..12))
                .map(|_| random.random_range(0..30))
                .collect()
        };
        let sets: Vec<BTreeSet<u32>> = (0..count).map(set).collect();
        let lists = Vec::from_iter(sets.iter().map(|set| Vec::from_iter(set.iter().copied())));
        let order = order(&Vec::from_iter(lists.iter().map(Vec::as_slice)));
        (sets, order)
    }

    #[test]
    fn among_few_items_each_is_followed_by_its_nearest() {
        for seed in 0..20 {
            let (sets, order) = ordered(NOMINEES_PER_LABEL, seed);
            for (at, pair) in order.windows(2).enumerate() {
                let last = &sets[pair[0]];
                let similarity = |&item: &usize| {
                    let shared = last.intersection(&sets[item]).count();
                    shared as f64 / last.union(&sets[item]).count().max(1) as f64
                };
                let best = order[at + 1..].iter().map(similarity).fold(0.0, f64::max);
                assert_eq!(similarity(&pair[1]), best, "seed {seed}");
            }
        }
    }

    #[test]
    fn every_item_is_placed_once() {
        for count in [0, 1, 2000] {
            let (_, mut order) = ordered(count, 1);
            order.sort_unstable();
            assert_eq!(order, Vec::from_iter(0..count));
        }
    }
}
