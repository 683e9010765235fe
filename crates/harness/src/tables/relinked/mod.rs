//! What the tables on function order share.
//!
//! | file | job |
//! |---|---|
//! | this one | builds and records each program, and links its layouts |
//! | [`timing`] | interleaved runs of the layouts |
//! | [`areas`] | the page-fault areas: ours, and LLVM's two |
//! | [`grams`] | functions as sets of short strings |
//! | [`phrases`] | what their pages share |

pub(super) mod areas;
pub(super) mod grams;
pub(super) mod phrases;
pub(super) mod timing;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::Lab;
use crate::eval::{Layout, Recipe, Workbench};
use crate::program::{self, Program};
use crate::recording::Calls;

pub(super) const INPUT: &str = "input";
pub(super) const COPY: &str = "input-copy";
const QUICK_PROGRAM: &str = "lua";

/// The user's programs, or else the table's `own`. Pages lead with the first.
pub(super) fn programs(lab: &Lab, own: &[&str]) -> Result<Vec<Program>> {
    let names = match &lab.programs[..] {
        [] if lab.quick => vec![QUICK_PROGRAM.into()],
        [] => own.iter().map(PathBuf::from).collect(),
        asked => asked.to_vec(),
    };
    let (mut programs, mut seen) = (Vec::new(), HashSet::new());
    for name in names {
        let mut program = program::find(&name)?;
        ensure!(
            !program.test.is_empty(),
            "{} has no test workload, and a table scores only on unseen runs; add a [[test]]",
            name.display()
        );
        ensure!(
            seen.insert(program.name.clone()),
            "two programs are named {}; give each once, with a `name` of its own",
            program.name
        );
        // These are slow, and an evaluation's business. Every workload is still compared.
        program.checks.clear();
        programs.push(program);
    }
    Ok(programs)
}

/// Whether a table's orders need call counts, which take callgrind's time.
pub(super) enum Record {
    Traces,
    TracesAndCalls,
}

/// `orders` are those of an evaluation that the table wants.
pub(super) fn open(
    lab: &Lab,
    program: Program,
    orders: &[&str],
    record: Record,
) -> Result<Workbench> {
    let calls = matches!(record, Record::Traces).then_some(Calls::None);
    Workbench::open(program, orders, calls, lab.fresh)
}

/// Links and checks the layouts, and notes how. `input` is first, and the others keep their order.
pub(super) fn link(lab: &Lab, bench: &Workbench, recipes: &[Recipe]) -> Result<Vec<Layout>> {
    let layouts = bench.link(recipes)?;
    let mut run = bench.info();
    let applied = run.checks.iter().filter_map(|check| check.applied);
    // Rounded down, so that 100% means all.
    let least = (applied.fold(1.0, f64::min) * 1000.0).floor() / 10.0;
    let passed = run.checks.first().map(|check| check.passed.join(", "));
    run.notes.push(format!(
        "Each of {} layouts was linked, read back and run: {}. The least share of an order that was applied is {least}%.",
        layouts.len(),
        passed.unwrap_or_default()
    ));
    lab.adopt(run);
    Ok(layouts)
}

/// The same without the copy of `input`, for a table that times nothing.
pub(super) fn link_untimed(
    lab: &Lab,
    bench: &Workbench,
    recipes: &[Recipe],
) -> Result<Vec<Layout>> {
    let mut layouts = link(lab, bench, recipes)?;
    layouts.retain(|layout| layout.name != COPY);
    Ok(layouts)
}
