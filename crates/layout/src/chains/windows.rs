//! Sets of functions that a good order keeps on few pages.
//!
//! A *window* is a stretch of execution that touches about as much code as an i-TLB maps, so each
//! page that it touches costs about one miss. A *prefix* is the beginning of a trace, and each
//! page that it touches costs a fault. Both are sampled, so their number does not grow with the program.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::walk::{Graph, Walk};
use crate::executed::{Executed, ItemRun};
use crate::x86_64::ITLB_REACH_BYTES;

pub(super) const WINDOWS: usize = 8192;
pub(super) const PREFIXES: usize = 512;

/// A quarter of what the i-TLB maps: the rest goes on code that does not run, and on libraries.
const WINDOW_BYTES: u64 = ITLB_REACH_BYTES / 4;
/// One entry into a function seldom runs more of it than this.
const BYTES_RUN_PER_ENTRY: u64 = 1 << 10;
/// A walk ends here, so that it cannot spend all its steps in one loop.
const STEPS_PER_WALK: usize = 20_000;
/// A run whose windows fill more slowly than this has few misses, and gets fewer windows.
const STEPS_PER_WINDOW: usize = 4_000;

/// Each window lists its items in the order in which it met them.
pub(super) fn windows(executed: &Executed, seed: u64) -> Vec<Vec<u32>> {
    let calls = |run: &ItemRun| run.calls.iter().map(|call| call.count as f64).sum::<f64>();
    // Halfway between counting every run alike and counting every call alike.
    let share = |run: &ItemRun| run.weight * calls(run).sqrt();
    let quotas = apportion(WINDOWS, executed.runs.iter().map(share).collect());
    let of_run = |(index, run): (usize, &ItemRun)| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(index as u64);
        // A short run is repeated a few times over, and no more.
        let steps = (quotas[index] * STEPS_PER_WINDOW).min((calls(run) * 16.0) as usize);
        cut_windows(run, &executed.sizes, quotas[index], steps, &mut random)
    };
    executed
        .runs
        .par_iter()
        .enumerate()
        .filter(|&(index, _)| quotas[index] > 0)
        .flat_map(of_run)
        .collect()
}

fn cut_windows(
    run: &ItemRun,
    sizes: &[u64],
    quota: usize,
    steps: usize,
    random: &mut ChaCha8Rng,
) -> Vec<Vec<u32>> {
    let graph = Graph::new(sizes.len(), &run.calls);
    let mut windows: Vec<Vec<u32>> = Vec::new();
    let mut last_window_of = vec![usize::MAX; sizes.len()];
    for _ in 0..steps.div_ceil(STEPS_PER_WALK) {
        let mut bytes = WINDOW_BYTES;
        for item in Walk::new(&graph, random).take(STEPS_PER_WALK) {
            if bytes >= WINDOW_BYTES {
                if windows.len() == quota {
                    return windows;
                }
                windows.push(Vec::new());
                bytes = 0;
            }
            let open = windows.len() - 1;
            if std::mem::replace(&mut last_window_of[item as usize], open) != open {
                windows[open].push(item);
                bytes += sizes[item as usize].min(BYTES_RUN_PER_ENTRY);
            }
        }
    }
    windows
}

/// Half of a run's prefixes are all of it, which stands for its memory. The others end at even
/// steps, and stand for how early the faults come.
pub(super) fn prefixes(executed: &Executed) -> impl Iterator<Item = &[u32]> {
    let quotas = apportion(
        PREFIXES,
        executed.runs.iter().map(|run| run.weight).collect(),
    );
    executed.runs.iter().zip(quotas).flat_map(|(run, quota)| {
        (1..=quota)
            .map(move |nth| &run.items[..(run.items.len() * nth * 2 / quota).min(run.items.len())])
    })
}

/// Whole numbers in proportion to `shares`, which add up to at most `total`.
fn apportion(total: usize, shares: Vec<f64>) -> Vec<usize> {
    let (sum, mut so_far, mut given) = (shares.iter().sum::<f64>(), 0.0, 0);
    let quota = |share| {
        so_far += share;
        let due = (so_far / sum * total as f64) as usize;
        due - std::mem::replace(&mut given, due)
    };
    shares.into_iter().map(quota).collect()
}
