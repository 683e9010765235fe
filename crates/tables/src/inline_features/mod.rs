//! How often `inlinefeat` equals LLVM on real IR, why it does not, and how fast it is.

mod agreement;
mod corpus;

use std::fs;

use anyhow::{Context, Result};
use catalog::Metric;
use host::files;
use inlinefeat::{Feature, Input, Module};
use report::{By, Page, Results, Source, Summary};

use super::claim;
use crate::lab::Lab;
use crate::table::Table;
use agreement::Agreement;
use corpus::Sample;

pub(super) const TABLE: Table = Table {
    name: "inline-features",
    summary: "our inline cost features against LLVM's, on C, C++ and Rust",
    measure,
    page,
};

const CALLS: Metric = Metric::merit("calls", "count", Source::Computed);
const REFUSED: Metric = Metric::cost("refused_by_llvm", "count", Source::Computed);
const DIFFERING: Metric = Metric::cost("differing", "count", Source::Computed);
const ALL_EQUAL: Metric = Metric::merit("all_25_equal", "%", Source::Computed);
const COST_EQUAL: Metric = Metric::merit("scalar_cost_equal", "%", Source::Computed);
/// The strategy of these three is a feature's name, or a cause.
const FEATURE_EQUAL: Metric = Metric::merit("equal", "%", Source::Computed);
const FEATURE_NONZERO: Metric = Metric::merit("nonzero", "count", Source::Computed);
const CAUSED: Metric = Metric::cost("caused", "count", Source::Computed);
const TIME: Metric = Metric::cost("analysis_time", "ms", Source::Clock);
const SPEED_UP: Metric = Metric::merit("times_as_fast", "ratio", Source::Clock);

/// Our time in an unoptimised build says nothing.
const ROUNDS: usize = if cfg!(debug_assertions) { 0 } else { 3 };

fn measure(lab: &Lab) -> Result<()> {
    let oracle = lab.oracle("inline_features")?;
    if ROUNDS == 0 {
        lab.lacks("times", "this layoutlab was built without --release");
    }
    for sample in corpus::samples(lab)? {
        let Sample {
            program,
            stage,
            path,
        } = &sample;
        let file = path
            .to_str()
            .context("the cache's path is not UTF-8; set LAYOUTLAB_CACHE")?;
        let inputs = (&oracle, files::digest_file(path)?);
        let (agreement, rounds) =
            lab.step(&format!("Analysing {program}, {stage}"), inputs, |_| {
                let module = Module::parse(&fs::read(path)?)
                    .with_context(|| format!("cannot analyse {file}"))?;
                Ok((
                    agreement::compare(&module, &oracle, file)?,
                    agreement::time(&module, &oracle, file, ROUNDS)?,
                ))
            })?;
        add_agreement(lab, &sample, &agreement);
        for (run, round) in (0..).zip(rounds) {
            lab.at(program, stage, catalog::Method::OURS.name)
                .run(run)
                .add(TIME, round.ours)
                .add(SPEED_UP, round.llvm / round.ours);
            lab.at(program, stage, catalog::Method::LLVM.name)
                .run(run)
                .add(TIME, round.llvm);
            lab.at(program, stage, "llvm, warm")
                .run(run)
                .add(TIME, round.llvm_warm);
        }
    }
    Ok(())
}

fn add_agreement(lab: &Lab, sample: &Sample, agreement: &Agreement) {
    let at = |strategy| lab.at(sample.program, sample.stage, strategy);
    let percent =
        |count: usize| (agreement.calls > 0).then(|| 100.0 * count as f64 / agreement.calls as f64);
    at(catalog::Method::OURS.name)
        .add(CALLS, agreement.calls as f64)
        .add(REFUSED, agreement.refused as f64)
        .add(
            DIFFERING,
            (agreement.calls - agreement.equal_features) as f64,
        )
        .add(ALL_EQUAL, percent(agreement.equal_features))
        .add(COST_EQUAL, percent(agreement.equal[agreement::COLUMNS - 1]));
    let names = Feature::ALL
        .iter()
        .map(|it| it.name())
        .chain([Input::CostEstimate.name()]);
    for (column, name) in names.enumerate() {
        at(name)
            .add(FEATURE_EQUAL, percent(agreement.equal[column]))
            .add(FEATURE_NONZERO, agreement.nonzero[column] as f64);
    }
    for (cause, &count) in &agreement.causes {
        at(cause).add(CAUSED, count as f64);
    }
}

fn page(results: &Results) -> Result<Page> {
    const MODULE: [By; 2] = [By::Program, By::Workload];
    claim::require(results, &[(CALLS, &[]), (DIFFERING, &[]), (ALL_EQUAL, &[])])?;
    let values = |metric: Metric| {
        Vec::from_iter(
            results
                .metric(metric.name)
                .rows()
                .filter_map(|row| row.value),
        )
    };
    let total = |metric| values(metric).iter().fold(0.0, |sum, value| sum + value);
    let least = |metric| values(metric).into_iter().fold(f64::INFINITY, f64::min);
    let most = |metric| values(metric).into_iter().fold(0.0, f64::max);
    let mut page = Page::new("Inline cost features beside LLVM's", results);
    let is_timed = !values(SPEED_UP).is_empty();
    let mut verdict = format!(
        "{} of {} calls equal LLVM in all 25 features; the worst module has {}.",
        total(CALLS) - total(DIFFERING),
        total(CALLS),
        report::show(least(ALL_EQUAL), "%"),
    );
    if is_timed {
        let (slowest, fastest) = (least(SPEED_UP), most(SPEED_UP));
        verdict += &format!(
            " A module is analysed {slowest:.1} to {fastest:.1} times as fast as LLVM does it."
        );
    }
    page.verdict(verdict);

    let summary = [CALLS, REFUSED, DIFFERING, ALL_EQUAL, COST_EQUAL].map(|metric| metric.name);
    page.heading("Agreement")
        .text(
            "Every direct call of a function that has a body, against getInliningCostFeatures and getInliningCostEstimate with \
             the x86-64 target machine. A call that LLVM refuses is equal only if we refuse it too. \"Before\" is the front \
             end's output for -O2. C++ is a file of standard-library templates, and Rust is the regex-syntax crate.",
        )
        .grid("Each module", &results.all().metrics(&summary).grid(&MODULE, &[By::Metric])?);

    let nonzero = results.metric(FEATURE_NONZERO.name).grid_of(
        Summary::Sum,
        &[By::Strategy],
        &[By::Metric],
    )?;
    let equal = results.metric(FEATURE_EQUAL.name).grid_of(
        Summary::Mean,
        &[By::Strategy],
        &[By::Program],
    )?;
    page.heading("Each feature")
        .text("The mean over a program's modules. \"Nonzero\" counts the calls, in all modules, for which LLVM's value is not 0.")
        .grid("Calls with an equal value", &equal.beside(&nonzero));

    page.heading("Causes of differences");
    let caused = results.metric(CAUSED.name);
    if caused.rows().next().is_none() {
        page.text("No call differs, in a feature or in the scalar cost.");
    } else {
        page.text("Each call that differs is filed under the first instruction that the two walks treat differently.")
            .list(caused.rows().map(|row| {
                (row.strategy.clone(), format!("{} calls in {}, {}", row.value.unwrap_or(0.0), row.program, row.workload))
            }));
    }

    if !is_timed {
        return Ok(page);
    }
    let times = results.metric(TIME.name).grid(&MODULE, &[By::Strategy])?;
    let speed_ups = results.metric(SPEED_UP.name).grid(&MODULE, &[By::Metric])?;
    page.heading("Speed")
        .text(
            "One thread, on a module that has been read. Both sides start from nothing. Ours gives the \
             features and the scalar cost, and LLVM the features alone. \"Warm\" lets LLVM keep each \
             function's target information and assumption cache from an earlier pass.",
        )
        .grid("Time for all calls", &times.beside(&speed_ups))
        .bars(
            "Time for all calls in all modules of a program",
            &(results.metric(TIME.name)).grid_of(Summary::Sum, &[By::Strategy], &[By::Program])?,
        );
    Ok(page)
}
