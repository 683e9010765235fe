//! Statistics, tables and charts from layoutlab's results.
//!
//! A results folder holds `results.csv`, one [`Row`] a line ([`RowWriter`], [`read_rows`]), and
//! `run.json` ([`RunInfo`]). A [`Report`] is made from those two files alone.
//!
//! Each module imports only from those above it in this table.
//!
//! | module | its job |
//! |---|---|
//! | `error` | what can go wrong |
//! | `metric`, `strategy` | what the crate `catalog` says of a name in the rows, and what holds for any other |
//! | `files` | reads and writes the two files |
//! | `folders` | loads several folders and sorts them by program and machine |
//! | `analysis` | pairs rounds (polars), estimates ratios, and picks an order for each aim |
//! | `figures` | numbers and names as a reader sees them |
//! | `pivot` | one experiment's rows, selected and arranged as grids and points |
//! | `charts` | the charts (plotters) |
//! | `document` | what a report says: its sentences and tables, in no particular format |
//! | `render` | that document for a terminal, as Markdown and as HTML |
//! | `report` | the [`Report`] of an evaluation |
//! | `page` | the page of one experiment: grids and charts that its author declares |
//! | `compare`, `history` | a [`Comparison`] of old results with new; their history over commits |
//! | `index` | the index of a folder of results |
//!
//! ```
//! use report::{Report, Role, Row, Source};
//!
//! let mut rows = Vec::new();
//! for (run, (old, new)) in (0..).zip([(150.0, 90.0), (154.0, 91.0), (149.0, 89.0)]) {
//!     for (strategy, ms) in [("input", old), ("first-touch", new)] {
//!         rows.push(Row {
//!             program: "cc".into(), workload: "hello".into(), role: Role::Test,
//!             strategy: strategy.into(), run, metric: "wall_cold".into(),
//!             value: Some(ms), unit: "ms".into(), source: Source::Clock,
//!         });
//!     }
//! }
//! let report = Report::from_rows(rows, "input")?;
//! assert_eq!(report.best_for_startup("cc").unwrap().strategy, "first-touch");
//! # Ok::<(), report::Error>(())
//! ```

mod analysis;
mod charts;
mod compare;
mod document;
mod error;
mod figures;
mod files;
mod folders;
mod history;
mod index;
mod metric;
mod page;
mod pivot;
mod render;
mod report;
mod strategy;

pub use catalog::Source;
pub use compare::{Comparison, Thresholds, Verdict};
pub use error::Error;
pub use files::read::read_rows;
pub use files::row::{Role, Row};
pub use files::run_info::{Against, Check, Footprint, Machine, PairedTimings, RunInfo};
pub use files::write::RowWriter;
pub use folders::find_results;
pub use report::{Pick, Report};

// What `layoutlab table` and `layoutlab report` draw their pages with. It may change in any release.
#[doc(hidden)]
pub use {
    charts::Strips,
    compare::is_precise,
    files::formula::guard as guard_formula,
    history::History,
    index::Index,
    page::{Page, Published},
    pivot::quantity::show,
    pivot::{By, Grid, Points, Results, Selection, Summary},
};
