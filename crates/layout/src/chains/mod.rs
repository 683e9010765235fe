//! Gathers functions that run at the same time into chains: the core of `hot` and `joint`.
//!
//! Call counts mislead about the i-TLB. A million calls in one loop miss once, while two functions
//! that never call each other may always run one after the other. So [`walk`] acts the run out,
//! [`windows`] cuts that into stretches of about an i-TLB's worth of code, and functions that
//! appear in the same stretches are joined. Each round joins the cheapest disjoint pairs.
//!
//! Cost: O(log n) rounds, each of which sorts the candidate pairs and prices those that changed.
//! A function with very many callers takes part in one join a round, like any other.

mod bits;
mod chain;
mod walk;
mod windows;

use std::cmp::Reverse;

use rayon::prelude::*;

use self::chain::{Chain, Usage};
use crate::executed::Executed;

/// A round makes one join for this many chains, and leaves dearer pairs to find better partners.
const CHAINS_PER_JOIN: usize = 8;
/// The last few joins would each take a whole round.
const CHAINS_PER_LAST_JOIN: usize = 256;

/// Two chains that might be joined, the lower first, and the cost if it is known.
type Pair = ([u32; 2], Option<f64>);

/// Every item once, in chains, the hottest first.
///
/// As `startup_weight` goes from 0 to 1, prefixes of traces count for more beside windows, and
/// chains get shorter, which leaves more to an ordering for start-up.
pub(crate) fn gather(executed: &Executed, startup_weight: f64, seed: u64) -> Vec<Vec<u32>> {
    let between = |at_0: f64, at_1: f64| at_0 * (at_1 / at_0).powf(startup_weight);
    let (prefix_price, most_bytes) = (between(0.05, 20.0), between(131_072.0, 2_048.0) as u64);

    let windows = windows::windows(executed, seed);
    let items = usages(executed, &windows);
    let single = |(item, usage): (u32, &Usage)| Chain {
        items: vec![item],
        usage: usage.clone(),
    };
    let mut chains: Vec<_> = (0..).zip(&items).map(single).collect();
    let mut pairs = candidates(executed, &windows);
    let mut remaining = chains.len();
    loop {
        let usage = |chain: u32| &chains[chain as usize].usage;
        pairs.retain(|&([a, b], _)| usage(a).bytes + usage(b).bytes <= most_bytes);
        pairs.par_iter_mut().for_each(|([a, b], cost)| {
            cost.get_or_insert_with(|| usage(*a).joining_cost(usage(*b), prefix_price));
        });
        let joins = cheapest_disjoint(
            &mut pairs,
            chains.len(),
            remaining.div_ceil(CHAINS_PER_JOIN),
        );
        if joins.len() <= remaining / CHAINS_PER_LAST_JOIN {
            break;
        }
        remaining -= joins.len();
        join(&mut chains, &mut pairs, &joins, &items);
    }
    chains.retain(|chain| !chain.items.is_empty());
    chains.sort_by_key(|chain| Reverse(chain.usage.windows.len()));
    chains.into_iter().map(|chain| chain.items).collect()
}

fn usages(executed: &Executed, windows: &[Vec<u32>]) -> Vec<Usage> {
    let mut items: Vec<_> = executed
        .sizes
        .iter()
        .map(|&size| Usage::of_size(size))
        .collect();
    for (number, window) in windows.iter().enumerate() {
        window
            .iter()
            .for_each(|&item| items[item as usize].windows.insert(number));
    }
    for (number, prefix) in windows::prefixes(executed).enumerate() {
        prefix
            .iter()
            .for_each(|&item| items[item as usize].prefixes.insert(number));
    }
    items
}

/// Callers and callees, neighbours in a trace, and what follows each other in several windows.
fn candidates(executed: &Executed, windows: &[Vec<u32>]) -> Vec<Pair> {
    let ordered = |&[a, b]: &[u32; 2]| [a.min(b), a.max(b)];
    let mut met: Vec<_> = windows
        .iter()
        .flat_map(|window| window.array_windows().map(ordered))
        .collect();
    met.par_sort_unstable();
    let mut pairs: Vec<_> = met
        .chunk_by(|a, b| a == b)
        .filter_map(|equal| equal.get(1).copied())
        .collect();
    for run in &executed.runs {
        pairs.extend(run.items.array_windows().map(ordered));
        pairs.extend(
            run.calls
                .iter()
                .map(|call| ordered(&[call.caller, call.callee])),
        );
    }
    pairs.par_sort_unstable();
    pairs.dedup();
    pairs.into_iter().map(|pair| (pair, None)).collect()
}

fn cheapest_disjoint(pairs: &mut [Pair], chains: usize, most: usize) -> Vec<[u32; 2]> {
    // Costs are positive, so their bits sort as they do.
    pairs.par_sort_unstable_by_key(|&(pair, cost)| (cost.map(f64::to_bits), pair));
    let mut is_taken = vec![false; chains];
    let free = pairs.iter().map(|&(pair, _)| pair).filter(|pair| {
        let is_free = pair.iter().all(|&chain| !is_taken[chain as usize]);
        pair.iter()
            .for_each(|&chain| is_taken[chain as usize] |= is_free);
        is_free
    });
    free.take(most).collect()
}

/// Makes the joins, and leaves each pair of a joined chain once, without its old cost.
fn join(chains: &mut [Chain], pairs: &mut Vec<Pair>, joins: &[[u32; 2]], items: &[Usage]) {
    let mut becomes = vec![None; chains.len()];
    for &[kept, gone] in joins {
        let other = std::mem::take(&mut chains[gone as usize]);
        chains[kept as usize].append(other, items);
        (becomes[kept as usize], becomes[gone as usize]) = (Some(kept), Some(kept));
    }
    let changed = pairs.extract_if(.., |(pair, _)| {
        pair.iter().any(|&chain| becomes[chain as usize].is_some())
    });
    let mut changed: Vec<_> = changed
        .map(|(pair, _)| pair.map(|chain| becomes[chain as usize].unwrap_or(chain)))
        .filter(|[a, b]| a != b)
        .map(|[a, b]| [a.min(b), a.max(b)])
        .collect();
    changed.par_sort_unstable();
    changed.dedup();
    pairs.extend(changed.into_iter().map(|pair| (pair, None)));
}
