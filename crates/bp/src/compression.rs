//! Orders for compression: items with the same strings go near each other.
//!
//! The utilities are grams, strings of a few bytes. A gram is sampled by its hash, so it is kept in
//! every item or in none, and the share of grams that two items have in common stays the same.
//! Gaps are measured in bytes, as a compressor's window is.

use rayon::prelude::*;

use crate::Config;
use crate::bisect::{Balance, Bisector};
use crate::error::{Error, check_count};
use crate::lists::Lists;
use crate::mix::mix;
use crate::part::Part;

/// About the shortest match that saves a compressor anything.
const GRAM_BYTES: u32 = 5;
/// Inputs up to this size keep every gram. Larger ones keep as many as this size has...
const UNSAMPLED_BYTES: f64 = 20e6;
/// ...but never less than this share, or small items would have none.
const LEAST_SHARE: f64 = 0.125;

/// Orders all items so that their concatenation compresses well with gzip, zstd and their kin.
///
/// In machine code, zero the fields that the linker fills in: they change with the order.
///
/// # Errors
/// [`Error::TooLarge`] at about 2³² items or sampled strings; the latter takes over 30 GB.
pub fn order_for_compression(contents: &[&[u8]], config: &Config) -> Result<Vec<u32>, Error> {
    check_count(contents.len(), "items")?;
    let sizes = contents.iter().map(|content| content.len() as u64);
    let grams = without_most_lone(sample_all(contents, config.seed)?);
    let part = Part::from_labels(grams, |_| 1.0, sizes);
    Ok(Bisector::new(part.len(), Balance::Loose, config).order(&part))
}

fn sample_all(contents: &[&[u8]], seed: u64) -> Result<Lists, Error> {
    let bytes: f64 = contents.iter().map(|content| content.len() as f64).sum();
    let share = (UNSAMPLED_BYTES / bytes).clamp(LEAST_SHARE, 1.0);
    let sampler = Sampler {
        salt: mix(seed),
        highest: (share * u64::MAX as f64) as u64,
    };
    let mut lists = Lists::default();
    // In batches, so that the grams are never all held twice.
    for batch in contents.chunks(4096) {
        let samples: Vec<_> = batch
            .par_iter()
            .map(|content| sampler.grams(content))
            .collect();
        for grams in samples {
            check_count(lists.values.len() + grams.len(), "sampled strings")?;
            lists.push(grams);
        }
    }
    Ok(lists)
}

/// Most grams are in one item only. Two bits for each find those far sooner than a hash table.
fn without_most_lone(mut grams: Lists) -> Lists {
    let mut counters = vec![0_u8; grams.values.len().next_power_of_two()];
    let mask = counters.len() - 1;
    let place = |label: u32| ((label as usize >> 2) & mask, 2 * (label & 3));
    for (byte, shift) in grams.values.iter().map(|&label| place(label)) {
        // The low bit says once, and the high one again.
        counters[byte] |= (counters[byte] & 1 << shift) << 1 | 1 << shift;
    }
    grams.retain(|label| {
        let (byte, shift) = place(label);
        counters[byte] & 2 << shift != 0
    });
    grams
}

struct Sampler {
    salt: u64,
    /// Grams with a higher hash are passed over.
    highest: u64,
}

impl Sampler {
    /// The distinct labels of the sampled grams.
    fn grams(&self, content: &[u8]) -> Vec<u32> {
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
        labels.dedup();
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
