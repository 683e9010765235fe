//! The run time of real binaries that BOLT or the compiler has optimised with each kind of profile.
//!
//! | file | job |
//! |---|---|
//! | this one | the rows, and the order of the work |
//! | [`recorded`] | our own profiles, and the timer samples that the peers get |
//! | [`inferred`] | block counts from those samples: raw, and by LLVM's algorithms |
//! | [`bolt`], [`compiler`] | the two users of a profile, each with its own instrumentation |
//! | [`cost`] | the CPU time and memory that a profile took |
//! | [`page`] | the grids and charts |

mod bolt;
mod compiler;
mod cost;
mod inferred;
mod page;
mod recorded;

use std::path::PathBuf;

use anyhow::Result;
use catalog::{Method, Metric, Strategy};
use programs::Program;
use report::Role;

use crate::lab::Lab;
use crate::relinked::timing::Timing;
use crate::relinked::{self, Bench, INPUT, Record};
use crate::table::Table;
use cost::Cost;

pub(super) const TABLE: Table = Table {
    name: "fdo",
    summary: "run time after BOLT and after the compiler, by the profile that they get, and what each profile costs",
    measure,
    page: page::page,
};

const PROGRAMS: &[&str] = &[
    "clang-long",
    "lld-long",
    "sqlite-long",
    "lua-long",
    "luau-long",
];

const RAW: &str = "raw samples";
const PROFI: &str = "llvm profi";
const ITERATIVE: &str = "llvm profi, iterative";
const UNEVEN: &str = "ours, uneven";
/// One for each training.
const OURS: [&str; 3] = [Method::OURS.name, "ours, training 2", "ours, training 3"];
const EXACT: &str = "exact counts";
/// From the traces and samples that `joint` gets.
const LLD_ORDERS: [Strategy; 2] = [Strategy::LLD_BP_STARTUP, Strategy::LLD_CDSORT];

/// A row's binary, and what its profile cost.
struct Made {
    row: &'static str,
    file: PathBuf,
    cost: Cost,
}

fn measure(lab: &Lab) -> Result<()> {
    let programs = relinked::programs(lab, PROGRAMS)?;
    cost::require_time()?;
    if !programs.iter().all(compiler::can_rebuild) {
        let bolt = pipeline::relink::Bolt::find()?;
        (lab.sheet.info().tools).insert("llvm-bolt".into(), bolt.version);
    }
    let timings: Result<Vec<_>> = programs.into_iter().map(|it| prepare(lab, it)).collect();
    for (timing, metrics) in timings? {
        let ordinary = timing.without(&[RAW, PROFI, ITERATIVE, UNEVEN]);
        // A long run takes its time, and lockstep compares those far better.
        let fewer = ordinary.without(&[&OURS[1..], &LLD_ORDERS.map(|it| it.name)].concat());
        let (short, long) = timing.workloads.iter().cloned().partition(|it| it.quick);
        let rounds = |full| if lab.quick { 3 } else { full };
        fewer
            .on(Role::Test, long)
            .measure(lab, rounds(5), metrics)?;
        ordinary
            .on(Role::Test, short)
            .measure(lab, rounds(21), metrics)?;
        timing.measure_in_lockstep(lab, if lab.quick { 3 } else { 7 })?;
    }
    Ok(())
}

/// All that needs no clock.
fn prepare(lab: &Lab, mut program: Program) -> Result<(Timing, &'static [Metric])> {
    // The memory of a recording is to be that of one run at a time, like the peers'.
    let is_parallel = std::mem::take(&mut program.parallel);
    let mut bench = Bench::open(lab, program, Record::TracesAndSamples)?;
    let plain = recorded::plain_cost(lab, &bench)?;
    let ours = recorded::ours(lab, &bench)?;
    bench.program.parallel = is_parallel;
    let is_compiled = compiler::can_rebuild(&bench.program);
    let (made, orders) = match is_compiled {
        true => (compiler::make_all(lab, &bench, &ours)?, &[][..]),
        false => (
            bolt::make_all(lab, &bench, &ours)?,
            &[Strategy::JOINT, LLD_ORDERS[0], LLD_ORDERS[1]][..],
        ),
    };
    let (name, mut adopted) = (&bench.program.name, Vec::new());
    plain.add_to(lab.at(name, "", INPUT));
    for Made { row, file, cost } in made {
        cost.add_to(lab.at(name, "", row));
        adopted.push(bench.adopt(row, file)?);
    }
    for order in orders {
        recorded::cost_of_traces(lab, &bench)?.add_to(lab.at(name, "", order.name));
    }
    let layouts = bench.link_beside(lab, orders, Vec::new(), adopted)?;
    // `input` lacks the line tables that the compiler's rows have.
    for layout in layouts.iter().filter(|_| !is_compiled) {
        let bytes = layout.path().metadata()?.len();
        lab.at(name, "", &layout.name)
            .add(page::FILE_SIZE, bytes as f64);
    }
    let timing = Timing::new(bench, layouts);
    Ok(match is_compiled {
        true => (timing.without_cold_runs(), &[Metric::WALL_WARM]),
        false => (timing, &page::OF_BOLT),
    })
}
