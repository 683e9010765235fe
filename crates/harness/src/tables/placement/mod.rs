//! What the call-graph orders do for the distance of calls, for the i-TLB and L1i, and for run time.

mod page;

use anyhow::Result;
use probe::Counter;
use report::Source;

use super::relinked::timing::Timing;
use super::relinked::{self, COPY, Record};
use super::{Lab, Metric, Table};
use crate::measuring;
use crate::program::Program;
use crate::valgrind::Cache;

pub(super) const TABLE: Table = Table {
    name: "placement",
    summary: "near calls, i-TLB and L1i misses and run time under Pettis-Hansen, C3, CDSort and our orders",
    measure,
    page: page::page,
};

const PROGRAMS: &[&str] = &["clang-bootstrap", "ripgrep", "sqlite", "lua"];
const ORDERS: [&str; 5] = ["ph", "c3", "cdsort", "hot", "joint"];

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
const ITLB: Metric = Metric::cost("itlb_misses", "count", Source::Simulated);
const L1I: Metric = Metric::cost("l1i_misses", "count", Source::Simulated);

fn measure(lab: &Lab) -> Result<()> {
    lab.tool("valgrind")?;
    let programs = relinked::programs(lab, PROGRAMS)?.into_iter();
    let timings: Result<Vec<_>> = programs.map(|program| prepare(lab, program)).collect();
    lab.note(Cache::Itlb.model());
    lab.note(Cache::L1i.model());
    let metrics = [
        measuring::Metric::WALL_WARM,
        measuring::Metric::of(Counter::ItlbMisses),
        measuring::Metric::of(Counter::L1iMisses),
    ];
    let rounds = if lab.quick { 5 } else { 31 };
    (timings?.iter()).try_for_each(|timing| timing.measure(lab, rounds, &metrics))
}

/// All that needs no clock.
fn prepare(lab: &Lab, program: Program) -> Result<Timing> {
    let bench = relinked::open(lab, program, &ORDERS, Record::TracesAndCalls)?;
    let program = bench.program();
    let timed = relinked::link(lab, &bench, &[])?;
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

    for (cache, metric) in [(Cache::Itlb, ITLB), (Cache::L1i, L1I)] {
        let on_each = |layout| program.test.iter().map(move |test| (cache, test, layout));
        let jobs = Vec::from_iter(layouts.iter().flat_map(on_each));
        for ((_, workload, layout), misses) in jobs.iter().zip(bench.misses(&jobs)?) {
            (lab.at(&program.name, &workload.name, &layout.name)).add(metric, misses as f64);
        }
    }
    Ok(Timing::new(bench, timed))
}
