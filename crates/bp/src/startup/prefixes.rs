//! Orders blocks by bisection, with the prefixes of the traces as utilities.
//!
//! The page-fault area of a run is the number of pages touched so far, summed over its steps. That
//! is a sum over the prefixes of the trace, so prefixes are the utilities: keeping one together
//! keeps it on few pages. A few prefixes of growing length stand for all, each weighted by the
//! steps that it stands for.

use super::blocks::Block;
use super::trace::Trace;
use crate::Config;
use crate::bisect::{Balance, Bisector};
use crate::error::{Error, check_count};
use crate::lists::Lists;
use crate::part::Part;

/// Orders `blocks`, which `traces` list.
pub(super) fn order(
    blocks: &[Block],
    traces: &[Trace],
    config: &Config,
) -> Result<Vec<u32>, Error> {
    let sizes: Vec<u64> = blocks.iter().map(|block| block.bytes).collect();
    let earliness: Vec<f64> = blocks.iter().map(Block::earliness).collect();
    let bisector = Bisector::new(blocks.len(), Balance::Loose, config);
    // The first cut then starts between the early blocks and the late ones.
    let mut start = Vec::from_iter(0..blocks.len() as u32);
    start.sort_by(|&a, &b| earliness[b as usize].total_cmp(&earliness[a as usize]));
    Ok(order_some(
        &bisector,
        &prefixes(&sizes, traces)?,
        &earliness,
        &start,
    ))
}

/// The items, with a utility for each chosen prefix of each trace.
fn prefixes(sizes: &[u64], traces: &[Trace]) -> Result<Part, Error> {
    let mut members = Lists::default();
    let mut weights = Vec::new();
    for trace in traces {
        let steps = trace.items.len() as f64;
        let mut previous = 0;
        for length in prefix_lengths(sizes, &trace.items) {
            check_count(
                members.values.len() + length,
                "entries in the prefixes of its traces",
            )?;
            members.push(trace.items[..length].iter().copied());
            // As in a block's prices, a run counts by its weight and not by its length.
            weights.push(trace.weight * (length - previous) as f64 / (steps * steps));
            previous = length;
        }
    }
    Ok(Part::new(
        members.transposed(sizes.len()),
        &weights,
        sizes.iter().copied(),
    ))
}

/// A prefix ends whenever the steps or the bytes have doubled, and at the end of the trace.
fn prefix_lengths(sizes: &[u64], trace: &[u32]) -> Vec<usize> {
    let mut lengths = Vec::new();
    let (mut bytes, mut next_bytes, mut next_length) = (0.0, 0.0, 0.0);
    for (length, &item) in (1..).zip(trace) {
        bytes += sizes[item as usize].max(1) as f64;
        if length as f64 >= next_length || bytes >= next_bytes || length == trace.len() {
            lengths.push(length);
            (next_bytes, next_length) = (2.0 * bytes, 2.0 * length as f64);
        }
    }
    lengths
}

/// Bisects, and puts the half whose bytes are earlier on average first.
fn order_early_first(bisector: &Bisector, part: &Part, earliness: &[f64]) -> Vec<u32> {
    if part.weights.is_empty() || is_settled(part) {
        return (0..part.len() as u32).collect();
    }
    let mean = |items: &[u32]| {
        let size = |&item: &u32| part.sizes[item as usize] as f64;
        let total: f64 = items
            .iter()
            .map(|item| size(item) * earliness[*item as usize])
            .sum();
        total / items.iter().map(size).sum::<f64>()
    };
    let mut halves = bisector.halves(part).map(|half| half.items);
    if mean(&halves[1]) > mean(&halves[0]) {
        halves.reverse();
    }
    part.for_both(halves, |items| {
        order_some(bisector, part, earliness, &items)
    })
    .concat()
}

fn order_some(bisector: &Bisector, part: &Part, earliness: &[f64], items: &[u32]) -> Vec<u32> {
    let earliness: Vec<f64> = items.iter().map(|&item| earliness[item as usize]).collect();
    let order = order_early_first(bisector, &part.select(items), &earliness);
    order.iter().map(|&item| items[item as usize]).collect()
}

/// Whether every utility is a prefix of the items as they stand, which no cut can improve on.
fn is_settled(part: &Part) -> bool {
    let mut members = vec![0; part.weights.len()];
    part.utilities
        .iter()
        .enumerate()
        .all(|(position, utilities)| {
            utilities.iter().all(|&utility| {
                members[utility as usize] += 1;
                members[utility as usize] == position + 1
            })
        })
}
