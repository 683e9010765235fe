//! What the call-graph orders do for the distance of calls, for the i-TLB and L1i, and for run time.

mod page;

use anyhow::Result;
use catalog::{Metric, Strategy};
use measure::simulation::Cache;
use programs::Program;
use report::Source;

use super::relinked::timing::Timing;
use super::relinked::{self, Bench, COPY, Record};
use crate::lab::Lab;
use crate::table::Table;

pub(super) const TABLE: Table = Table {
    name: "placement",
    summary: "near calls, i-TLB and L1i misses and run time under Pettis-Hansen, C3, CDSort and our orders",
    measure,
    page: page::page,
};

const PROGRAMS: &[&str] = &["clang-bootstrap", "ripgrep", "sqlite", "lua"];
const ORDERS: [Strategy; 6] = [
    Strategy::INPUT_COPY,
    Strategy::PH,
    Strategy::C3,
    Strategy::CDSORT,
    Strategy::HOT,
    Strategy::JOINT,
];

/// A cache line, a page and a huge page.
const NEAR: [(Metric, u64); 3] = [
    (
        Metric::merit("calls_within_64_B", "%", Source::Computed),
        64,
    ),
    (
        Metric::merit("calls_within_4_KiB", "%", Source::Computed),
        4 << 10,
    ),
    (
        Metric::merit("calls_within_2_MiB", "%", Source::Computed),
        2 << 20,
    ),
];
const CACHES: [Cache; 2] = [Cache::Itlb, Cache::L1i];
const ITLB: Metric = Metric::ITLB_SIMULATED;
const L1I: Metric = Metric::L1I_SIMULATED;

fn measure(lab: &Lab) -> Result<()> {
    lab.tool("valgrind")?;
    let programs = relinked::programs(lab, PROGRAMS)?.into_iter();
    let timings: Result<Vec<_>> = programs.map(|program| prepare(lab, program)).collect();
    CACHES
        .iter()
        .for_each(|cache| lab.note(cache.description()));
    let metrics = [Metric::WALL_WARM, Metric::ITLB_WALKS, Metric::L1I_MISSES];
    let rounds = if lab.quick { 5 } else { 31 };
    (timings?.iter()).try_for_each(|timing| timing.measure(lab, rounds, &metrics))
}

/// All that needs no clock.
fn prepare(lab: &Lab, program: Program) -> Result<Timing> {
    let bench = Bench::open(lab, program, Record::TracesAndCalls)?;
    let program = &bench.program;
    let timed = bench.link(lab, &ORDERS, Vec::new())?;
    let layouts = Vec::from_iter(timed.iter().filter(|it| it.name != COPY).cloned());

    let calls = bench.test_calls()?;
    let inputs = (&bench.digest, calls.to_bytes());
    let shares = bench.score(
        "Measuring the distance of calls",
        &layouts,
        inputs,
        |linked| {
            let shares = calls.resolve(linked).runs.into_iter().map(|run| {
                let calls = profile::merged_calls(&[run]);
                NEAR.map(|(_, bytes)| layout::call_locality(linked, &calls, bytes))
            });
            Ok(Vec::from_iter(shares))
        },
    )?;
    for (layout, shares) in layouts.iter().zip(shares) {
        for (workload, shares) in program.test.iter().zip(shares) {
            for ((metric, _), share) in NEAR.into_iter().zip(shares) {
                let place = lab.at(&program.name, &workload.name, &layout.name);
                place.add(metric, share.map(|share| 100.0 * share));
            }
        }
    }

    let simulated = bench.simulate(lab, &CACHES, &layouts)?;
    lab.note(format!("{}: {}", program.name, simulated.method()));
    for (index, cache) in CACHES.into_iter().enumerate() {
        for (at, layout) in layouts.iter().enumerate() {
            for (workload, misses) in program.test.iter().zip(&simulated.misses) {
                let place = lab.at(&program.name, &workload.name, &layout.name);
                place.add(cache.metric(), misses[at][index] as f64);
            }
        }
    }
    Ok(Timing::new(bench, timed))
}
