//! Orders for compression: items with the same strings go near each other.
//!
//! The utilities are *grams*, strings of a few bytes. The [`sampler`] picks them, and [`shards`]
//! finds those that are shared. Gaps are measured in bytes, as a compressor's window is.

mod sampler;
mod shards;

use rayon::prelude::*;

use self::sampler::Sampler;
use self::shards::{BATCH_ITEMS, Batch};
use crate::bisect::{Balance, Bisector};
use crate::config::Config;
use crate::error::{Error, check_count};
use crate::lists::Lists;
use crate::part::Part;

/// Orders all items so that their concatenation compresses well with gzip, zstd and their kin.
///
/// In machine code, zero the fields that the linker fills in: they change with the order.
///
/// # Errors
/// [`Error::TooLarge`] at about 2³² items or sampled strings; the latter takes over 30 GB.
pub fn order_for_compression(contents: &[&[u8]], config: &Config) -> Result<Vec<u32>, Error> {
    check_count(contents.len(), "items")?;
    let sampler = Sampler::new(contents, config.seed);
    let batches = (contents.par_chunks(BATCH_ITEMS))
        .map(|contents| sampled(contents, &sampler))
        .collect::<Result<Vec<_>, _>>()?;
    check_count(batches.iter().map(Batch::grams).sum(), "sampled strings")?;
    let (utilities, weights) = shards::utilities(batches, contents.len());
    let sizes = contents.iter().map(|content| content.len() as u64);
    let part = Part::as_given(utilities, weights, sizes);
    Ok(Bisector::new(part.len(), Balance::Loose, config).order(&part))
}

fn sampled(contents: &[&[u8]], sampler: &Sampler) -> Result<Batch, Error> {
    let mut labels = Lists::default();
    for content in contents {
        let grams = sampler.grams(content);
        check_count(labels.values.len() + grams.len(), "sampled strings")?;
        labels.push(grams);
    }
    Ok(Batch::new(labels))
}
