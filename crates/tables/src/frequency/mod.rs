//! The error and time of LLVM's two ways to block frequencies, and of ours.
//!
//! | file | job |
//! |---|---|
//! | [`graphs`] | the real and the generated graphs |
//! | [`methods`] | runs each method on a graph, and judges it against rational arithmetic |
//! | [`page`] | the grids and charts |

mod graphs;
mod methods;
mod page;

use std::path::Path;

use anyhow::{Result, ensure};
use catalog::Metric;
use report::Source;
use serde::{Deserialize, Serialize};

use crate::lab::Lab;
use crate::table::Table;
pub(crate) use graphs::Weighted;
pub(crate) use methods::iterated_by_llvm;
use methods::{METHODS, OUR_ITERATION};

pub(super) const TABLE: Table = Table {
    name: "frequency",
    summary: "error and time of block frequencies on irreducible graphs: LLVM's two methods and ours",
    measure,
    page: page::page,
};

const GRAPHS: Metric = Metric::merit("graphs", "count", Source::Computed);
const BLOCKS: Metric = Metric::merit("blocks", "count", Source::Computed);
const RIGHT: Metric = Metric::merit("right", "count", Source::Computed);
const UNWARNED: Metric = Metric::cost("wrong_without_warning", "count", Source::Computed);
const WORST_ERROR: Metric = Metric::cost("worst_error", "", Source::Computed);
const TIME: Metric = Metric::cost("time", "ms", Source::Clock);

/// The greatest relative error of any block in a graph that counts as right.
const TOLERANCE: f64 = 1e-3;
const RUNS: u32 = 3;

/// The program of the generated sets, and of the two series whose workload is a number.
const GENERATED: &str = "generated";
const BY_TRIPS: &str = "twin loops";
const BY_SIZE: &str = "growing";

fn measure(lab: &Lab) -> Result<()> {
    let oracle = lab.oracle("bfi")?;
    lab.note_debug_build();
    let programs: &[&str] = if lab.quick {
        &["lua"]
    } else {
        &["lua", "sqlite", "ripgrep"]
    };
    for &program in programs {
        let built = lab.dataset(program)?;
        let inputs = (&built.digest, lab.tool("valgrind")?);
        let step = format!("counting the jumps of {program}");
        let counted = lab.lasting_step(&step, inputs, |_| graphs::counted(&built))?;
        compare(lab, &oracle, (program, "counts"), &counted)?;
        compare(lab, &oracle, (program, "static"), &graphs::guessed(&built)?)?;
    }
    let seed = lab.seed("generated graphs", 1);
    let count = if lab.quick { 30 } else { 400 };
    for (name, bits) in [("mild", 4), ("skewed", 14)] {
        compare(
            lab,
            &oracle,
            (GENERATED, name),
            &graphs::random(count, bits, seed),
        )?;
    }
    for trips in (1..=7).map(|digits| 10u32.pow(digits)) {
        compare(
            lab,
            &oracle,
            (BY_TRIPS, &trips.to_string()),
            &[graphs::twin_loops(trips)],
        )?;
    }
    let sizes = [30, 100, 300, 1000, 3000, 10_000];
    for &blocks in &sizes[..if lab.quick { 3 } else { sizes.len() }] {
        let graph = [graphs::state_machine(blocks, seed)];
        time(lab, &oracle, (BY_SIZE, &blocks.to_string()), &graph)?;
    }
    Ok(())
}

#[derive(Serialize, Deserialize)]
struct Judged {
    /// The positions of the graphs that were compared.
    kept: Vec<usize>,
    verdicts: Vec<[methods::Verdict; METHODS.len()]>,
}

fn compare(
    lab: &Lab,
    oracle: &Path,
    (program, set): (&str, &str),
    graphs: &[Weighted],
) -> Result<()> {
    let step = format!("judging frequencies on {program} {set}");
    let Judged { kept, verdicts } = lab.step(&step, (oracle, graphs), |_| {
        let (kept, verdicts) = methods::judge(oracle, graphs)?.into_iter().unzip();
        Ok(Judged { kept, verdicts })
    })?;
    if kept.is_empty() {
        ensure!(
            program != GENERATED,
            "LLVM found no generated graph irreducible"
        );
        lab.note(format!(
            "The set \"{program} {set}\" has no irreducible graph."
        ));
        return Ok(());
    }
    let graphs: Vec<Weighted> = kept.iter().map(|&index| graphs[index].clone()).collect();
    lab.at(program, set, "input")
        .add(GRAPHS, graphs.len() as f64)
        .add(
            BLOCKS,
            graphs.iter().map(|graph| graph.blocks as f64).sum::<f64>(),
        );
    for (index, method) in METHODS.into_iter().enumerate() {
        let verdicts = verdicts.iter().map(|verdicts| &verdicts[index]);
        let wrong = verdicts.clone().filter(|verdict| verdict.error > TOLERANCE);
        let place = lab.at(program, set, method);
        place
            .add(RIGHT, (graphs.len() - wrong.clone().count()) as f64)
            .add(
                WORST_ERROR,
                verdicts.map(|verdict| verdict.error).fold(0.0, f64::max),
            );
        if method == OUR_ITERATION {
            place.add(
                UNWARNED,
                wrong.filter(|verdict| !verdict.has_warned).count() as f64,
            );
        }
    }
    time(lab, oracle, (program, set), &graphs)
}

fn time(lab: &Lab, oracle: &Path, (program, set): (&str, &str), graphs: &[Weighted]) -> Result<()> {
    let step = format!("timing frequencies on {program} {set}");
    let runs: Vec<[f64; METHODS.len()]> = lab.step(&step, (oracle, graphs), |_| {
        (0..RUNS)
            .map(|_| methods::milliseconds(oracle, graphs))
            .collect()
    })?;
    for (run, times) in (0..).zip(runs) {
        for (method, time) in METHODS.into_iter().zip(times) {
            lab.at(program, set, method).run(run).add(TIME, time);
        }
    }
    Ok(())
}
