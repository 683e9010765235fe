//! Orders the functions that no training run entered, the likeliest to run first.
//!
//! A new workload enters some hundreds of them. Left in the input order they are scattered over
//! the whole binary, and each costs a fault of its own. Two things foretell them: being near
//! executed functions in the input, which means in the same source file, and being called by
//! functions that ran or are likely to. Those that would run together are then kept together.
//!
//! Cost: one decoding of the code, and one sort of its static calls.

use binary::{Binary, FuncId};
use rayon::prelude::*;

use crate::units::Units;

/// A smaller remainder is read in a few faults however it lies, so it is left unlisted.
const LEAST_REMAINDER_BYTES: u64 = 4 << 20;
/// How slowly a neighbour's influence fades from function to function, and what it is worth:
/// once for the next few functions, and once for the source file.
const NEIGHBOURHOODS: [(f64, f64); 2] = [(0.7, 0.5), (0.98, 0.05)];
/// The chance that a function runs its one unseen callee. It falls as it has more of them.
const CALL_CHANCE: f64 = 0.55;
pub(crate) const FAN_OUT_EXPONENT: f64 = 0.8;
const CALL_DEPTH: usize = 3;
/// Less likely functions stay in the input order.
const LEAST_CHANCE: f64 = 0.001;
const CLUSTER_BYTES: u64 = 16 << 10;
/// The strengths of ties, where a callee's tie to its only caller has 1.
const SIBLING_TIE: f64 = 0.3;
const NEIGHBOUR_TIE: f64 = 0.12;
const WEAKEST_TIE: f64 = 0.1;

struct Forecast {
    ran: Vec<bool>,
    /// For each unit, those that it mentions and that did not run.
    callees: Vec<Vec<usize>>,
    chances: Vec<f64>,
}

/// What should follow `executed` in an order.
pub(crate) fn likeliest_first(binary: &Binary, units: &Units, executed: &[FuncId]) -> Vec<FuncId> {
    let ran = units.marks(executed);
    let remainder = units
        .sizes
        .iter()
        .zip(&ran)
        .filter(|(_, ran)| !**ran)
        .map(|(size, _)| size);
    if executed.is_empty() || remainder.sum::<u64>() < LEAST_REMAINDER_BYTES {
        return Vec::new();
    }
    by_chance(binary, units, ran)
}

/// The same, however little code is left. `ran` marks the units that did.
pub(crate) fn by_chance(binary: &Binary, units: &Units, ran: Vec<bool>) -> Vec<FuncId> {
    let forecast = Forecast::new(binary, units, ran);
    let mut clusters = forecast.clusters(&units.sizes);
    // Coarse classes leave most clusters beside their neighbours of the input.
    clusters
        .sort_by_cached_key(|cluster| -forecast.worth(cluster, &units.sizes).log2().floor() as i64);
    clusters
        .into_iter()
        .flatten()
        .map(|unit| units.leaders[unit])
        .collect()
}

impl Forecast {
    fn new(binary: &Binary, units: &Units, ran: Vec<bool>) -> Self {
        let unseen_callees = |unit| {
            let mut callees = units.mentioned_by(binary, units.pieces(unit));
            callees.retain(|&unit| !ran[unit]);
            callees
        };
        let callees: Vec<_> = (0..units.len())
            .into_par_iter()
            .map(unseen_callees)
            .collect();
        let by_place = chances_by_place(&ran);
        let mut chances = by_place.clone();
        for _ in 0..CALL_DEPTH {
            let mut next = by_place.clone();
            for (callees, chance) in callees.iter().zip(chances) {
                let passed = chance * CALL_CHANCE / (callees.len() as f64).powf(FAN_OUT_EXPONENT);
                callees
                    .iter()
                    .for_each(|&callee| next[callee] += (1.0 - next[callee]) * passed);
            }
            chances = next;
        }
        Self {
            ran,
            callees,
            chances,
        }
    }

    fn is_listed(&self, unit: usize) -> bool {
        !self.ran[unit] && self.chances[unit] >= LEAST_CHANCE
    }

    /// Pairs that are likely to run together, the likeliest first.
    fn ties(&self) -> Vec<(f64, [usize; 2])> {
        let mut demand = vec![0.0; self.ran.len()];
        for (callees, chance) in self.callees.iter().zip(&self.chances) {
            callees.iter().for_each(|&callee| demand[callee] += chance);
        }
        let evenness = |a: usize, b: usize| {
            self.chances[a].min(self.chances[b]) / self.chances[a].max(self.chances[b])
        };
        let mut ties = Vec::new();
        for (caller, callees) in self.callees.iter().enumerate() {
            if self.ran[caller] {
                ties.extend(
                    callees
                        .array_windows()
                        .map(|&[a, b]| (SIBLING_TIE / f64::max(demand[a], demand[b]), [a, b])),
                );
            } else {
                let strength = |callee| {
                    self.chances[caller] / demand[callee] * evenness(caller, callee).sqrt()
                };
                ties.extend(
                    callees
                        .iter()
                        .map(|&callee| (strength(callee), [caller, callee])),
                );
            }
        }
        let listed: Vec<_> = (0..self.ran.len())
            .filter(|&unit| self.is_listed(unit))
            .collect();
        ties.extend(
            listed
                .array_windows()
                .map(|&[a, b]| (NEIGHBOUR_TIE * evenness(a, b), [a, b])),
        );
        ties.retain(|(strength, pair)| {
            *strength >= WEAKEST_TIE && pair.iter().all(|&unit| self.is_listed(unit))
        });
        ties.par_sort_by(|a, b| b.0.total_cmp(&a.0));
        ties
    }

    fn clusters(&self, sizes: &[u64]) -> Vec<Vec<usize>> {
        let alone = |unit| {
            if self.is_listed(unit) {
                vec![unit]
            } else {
                Vec::new()
            }
        };
        let mut clusters: Vec<_> = (0..sizes.len()).map(alone).collect();
        let (mut cluster_of, mut bytes) = (Vec::from_iter(0..sizes.len()), sizes.to_vec());
        for (_, pair) in self.ties() {
            let [kept, gone] = pair.map(|unit| cluster_of[unit]);
            if kept != gone && bytes[kept] + bytes[gone] <= CLUSTER_BYTES {
                let members = std::mem::take(&mut clusters[gone]);
                members.iter().for_each(|&unit| cluster_of[unit] = kept);
                clusters[kept].extend(members);
                bytes[kept] += bytes[gone];
            }
        }
        clusters.retain(|cluster| !cluster.is_empty());
        clusters
    }

    /// The faults that a cluster saves for each byte that it takes. Large functions run more
    /// often than their chance says, hence the root.
    fn worth(&self, cluster: &[usize], sizes: &[u64]) -> f64 {
        let size = |unit: usize| sizes[unit].max(1) as f64 + 32.0;
        let saved: f64 = cluster
            .iter()
            .map(|&unit| self.chances[unit] * size(unit).sqrt())
            .sum();
        saved / cluster.iter().map(|&unit| size(unit)).sum::<f64>()
    }
}

/// 1 for a unit that ran; for another, a moving average of how many around it did.
fn chances_by_place(ran: &[bool]) -> Vec<f64> {
    let mut chances = vec![0.0; ran.len()];
    for (persistence, worth) in NEIGHBOURHOODS {
        let mut average = 0.0;
        for unit in (0..ran.len()).chain((0..ran.len()).rev()) {
            average = average * persistence + f64::from(ran[unit]) * (1.0 - persistence);
            chances[unit] += average * worth / 2.0;
        }
    }
    chances
        .iter()
        .zip(ran)
        .map(|(&chance, &ran)| if ran { 1.0 } else { chance })
        .collect()
}
