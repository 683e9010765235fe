//! The longest rising subsequence, where each entry offers a choice of values.
//!
//! Patience sorting, O(n log n). An entry's values are tried from the highest down, so that it
//! cannot follow itself.

/// One entry of the subsequence, and the value chosen for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Link<T> {
    pub(super) entry: usize,
    pub(super) value: T,
}

/// Each entry's values must be sorted.
pub(super) fn longest_rising<T: Copy + Ord>(entries: &[&[T]]) -> Vec<Link<T>> {
    // Every link tried, with the index of the one before it.
    let mut tried: Vec<(Link<T>, Option<usize>)> = Vec::new();
    // `tails[n]` ends the subsequence of n + 1 links that ends lowest.
    let mut tails: Vec<usize> = Vec::new();
    for (entry, values) in entries.iter().enumerate() {
        for &value in values.iter().rev() {
            let length = tails.partition_point(|&tail| tried[tail].0.value < value);
            let before = tails[..length].last().copied();
            match tails.get_mut(length) {
                Some(tail) => *tail = tried.len(),
                None => tails.push(tried.len()),
            }
            tried.push((Link { entry, value }, before));
        }
    }
    let backwards = std::iter::successors(tails.last().copied(), |&link| tried[link].1);
    let mut chain: Vec<_> = backwards.map(|link| tried[link].0).collect();
    chain.reverse();
    chain
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    fn longest_by_search(entries: &[&[u8]], above: Option<u8>) -> usize {
        let Some((values, rest)) = entries.split_first() else {
            return 0;
        };
        let taking = values
            .iter()
            .filter(|&&value| Some(value) > above)
            .map(|&value| 1 + longest_by_search(rest, Some(value)));
        taking.fold(longest_by_search(rest, above), usize::max)
    }

    #[test]
    fn is_rising_and_as_long_as_exhaustive_search_finds() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for _ in 0..300 {
            let owned: Vec<Vec<u8>> = (0..8)
                .map(|_| (0..12).filter(|_| rng.random_bool(0.15)).collect())
                .collect();
            let entries: Vec<_> = owned.iter().map(Vec::as_slice).collect();
            let chain = longest_rising(&entries);
            assert!(
                chain
                    .iter()
                    .all(|link| entries[link.entry].contains(&link.value))
            );
            assert!(chain.is_sorted_by(|a, b| a.entry < b.entry && a.value < b.value));
            assert_eq!(
                chain.len(),
                longest_by_search(&entries, None),
                "{entries:?}"
            );
        }
    }
}
