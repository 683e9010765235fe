//! The published experiments, one file or folder a table.
//!
//! This crate serves only the `layoutlab` binary, and promises nothing.
//!
//! To add one, write `NAME.rs` with a `TABLE` and list it in [`TABLES`]. Its `measure` does the work
//! in a `Lab`'s resumable steps and adds the rows; its `page` declares a [`Page`] from the rows
//! alone, so that `layoutlab report` can draw it again.
//!
//! | file | job |
//! |---|---|
//! | `table`, `lab` | what a table is, and what it measures with: steps, rows, notes |
//! | `built`, `oracles` | a built data set; LLVM's own algorithm as a program |
//! | `relinked` | what the tables on function order share: programs, timings, areas, grams |
//! | `claim` | whether a published claim holds |
//! | `fdo` | also builds on the samples and oracles of `inference` and `frequency` |
//! | `baseline` | the tables that guard the algorithms against regressions |
//! | `corpus`, `phases` | the inliner's programs and progress, which `layoutlab inline` shares |
//! | [`index`] | the `README.md` over all folders |

#![allow(missing_docs, reason = "only layoutlab's own crates call it")]

mod baseline;
mod bp_scaling;
mod built;
mod claim;
mod compression;
#[cfg(feature = "llvm")]
pub mod corpus;
mod fdo;
mod frequency;
pub mod index;
mod inference;
#[cfg(feature = "llvm")]
mod inline_features;
#[cfg(feature = "llvm")]
mod inlining;
mod lab;
mod oracles;
mod paging;
#[cfg(feature = "llvm")]
mod phases;
mod placement;
mod relinked;
mod startup;
mod stored;
mod table;
mod tradeoff;

use std::path::Path;

use anyhow::{Context, Result, bail};
use report::{Page, Results, RunInfo};

pub use lab::Settings;
#[cfg(feature = "llvm")]
pub use phases::{CLANG, Phases};
pub use table::{Table, write_page};

/// In the order in which `all` makes them.
#[rustfmt::skip]
pub const TABLES: &[Table] = &[
    startup::TABLE,
    compression::TABLE,
    tradeoff::TABLE,
    bp_scaling::TABLE,
    placement::TABLE,
    #[cfg(feature = "llvm")]
    inline_features::TABLE,
    #[cfg(feature = "llvm")]
    inlining::TABLE,
    inference::TABLE,
    frequency::TABLE,
    fdo::TABLE,
    paging::TABLE,
];

/// Not experiments, so `all` leaves them out.
const BASELINES: &[Table] = &[baseline::quality::TABLE, baseline::speed::TABLE];

/// The tables that relink programs, and so can take any.
pub const TAKE_PROGRAMS: [&str; 6] = [
    startup::TABLE.name,
    compression::TABLE.name,
    tradeoff::TABLE.name,
    placement::TABLE.name,
    fdo::TABLE.name,
    paging::TABLE.name,
];

/// The tables that link against LLVM.
const NEED_LLVM: [&str; 2] = ["inline-features", "inlining"];

pub fn every() -> impl Iterator<Item = &'static Table> {
    TABLES.iter().chain(BASELINES)
}

pub fn find(name: &str) -> Result<&'static Table> {
    let is_named = |other: &str| other.eq_ignore_ascii_case(name);
    if let Some(table) = every().find(|table| is_named(table.name)) {
        return Ok(table);
    }
    if NEED_LLVM.into_iter().any(is_named) {
        bail!(
            "the table {name} needs LLVM 22's libraries; install layoutlab with `--features llvm`"
        );
    }
    let names: Vec<_> = every().map(|table| table.name).collect();
    bail!(
        "there is no table {name:?}; choose from {}",
        names.join(", ")
    )
}

/// The tables that this build lacks.
pub fn left_out() -> impl Iterator<Item = &'static str> {
    NEED_LLVM.into_iter().filter(|name| find(name).is_err())
}

/// The table whose rows are in `folder`. If its `run.json` is damaged, whoever goes on to read it as
/// an evaluation says so.
pub fn name_in(folder: &Path) -> Option<String> {
    let info = RunInfo::read(&folder.join(measure::INFO)).ok()?;
    Some(info.table).filter(|name| !name.is_empty())
}

/// `None` if `folder` is no table's.
pub fn page_of(folder: &Path) -> Result<Option<Page>> {
    let page = |name: String| (find(&name)?.page)(&Results::load(folder)?);
    let page = name_in(folder).map(page).transpose();
    page.with_context(|| format!("cannot draw {}", folder.display()))
}
