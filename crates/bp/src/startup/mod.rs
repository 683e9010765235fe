//! Orders for start-up: few pages touched, as late as possible.
//!
//! Items are first gathered into [`blocks`], which are then ordered by their [`prefixes`]. Last
//! comes a [`polish`] of the places where they meet.

mod blocks;
mod joints;
mod polish;
mod prefixes;
mod trace;

pub use trace::Trace;

use crate::Config;
use crate::error::{Error, check_count, is_weight};

/// Orders the items that occur in `traces` so that runs like them touch few pages.
///
/// `sizes` holds every item's size in bytes. Items that run early and in many traces come first.
/// Items in no trace are left out, and a lone trace is returned as it is.
///
/// # Errors
/// If a trace has a bad weight or names an item beyond `sizes`, or the input is too large.
pub fn order_for_startup(
    sizes: &[u64],
    traces: &[Trace],
    config: &Config,
) -> Result<Vec<u32>, Error> {
    let (traced, mut traces) = renumber(sizes.len(), traces)?;
    let sizes: Vec<u64> = traced.iter().map(|&item| sizes[item as usize]).collect();
    let items = blocks::single_items(&sizes, &traces);
    let blocks = blocks::gather(items.clone(), &mut traces);
    let order = prefixes::order(&blocks, &traces, config)?;
    let order = order
        .iter()
        .flat_map(|&block| &blocks[block as usize].items);
    let order = polish::polish(&items, order.copied().collect(), traces.len());
    Ok(order.iter().map(|&item| traced[item as usize]).collect())
}

/// Numbers the traced items in first-touch order, shortest trace first, which is where the cuts
/// start from. Returns the original numbers, and the traces in the new ones, without repeats and
/// with weights of at most 1.
fn renumber(items: usize, traces: &[Trace]) -> Result<(Vec<u32>, Vec<Trace>), Error> {
    check_count(items, "items")?;
    let mut last_seen_in = vec![usize::MAX; items];
    let mut cleaned = Vec::with_capacity(traces.len());
    for (
        trace,
        &Trace {
            weight,
            items: ref entries,
        },
    ) in traces.iter().enumerate()
    {
        if !is_weight(weight) {
            return Err(Error::TraceWeight { trace, weight });
        }
        let mut firsts = Vec::new();
        for &item in entries {
            let seen_in = last_seen_in.get_mut(item as usize);
            let seen_in = seen_in.ok_or(Error::UnknownItem { trace, item, items })?;
            if std::mem::replace(seen_in, trace) != trace {
                firsts.push(item);
            }
        }
        cleaned.push(Trace {
            weight,
            items: firsts,
        });
    }
    cleaned.sort_by_key(|trace| (trace.weight == 0.0, trace.items.len()));

    let heaviest = traces
        .iter()
        .map(|trace| trace.weight)
        .fold(f64::MIN_POSITIVE, f64::max);
    let mut numbers = vec![None; items];
    let mut traced = Vec::new();
    for trace in &mut cleaned {
        trace.weight /= heaviest;
        for item in &mut trace.items {
            *item = *numbers[*item as usize].get_or_insert_with(|| {
                traced.push(*item);
                traced.len() as u32 - 1
            });
        }
    }
    Ok((traced, cleaned))
}
