//! Runs that take many times as long as usual.
//!
//! A trimmed mean ignores them, and a few more only widen its interval. So they are counted apart.
//! The machine stalls now and then too, which the old side and the reference job show.

use crate::analysis::estimate::Estimate;

/// A run has stalled at this many times the old time, or more where the threshold is wide.
const FACTOR: f64 = 5.0;
/// So many are needed beyond chance: a quarter of the runs, but no fewer and no more than these.
const FEWEST: usize = 3;
const MOST: usize = 8;

/// How many new runs stalled, if that is too many. Arrays hold the old side and the new one.
pub(super) fn too_many(
    times: [&[f64]; 2],
    reference: [&[f64]; 2],
    threshold: f64,
    drift: f64,
) -> Option<usize> {
    let factor = FACTOR.max(4.0 * (1.0 + threshold)) * drift.max(1.0);
    let (old, new) = counts(times, factor)?;
    let of_machine = counts(reference, factor).map_or(0.0, |(old, new)| (new - old).max(0.0));
    let by_chance = old + 3.0 * old.sqrt() + of_machine;
    (new - by_chance >= (times[1].len() / 4).clamp(FEWEST, MOST) as f64).then_some(new as usize)
}

/// The old side's is scaled to the new side's number of runs.
fn counts([old, new]: [&[f64]; 2], factor: f64) -> Option<(f64, f64)> {
    let limit = factor * Estimate::trimmed_mean(old.to_vec())?.centre;
    let count = |times: &[f64]| times.iter().filter(|&&time| time > limit).count() as f64;
    Some((count(old) * new.len() as f64 / old.len() as f64, count(new)))
}
