//! How close block and edge counts from samples come to callgrind's exact ones.
//!
//! | file | job |
//! |---|---|
//! | [`truth`] | the graphs of the functions that ran, with their exact counts |
//! | [`sampling`] | real timer samples, and thinned exact counts |
//! | [`methods`] | each row's estimate |
//! | [`profi`] | the same graphs as LLVM accepts them, and its answers |
//! | [`scores`] | overlap and Ext-TSP |
//! | [`solvers`] | `flowinfer` beside LLVM: equal cost, and time |
//! | [`page`] | the grids and charts |

pub(crate) mod methods;
mod page;
mod profi;
pub(crate) mod sampling;
mod scores;
mod solvers;
pub(crate) mod truth;

use std::path::Path;

use anyhow::Result;
use binary::Binary;
use catalog::Metric;
use counts::Samples;
use programs::Workload;
use report::Source;

use crate::lab::Lab;
use crate::table::Table;
use methods::METHODS;
use scores::Scores;
use truth::Truth;

pub(super) const TABLE: Table = Table {
    name: "inference",
    summary: "accuracy of block and edge counts from samples, and time to infer them: LLVM's profi and ours",
    measure,
    page: page::page,
};

const BLOCK_OVERLAP: Metric = Metric::merit("block_overlap", "%", Source::Kernel);
const EDGE_OVERLAP: Metric = Metric::merit("edge_overlap", "%", Source::Kernel);
const EXT_TSP: Metric = Metric::merit("ext_tsp", "%", Source::Kernel);
const SAMPLES: Metric = Metric::merit("samples", "count", Source::Kernel);
const FUNCTIONS: Metric = Metric::merit("functions", "count", Source::Computed);
const BLOCKS: Metric = Metric::merit("blocks", "count", Source::Computed);
const INSTRUCTIONS: Metric = Metric::merit("instructions", "count", Source::Computed);
const COMPARED: Metric = Metric::merit("compared", "count", Source::Computed);
const EQUAL_COST: Metric = Metric::merit("equal_cost", "count", Source::Computed);
const TIME: Metric = Metric::cost("time", "ms", Source::Clock);
const SIZE: Metric = Metric::merit("blocks_at_most", "count", Source::Computed);
const TIME_EACH: Metric = Metric::cost("time_per_function", "ms", Source::Clock);

/// The workload of the rows that are about all of a program.
const WHOLE: &str = "all";
/// The strategy of the rows that are about the input.
const INPUT: &str = "input";

const HERTZ: [u32; 3] = [1_000, 4_000, sampling::HERTZ];
/// How many block executions each simulated profile keeps.
const KEPT: [u64; 2] = [10_000, 1_000_000];
/// The processor time in a program's own code that is sampled.
const SAMPLED_SECONDS: f64 = 3.0;

fn measure(lab: &Lab) -> Result<()> {
    let oracle = lab.oracle("profi")?;
    let seed = lab.seed("rates, thinning and noise", 1);
    let (programs, hertz, kept, seconds): (&[&str], _, _, _) = if lab.quick {
        (&["lua"], &HERTZ[2..], &KEPT[..1], 0.2)
    } else {
        let programs = &["lua", "sqlite", "clang-bootstrap"];
        (programs, &HERTZ[..], &KEPT[..], SAMPLED_SECONDS)
    };
    let refusal = probe::check_sampling().err();
    if let Some(refusal) = &refusal {
        lab.lacks("real samples", &refusal.to_string());
    }
    if cfg!(debug_assertions) {
        lab.note("Our times are those of a debug build, and LLVM's of an optimised one.");
    }
    for &name in programs {
        let built = lab.dataset(name)?;
        let binary = Binary::open(&built.binary)?;
        let workloads = chosen_workloads(&built.program);
        let names: Vec<_> = workloads.iter().map(|one| one.name.as_str()).collect();
        lab.note(format!("Workloads of {name}: {}.", names.join(", ")));
        let truth = Truth::count(lab, &built, &binary, &workloads)?;
        let subject = Subject {
            lab,
            name,
            digest: &built.digest,
            truth: &truth,
            oracle: &oracle,
        };
        subject.describe();
        if refusal.is_none() {
            let inputs = (&built.digest, &names, seconds.to_bits());
            let taken = lab.lasting_step(&format!("sampling {name}"), inputs, |_| {
                sampling::real(&binary, &workloads, seconds, seed)
            })?;
            for &hertz in hertz {
                let setting = format!("{} kHz", hertz / 1000);
                subject.judge(&setting, &taken.at(hertz, seed), Source::Kernel)?;
            }
        }
        for &kept in kept {
            let samples = sampling::thinned(&truth, kept, seed)?;
            subject.judge(&kept.to_string(), &samples, Source::Simulated)?;
        }
        solvers::compare(&subject, seed)?;
    }
    Ok(())
}

/// Callgrind is slow, so a data set that names quick workloads runs only the held-out ones of those.
fn chosen_workloads(program: &programs::Program) -> Vec<Workload> {
    let quick = program.test.iter().filter(|workload| workload.quick);
    if quick.clone().next().is_some() {
        return quick.cloned().collect();
    }
    [&program.train[..], &program.test].concat()
}

/// One program of the table.
struct Subject<'a> {
    lab: &'a Lab,
    name: &'a str,
    digest: &'a str,
    truth: &'a Truth<'a>,
    oracle: &'a Path,
}

impl Subject<'_> {
    fn describe(&self) {
        let functions = &self.truth.functions;
        let blocks =
            (functions.iter()).flat_map(|one| one.cfg.blocks.iter().zip(&one.exact.blocks));
        let executed = blocks
            .clone()
            .map(|(block, runs)| f64::from(block.instructions) * runs);
        (self.lab.at(self.name, WHOLE, INPUT))
            .add(FUNCTIONS, functions.len() as f64)
            .add(BLOCKS, blocks.count() as f64)
            .add(INSTRUCTIONS, executed.sum::<f64>());
    }

    fn judge(&self, setting: &str, samples: &Samples, source: Source) -> Result<()> {
        let step = format!("scoring {} at {setting}", self.name);
        let inputs = (self.digest, self.oracle, samples.hits());
        let all: Vec<Scores> = self.lab.step(&step, inputs, |_| {
            methods::scores(self.truth, samples, self.oracle)
        })?;
        let taken: u64 = samples.hits().iter().map(|hit| hit.1).sum();
        (self.lab.at(self.name, setting, INPUT)).add(SAMPLES.with_source(source), taken as f64);
        for (method, scores) in METHODS.into_iter().zip(all) {
            (self.lab.at(self.name, setting, method))
                .add(BLOCK_OVERLAP.with_source(source), scores.blocks)
                .add(EDGE_OVERLAP.with_source(source), scores.edges)
                .add(EXT_TSP.with_source(source), scores.ext_tsp);
        }
        Ok(())
    }
}
