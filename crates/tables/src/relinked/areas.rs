//! The page-fault area: after each function of a trace, the distinct pages touched so far, added up.
//!
//! Ours counts the pages of the linked file. LLVM has two versions, which look only at an order:
//! `llvm-profdata order` puts 32 functions on a page, and lld lays them end to end on pages of 16 KiB.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use anyhow::Result;
use binary::Binary;
use catalog::Metric;
use layout::FAULT_AROUND_BYTES;
use pipeline::Layout;
use report::{Role, Source};
use serde::{Deserialize, Serialize};

use super::Bench;
use crate::lab::Lab;

pub(crate) const PROFDATA_AREA: Metric = Metric::cost("profdata_area", "pages", Source::Computed);
pub(crate) const LLD_AREA: Metric = Metric::cost("lld_area", "pages", Source::Computed);

const FUNCTIONS_PER_PAGE: usize = 32;
const LLD_PAGE_BYTES: u64 = 16 << 10;
const CURVE_POINTS: usize = 20;

/// The area of `llvm-profdata order`. A trace holds positions in the order.
pub(crate) fn profdata_area(traces: &[Vec<usize>]) -> u64 {
    area(traces, |position| {
        let page = (position / FUNCTIONS_PER_PAGE) as u64;
        page..=page
    })
}

/// The area of lld. A trace holds positions in the order, whose functions have these `sizes`.
pub(crate) fn lld_area(sizes: &[u64], traces: &[Vec<usize>]) -> u64 {
    let mut bounds = vec![0];
    for size in sizes {
        bounds.push(bounds[bounds.len() - 1] + size);
    }
    // lld counts the byte after a function too.
    area(traces, |position| {
        bounds[position] / LLD_PAGE_BYTES..=bounds[position + 1] / LLD_PAGE_BYTES
    })
}

fn area(traces: &[Vec<usize>], pages_of: impl Fn(usize) -> RangeInclusive<u64>) -> u64 {
    let mut area = 0;
    for trace in traces {
        let mut touched = HashSet::new();
        for &position in trace {
            touched.extend(pages_of(position));
            area += touched.len() as u64;
        }
    }
    area
}

/// One layout's areas.
#[derive(Serialize, Deserialize)]
pub(crate) struct Areas {
    /// Ours over its lower bound, for each test workload.
    ratios: Vec<f64>,
    /// Over the test workloads, as that tool scores held-out traces.
    profdata: u64,
    /// Over the training workloads, as lld scores the traces that it was given.
    lld: u64,
    /// Functions entered and pages so far, on the first test workload.
    pub curve: Vec<(usize, u32)>,
}

impl Areas {
    fn new(bench: &Bench, linked: &Binary) -> Self {
        let traces = bench.traces_in(linked);
        let of = |role| traces.iter().filter(move |trace| trace.role == role);
        // Ids rise with the address, so they are positions in the order.
        let positions = |role| {
            let indices =
                of(role).map(|trace| trace.functions.iter().map(|id| id.index()).collect());
            Vec::from_iter(indices)
        };
        let footprints = Vec::from_iter(
            of(Role::Test)
                .map(|trace| layout::footprint(linked, &trace.functions, FAULT_AROUND_BYTES)),
        );
        let sizes = Vec::from_iter(linked.functions().iter().map(|function| function.size));
        let curve = &footprints[0].curve;
        let points = CURVE_POINTS.min(curve.len());
        let entered = (1..=points).map(|point| point * curve.len() / points);
        Self {
            ratios: footprints.iter().map(|it| it.area_ratio()).collect(),
            profdata: profdata_area(&positions(Role::Test)),
            lld: lld_area(&sizes, &positions(Role::Train)),
            curve: entered
                .map(|entered| (entered, curve[entered - 1]))
                .collect(),
        }
    }
}

/// Adds the rows of all three areas of each layout.
pub(crate) fn measure(lab: &Lab, bench: &Bench, layouts: &[Layout]) -> Result<Vec<Areas>> {
    let program = &bench.program;
    let all = bench.score("Computing areas", layouts, &bench.digest, |linked| {
        Ok(Areas::new(bench, linked))
    })?;
    for (layout, areas) in layouts.iter().zip(&all) {
        for (workload, &ratio) in program.test.iter().zip(&areas.ratios) {
            let place = lab.at(&program.name, &workload.name, &layout.name);
            place.add(Metric::STARTUP_AREA, ratio);
        }
        lab.at(&program.name, "", &layout.name)
            .add(PROFDATA_AREA, areas.profdata as f64)
            .role(Role::Train)
            .add(LLD_AREA, areas.lld as f64);
    }
    Ok(all)
}
