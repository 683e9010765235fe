//! Picks an item's grams.
//!
//! A gram is sampled by its hash, so it is kept in every item or in none, and the share of grams
//! that two items have in common stays the same.

use crate::mix::mix;

/// About the shortest match that saves a compressor anything.
const GRAM_BYTES: u32 = 5;
/// Inputs up to this size keep every gram. Larger ones keep as many as this size has...
const UNSAMPLED_BYTES: f64 = 20e6;
/// ...but never less than this share, or small items would have none.
const LEAST_SHARE: f64 = 0.125;

pub(super) struct Sampler {
    salt: u64,
    /// Grams with a higher hash are passed over.
    highest: u64,
}

impl Sampler {
    pub(super) fn new(contents: &[&[u8]], seed: u64) -> Self {
        let bytes: f64 = contents.iter().map(|content| content.len() as f64).sum();
        let share = (UNSAMPLED_BYTES / bytes).clamp(LEAST_SHARE, 1.0);
        Self {
            salt: mix(seed),
            highest: (share * u64::MAX as f64) as u64,
        }
    }

    /// The distinct labels of the sampled grams, rising.
    pub(super) fn grams(&self, content: &[u8]) -> Vec<u32> {
        let mut labels = vec![0; content.len() + 1];
        let (mut window, mut count) = (0_u64, 0);
        for &byte in content {
            window = (window << 8 | u64::from(byte)) & ((1 << (8 * GRAM_BYTES)) - 1);
            let hash = mix(window ^ self.salt);
            // Always writing avoids a branch that no processor could predict.
            labels[count] = hash as u32;
            count += usize::from(hash <= self.highest);
        }
        // An item without a sampled gram keeps its last one, and so still finds its copies.
        labels.truncate(count.max(1));
        labels.sort_unstable();
        // `dedup` would branch on each label.
        let (mut previous, mut distinct) = (labels[0], 1);
        for at in 1..labels.len() {
            let label = labels[at];
            labels[distinct] = label;
            distinct += usize::from(label != previous);
            previous = label;
        }
        labels.truncate(distinct);
        labels
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_has_the_asked_share_and_is_the_same_in_every_item() {
        let text: Vec<u8> = (0..40_000).map(|at| mix(at) as u8).collect();
        let sampler = Sampler {
            salt: 1,
            highest: u64::MAX / 4,
        };
        let (whole, start) = (sampler.grams(&text), sampler.grams(&text[..1000]));
        assert!(
            (9_500..10_500).contains(&whole.len()),
            "{} grams",
            whole.len()
        );
        assert!(start.len() > 200 && start.iter().all(|gram| whole.contains(gram)));
    }

    #[test]
    fn copies_share_a_label_even_when_nothing_is_sampled() {
        let sampler = Sampler {
            salt: 1,
            highest: 0,
        };
        assert_eq!(sampler.grams(b"ab").len(), 1);
        assert_eq!(sampler.grams(b"ab"), sampler.grams(b"ab"));
        assert_ne!(sampler.grams(b"ab"), sampler.grams(b"ac"));
    }
}
