//! The published experiments, one file a table.
//!
//! To add one, write `NAME.rs` with a `TABLE` and list it in [`TABLES`]. Its `measure` does the work
//! in a [`Lab`]'s resumable steps and adds the rows; its `page` declares a [`Page`] from the rows
//! alone, so that `layoutlab report` can draw it again.
//!
//! | file | job |
//! |---|---|
//! | [`lab`] | what a table measures with: steps, rows, notes |
//! | [`built`], [`oracles`] | a built data set; LLVM's own algorithm as a program |
//! | [`relinked`] | what the tables on function order share: programs, timings, areas, grams |
//! | [`claim`] | whether a published claim holds |
//! | [`baseline`] | the tables that guard the algorithms against regressions |
//! | [`index`] | the `README.md` over all folders |

mod baseline;
mod bp_scaling;
mod built;
mod claim;
mod compression;
mod frequency;
pub(crate) mod index;
mod inference;
#[cfg(feature = "llvm")]
mod inline_features;
#[cfg(feature = "llvm")]
mod inlining;
mod lab;
mod oracles;
mod placement;
mod relinked;
mod startup;
mod tradeoff;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use report::{Page, Results, RunInfo};

use crate::{files, output};
use built::Built;
use lab::{Lab, Metric};

/// In the order in which `all` makes them.
#[rustfmt::skip]
pub(crate) const TABLES: &[Table] = &[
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
];

/// Not experiments, so `all` leaves them out.
const BASELINES: &[Table] = &[baseline::quality::TABLE, baseline::speed::TABLE];

/// The tables that relink programs, and so can take any.
pub(crate) const TAKE_PROGRAMS: [&str; 4] = [
    startup::TABLE.name,
    compression::TABLE.name,
    tradeoff::TABLE.name,
    placement::TABLE.name,
];

/// The tables that link against LLVM.
const NEED_LLVM: [&str; 2] = ["inline-features", "inlining"];

pub(crate) struct Table {
    pub name: &'static str,
    /// The experiment in a line, for the help and the index.
    pub summary: &'static str,
    measure: fn(&Lab) -> Result<()>,
    page: fn(&Results) -> Result<Page>,
}

pub(crate) struct Settings {
    pub quick: bool,
    pub fresh: bool,
    /// Data sets or manifests to use in place of a table's own.
    pub programs: Vec<PathBuf>,
}

pub(crate) fn every() -> impl Iterator<Item = &'static Table> {
    TABLES.iter().chain(BASELINES)
}

pub(crate) fn find(name: &str) -> Result<&'static Table> {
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
pub(crate) fn left_out() -> impl Iterator<Item = &'static str> {
    NEED_LLVM.into_iter().filter(|name| find(name).is_err())
}

impl Table {
    /// Measures into `folder`, whose earlier table stands until the new one is whole.
    pub(crate) fn make(&self, folder: &Path, settings: &Settings) -> Result<Page> {
        let lab = Lab::open(self.name, folder, settings)?;
        (self.measure)(&lab)?;
        lab.save()?;
        let page = (self.page)(&Results::load(folder)?)?;
        write_page(&page, folder)?;
        Ok(page)
    }
}

/// The table whose rows are in `folder`. If its `run.json` is damaged, whoever goes on to read it as
/// an evaluation says so.
pub(crate) fn name_in(folder: &Path) -> Option<String> {
    let info = RunInfo::read(&folder.join(lab::INFO)).ok()?;
    Some(info.table).filter(|name| !name.is_empty())
}

/// `None` if `folder` is no table's.
pub(crate) fn page_of(folder: &Path) -> Result<Option<Page>> {
    let page = |name: String| (find(&name)?.page)(&Results::load(folder)?);
    let page = name_in(folder).map(page).transpose();
    page.with_context(|| format!("cannot draw {}", folder.display()))
}

pub(crate) fn write_page(page: &Page, folder: &Path) -> Result<()> {
    files::create_folder(folder)?;
    let pages = page.files()?;
    for (name, text) in &pages {
        files::write_whole(&folder.join(name), text)?;
    }
    let charts = pages.iter().filter(|(name, _)| name.ends_with(".svg"));
    let outdated = (charts.count() + 1..).map(|number| folder.join(format!("chart-{number}.svg")));
    for chart in outdated.take_while(|chart| chart.exists()) {
        fs::remove_file(&chart).with_context(|| format!("cannot remove {}", chart.display()))?;
    }
    output::message(format!(
        "Wrote report.md and report.html in {}",
        folder.display()
    ));
    Ok(())
}
