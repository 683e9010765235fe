//! What the tables on function order share.
//!
//! | file | job |
//! |---|---|
//! | this one | chooses the programs |
//! | [`bench`](mod@bench) | builds and records one, and links its layouts |
//! | [`timing`] | interleaved runs of the layouts |
//! | [`areas`] | the page-fault areas: ours, and LLVM's two |
//! | [`grams`] | functions as sets of short strings |
//! | [`phrases`] | what their pages share |

pub(super) mod areas;
mod bench;
pub(super) mod grams;
pub(super) mod phrases;
pub(super) mod timing;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use catalog::Strategy;
use programs::Program;

use crate::lab::Lab;
pub(super) use bench::{Bench, Record};

pub(super) const INPUT: &str = Strategy::INPUT.name;
pub(super) const COPY: &str = Strategy::INPUT_COPY.name;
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
        let mut program = programs::find(&name)?;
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
        ensure!(
            program.build.images.len() == 1,
            "{} names several images, and a table works on one; use `layoutlab eval`",
            name.display()
        );
        program.build.only_named = true;
        programs.push(program);
    }
    Ok(programs)
}
