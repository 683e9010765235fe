//! Executions of blocks and edges.
//!
//! Samples measure time, not executions, and what a sample is worth depends on the count itself.
//! So the estimate is made in rounds. Each round weighs the samples by the last one's counts, passes
//! what they say along the calls, and then finds each function's likeliest flow.
//!
//! | step | file |
//! |---|---|
//! | gather the functions that ran, their samples and their calls | `program.rs` |
//! | guess each branch from the code alone | `prior.rs` |
//! | turn a block's samples into evidence of its count | `noise.rs`, `evidence.rs` |
//! | make callers and callees agree | `scales.rs` |
//! | make a function's blocks agree | `estimate.rs` |
//! | the constants, and how they were found | `model.rs`, `fit.rs` |
//!
//! Until the end, a count is in *samples*: it is the number that an average instruction would
//! catch if it ran so often.

mod estimate;
mod evidence;
#[cfg(feature = "fit")]
pub mod fit;
mod model;
mod noise;
mod prior;
mod program;
mod scales;

use std::iter::zip;

use binary::{Binary, Cfg, FuncId};
use rayon::prelude::*;

use self::estimate::Estimate;
use self::model::Model;
use self::program::Program;
use crate::{Coverage, Event, Samples};

const ROUNDS: usize = 3;
/// These only set the common scale.
const CYCLES_PER_INSTRUCTION: f64 = 0.8;
const NANOSECONDS_PER_INSTRUCTION: f64 = 0.25;

/// How often each part of one function ran. What enters a block leaves it, unless that is in an
/// endless loop.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FunctionCounts {
    /// Never a `.cold` part, whose blocks are in its owner's graph.
    pub id: FuncId,
    /// Its blocks and edges.
    pub cfg: Cfg,
    /// Executions of each block of `cfg`. That of the entry is at least 1.
    pub blocks: Vec<f64>,
    /// Executions of each edge of `cfg`.
    pub edges: Vec<f64>,
}

/// Estimates executions, on one scale for the whole program, for every function that is in `ran`
/// or has a sample. They come by rising id.
///
/// `ran` lists exactly the functions that ran, or is empty if that is not known. The scale assumes
/// a typical processor, so trust the ratios more than the numbers.
pub fn estimate_blocks(binary: &Binary, ran: &[FuncId], samples: &Samples) -> Vec<FunctionCounts> {
    let program = Program::new(binary, ran, samples, None);
    let (model, events_per_execution) = match samples.event() {
        Event::Cycles => (Model::TIMER, CYCLES_PER_INSTRUCTION),
        Event::CpuClock => (Model::TIMER, NANOSECONDS_PER_INSTRUCTION),
        Event::Blocks => (Model::RECORDS, 1.0),
    };
    count(
        program,
        &model,
        samples.period() as f64 / events_per_execution,
    )
}

/// [`estimate_blocks`] from paths, and with the knowledge of which blocks ran.
///
/// In a function that was watched, a block that ran gets a count of at least 1, and so does an edge
/// between two such. All others get 0. Counts that small need not add up.
#[doc(hidden)]
pub fn estimate_covered_blocks(
    binary: &Binary,
    ran: &[FuncId],
    coverage: &Coverage,
) -> Vec<FunctionCounts> {
    let program = Program::new(
        binary,
        ran,
        &Samples::new(Event::Blocks, 1, []),
        Some(coverage),
    );
    let model = Model {
        is_even: coverage.is_even,
        ..Model::RECORDS
    };
    count(program, &model, coverage.period)
}

fn count(program: Program, model: &Model, executions_per_sample: f64) -> Vec<FunctionCounts> {
    let estimates = estimate(&program, model);
    (program.functions.into_par_iter().zip(estimates))
        .map(|(function, estimate)| {
            let (mut blocks, mut edges) = estimate.executions(executions_per_sample);
            if let Some(has_run) = function.seen.as_ref().and_then(|it| it.has_run.as_ref()) {
                let bound =
                    |count: &mut f64, has_run| *count = if has_run { count.max(1.0) } else { 0.0 };
                zip(&mut blocks, has_run).for_each(|(count, &has_run)| bound(count, has_run));
                zip(&mut edges, &function.cfg.edges)
                    .for_each(|(count, &(from, to))| bound(count, has_run[from] && has_run[to]));
            }
            FunctionCounts {
                id: function.id,
                cfg: function.cfg,
                blocks,
                edges,
            }
        })
        .collect()
}

fn estimate(program: &Program, model: &Model) -> Vec<Estimate> {
    let functions = || program.functions.par_iter();
    let mut estimates: Vec<_> = functions()
        .map(|function| Estimate::new(function, program, model))
        .collect();
    let mut links = scales::Links::new(estimates.len());
    links.exchange(program, model, &mut estimates);
    for _ in 0..ROUNDS {
        (functions().zip(&mut estimates).enumerate()).for_each(|(place, (function, estimate))| {
            estimate.refine(function, program, model, &links, place);
        });
        links.exchange(program, model, &mut estimates);
    }
    estimates
}
