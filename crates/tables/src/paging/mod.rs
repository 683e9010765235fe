//! What each lever of `optimize` gains over `joint`, here and on other kernels, and what `explain` foresaw.
//!
//! `kernels` counts major faults for other kernels and disks, and [`page`] has the grids and charts.

mod kernels;
mod page;

use anyhow::Result;
use catalog::{Metric, Source, Strategy};
use host::Unwatched;
use programs::Program;
use report::Role;

use crate::lab::Lab;
use crate::relinked::timing::Timing;
use crate::relinked::{self, Bench, INPUT, Record};
use crate::table::Table;

pub(super) const TABLE: Table = Table {
    name: "paging",
    summary: "what data order, paging hints and packed relocations add to joint, on four kinds of machine, and what explain foresaw",
    measure,
    page: page::page,
};

const PROGRAMS: &[&str] = &["clang-bootstrap", "lld", "ripgrep", "sqlite", "lua"];
const STRATEGIES: &[Strategy] = &[
    Strategy::INPUT_COPY,
    Strategy::FIRST_TOUCH,
    Strategy::JOINT,
    Strategy::OPTIMIZED,
    Strategy::NO_LEVERS,
    Strategy::DATA_ONLY,
    Strategy::HINTS_ONLY,
    Strategy::PACKING_ONLY,
];
const METRICS: [Metric; 5] = [
    Metric::WALL_COLD,
    Metric::FAULTS_MAJOR,
    Metric::RESIDENT_IMAGE,
    Metric::WALL_WARM,
    Metric::BYTES_READ,
];
const FORESEEN_TIME: Metric = Metric::merit("foreseen_time", "ms", Source::Computed);
const FORESEEN_MEMORY: Metric = Metric::merit("foreseen_memory", "bytes", Source::Computed);

fn measure(lab: &Lab) -> Result<()> {
    let programs = relinked::programs(lab, PROGRAMS)?;
    let timings: Result<Vec<_>> = programs.into_iter().map(|it| prepare(lab, it)).collect();
    let rounds = if lab.quick { 3 } else { 15 };
    for [tests, shortest] in timings? {
        tests.measure(lab, rounds, &METRICS)?;
        shortest.measure(lab, 2 * rounds, &METRICS)?;
        foresee(lab, &tests)?;
    }
    Ok(())
}

/// The test workloads, and the training workload that needs the least code: hints can harm that.
fn prepare(lab: &Lab, program: Program) -> Result<[Timing; 2]> {
    let bench = Bench::open(lab, program, Record::TracesAndSamples)?;
    let layouts = bench.link(lab, STRATEGIES, Vec::new())?;
    kernels::count(lab, &bench, &layouts)?;
    let trained = bench.program.train.iter().zip(bench.runs());
    let shortest = Vec::from_iter(
        trained
            .min_by_key(|(_, run)| run.trace.len())
            .map(|(it, _)| it.clone()),
    );
    let tests = Timing::new(bench, layouts);
    let shortest = tests.on(Role::Train, shortest);
    Ok([tests, shortest])
}

/// What `explain --cold` expects of `optimize`, seeing only `input`.
fn foresee(lab: &Lab, timing: &Timing) -> Result<()> {
    let input = &timing.layouts[0];
    for workload in &timing.workloads {
        let step = format!("explaining {} on {}", timing.program, workload.name);
        let (ms, bytes): (f64, u64) = lab.step(&step, &timing.digest, |_| {
            let remedies = explain::explain(workload, input.path(), true, &Unwatched)?.remedies;
            let ours = remedies
                .iter()
                .filter(|it| it.by_optimize && input.path().as_os_str() == &*it.image);
            Ok(ours.fold((0.0, 0), |sum, it| {
                (sum.0 + it.saves_ms, sum.1 + it.saves_bytes)
            }))
        })?;
        lab.at(&timing.program, &workload.name, INPUT)
            .add(FORESEEN_TIME, ms)
            .add(FORESEEN_MEMORY, bytes as f64);
    }
    Ok(())
}
