//! Fits the constants of the model to programs whose exact counts are known.
//!
//! The times and the odds are regressions. The few other constants are searched, one at a time, for
//! the best mean block overlap. This serves `examples/fit.rs`, and is no stable interface.

use binary::Binary;
use profile::Executions;

use super::model::{Model, Timing};
use super::noise::{AFTERS, Class, PLACES};
use super::prior::{self, TRAITS};
use super::program::Program;
use crate::Samples;

/// The samples of one program, with the truth.
pub struct Case {
    program: Program,
    /// For each function, its exact blocks and edges.
    exact: Vec<(Vec<u64>, Vec<u64>)>,
}

/// One instruction that ran.
struct Observation {
    class: Class,
    hits: f64,
    count: f64,
    coldness: f64,
}

/// One two-way branch that ran.
struct Branch {
    traits: [u16; 2],
    share_of_first: f64,
    weight: f64,
}

impl Case {
    /// `samples` may come from many repetitions of the runs that gave `executions`.
    pub fn new(binary: &Binary, executions: &Executions, samples: &Samples) -> Self {
        let program = Program::new(binary, &executions.functions(binary), samples, None);
        let exact = (program.functions.iter())
            .map(|one| {
                (
                    executions.of_blocks(&one.cfg),
                    executions.of_edges(&one.cfg),
                )
            })
            .collect();
        Self { program, exact }
    }

    fn overlap(&self, model: &Model) -> f64 {
        let estimates = super::estimate(&self.program, model);
        let found = Vec::from_iter(estimates.iter().flat_map(|one| one.executions(1e9).0));
        let exact = self.exact.iter().flat_map(|(blocks, _)| blocks);
        crate::overlap(&found, &Vec::from_iter(exact.map(|&runs| runs as f64)))
    }

    fn observations(&self) -> Vec<Observation> {
        let all = (self.program.functions.iter().zip(&self.exact)).flat_map(|(one, exact)| {
            (one.instructions()).map(|(block, class, hits)| (class, hits, exact.0[block] as f64))
        });
        let all: Vec<_> = all.filter(|&(.., runs)| runs > 0.0).collect();
        let scale = self.program.hits / all.iter().map(|&(.., runs)| runs).sum::<f64>();
        let observation = |(class, hits, runs): (Class, f64, f64)| Observation {
            class,
            hits,
            count: runs * scale,
            coldness: Timing::coldness(runs * scale, self.program.hits),
        };
        all.into_iter().map(observation).collect()
    }

    /// Their weights add up to 1, and grow with the root of the count.
    fn branches(&self) -> Vec<Branch> {
        let mut branches = Vec::new();
        for (function, (_, edges)) in self.program.functions.iter().zip(&self.exact) {
            let graph = &function.graph;
            for block in 0..graph.blocks() {
                let open =
                    (graph.out_edges(block)).filter(|&at| !function.ruled_out[graph.target(at)]);
                if let [a, b] = open.collect::<Vec<_>>()[..]
                    && edges[a] + edges[b] > 0
                {
                    let runs = (edges[a] + edges[b]) as f64;
                    branches.push(Branch {
                        traits: [function.traits[a], function.traits[b]],
                        share_of_first: edges[a] as f64 / runs,
                        weight: runs.sqrt(),
                    });
                }
            }
        }
        let total: f64 = branches.iter().map(|branch| branch.weight).sum();
        branches.iter_mut().for_each(|one| one.weight /= total);
        branches
    }
}

/// Starts from the present constants, and reports each step and then the result as text.
/// The regressions use `dense`, and the search uses `sparse` too.
pub fn fit(dense: &[Case], sparse: &[Case], mut report: impl FnMut(String)) {
    let mut model = Model::TIMER;
    fit_times(timing(&mut model), dense);
    model.log_odds = fit_odds(dense);
    let overlaps =
        |model: &Model| Vec::from_iter(dense.iter().chain(sparse).map(|one| one.overlap(model)));
    let mean = |overlaps: &[f64]| overlaps.iter().sum::<f64>() / overlaps.len() as f64;
    let searched: [fn(&mut Model) -> &mut f64; 12] = [
        |model| &mut model.sharing,
        |model| &mut model.function_variance,
        |model| &mut model.call_variance,
        |model| &mut model.trip_variance,
        |model| &mut model.caller_pull,
        |model| &mut model.site_exposure,
        |model| &mut model.caller_floor,
        |model| &mut model.entry_pull,
        |model| &mut model.branch_pull,
        |model| &mut model.trickle,
        |model| &mut timing(model).doubt,
        |model| &mut timing(model).stall,
    ];
    let mut best = overlaps(&model);
    report(format!("overlaps {best:.3?}\n{model:.3?}"));
    for constant in searched {
        for factor in [2.0, 0.5] {
            let mut has_moved = false;
            loop {
                let mut tried = model.clone();
                *constant(&mut tried) *= factor;
                let found = overlaps(&tried);
                // A smaller gain is chance.
                if mean(&found) < mean(&best) + 0.0005 {
                    break;
                }
                (model, best, has_moved) = (tried, found, true);
                report(format!("overlaps {best:.3?}\n{model:.3?}"));
            }
            if has_moved {
                break;
            }
        }
    }
}

fn timing(model: &mut Model) -> &mut Timing {
    model.timing.as_mut().expect("timer samples have a timing")
}

/// Multiplicative updates of the quasi-likelihood. Each program has a speed of its own.
fn fit_times(timing: &mut Timing, cases: &[Case]) {
    let programs: Vec<_> = cases.iter().map(Case::observations).collect();
    let mut speeds = vec![1.0; programs.len()];
    for _ in 0..30 {
        // Each ratio starts at 1/1, which holds a class with few samples in place.
        let (mut warm, mut cold) = ([[1.0; 2]; AFTERS], [[1.0; 2]; PLACES]);
        let mut variance = [[0.5; 2]; AFTERS];
        for (observations, speed) in programs.iter().zip(&mut speeds) {
            let mut all = [0.0; 2];
            for one in observations {
                let (after, place) = (one.class.0 as usize, one.class.1 as usize);
                let time = timing.time(one.class, one.coldness);
                let expected = *speed * one.count * time;
                let ratio = timing.without_stall(one.hits, expected) / expected;
                let weight = one.count / (1.0 + timing.doubt * expected);
                // The coldest code is most of the instructions, and matters least.
                let weight = weight * one.count / (one.count + 0.05);
                add(&mut warm[after], ratio, weight);
                add(&mut cold[place], ratio, weight * one.coldness);
                add(&mut all, ratio, weight * time);
                if expected >= 1.0 {
                    let excess = (ratio - 1.0).powi(2) - expected.recip();
                    add(&mut variance[after], excess, expected / (expected + 5.0));
                }
            }
            *speed *= all[0] / all[1];
        }
        let mean_speed = speeds.iter().sum::<f64>() / speeds.len() as f64;
        speeds.iter_mut().for_each(|speed| *speed /= mean_speed);
        let times = timing.warm.iter_mut().chain(&mut timing.cold);
        for (time, [sum, weight]) in times.zip(warm.into_iter().chain(cold)) {
            *time *= mean_speed * sum / weight;
        }
        timing.variance = variance.map(|[sum, weight]| (sum / weight).max(0.1));
    }
}

fn add(mean: &mut [f64; 2], value: f64, weight: f64) {
    mean[0] += value * weight;
    mean[1] += weight;
}

/// Logistic regression, by Newton steps on one trait at a time.
fn fit_odds(cases: &[Case]) -> [f64; TRAITS] {
    const RIDGE: f64 = 0.002;
    let branches: Vec<_> = cases.iter().flat_map(Case::branches).collect();
    let mut odds = [0.0; TRAITS];
    for bit in (0..TRAITS).cycle().take(15 * TRAITS) {
        let (mut slope, mut curvature) = (-RIDGE * odds[bit], RIDGE);
        for branch in &branches {
            let [first, second] = branch.traits.map(|traits| f64::from(traits >> bit & 1));
            if first != second {
                let [a, b] = branch.traits.map(|traits| prior::log_odds(traits, &odds));
                let guess = 1.0 / (1.0 + (b - a).exp());
                slope += branch.weight * (first - second) * (branch.share_of_first - guess);
                curvature += branch.weight * guess * (1.0 - guess);
            }
        }
        odds[bit] += slope / curvature;
    }
    odds
}
