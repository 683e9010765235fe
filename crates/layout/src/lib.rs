//! Function-ordering strategies and their cost models: a binary and its profiles in, a plan out.
//!
//! | job | entry points | where |
//! |---|---|---|
//! | make a plan, or only its order | [`plan()`], [`order()`], [`Options`] | `plan.rs`, `options.rs` |
//! | run a strategy | [`Strategy`] | `strategy.rs`, `order.rs`, `call_graph.rs` |
//! | keep together what runs together, for `hot` and `joint` | | `executed.rs`, `chains/` |
//! | bring small callees forward; let one fault read a whole stretch | | `hoist.rs`, `pilots.rs` |
//! | place the functions that never ran | | `unseen.rs` |
//! | order data, and cut an order into zones for paging hints | for the crate `pipeline` | `data.rs`, `zones.rs`, `densest.rs` |
//! | read where a linker put each input section | [`LinkMap`], [`Unit`] | `map/` |
//! | know which functions a linker cannot part, with a map or without | | `units.rs`, `guess.rs` |
//! | hand an order to lld, gold, GNU ld or BOLT | [`write_order`], [`read_order`], [`Format`] | `formats/` |
//! | prove that a linked binary shows it | [`verify()`], [`Reason`] | `verify/` |
//! | score a layout without running it | [`footprint`], [`call_locality`], [`gzip_size`], [`zstd_size`] | `cost.rs` |
//!
//! Page sizes, and all else that is particular to x86-64, are in `x86_64.rs`.
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use layout::{Format, Options, Strategy};
//!
//! let binary = binary::Binary::open("app".as_ref())?;
//! let runs = profile::Profile::read("start.profile".as_ref())?.resolve(&binary).runs;
//! let map = layout::LinkMap::read("app.map".as_ref())?;
//! let plan = layout::plan(&binary, Some(&map), &runs, Strategy::FirstTouch, &Options::default())?;
//! std::fs::write("app.order", layout::write_order(&binary, &plan.order, Format::Lld).text)?;
//! println!("link with {}", Format::Lld.link_flag("app.order".as_ref()));
//! # Ok(())
//! # }
//! ```

mod call_graph;
mod chains;
mod cost;
mod data;
mod densest;
mod error;
mod executed;
mod formats;
mod guess;
mod hoist;
mod map;
mod options;
mod order;
mod pilots;
mod plan;
mod strategy;
mod units;
mod unseen;
mod verify;
mod x86_64;
mod zones;

pub use cost::{Footprint, call_locality, footprint, gzip_size, zstd_size};
pub use error::Error;
pub use formats::{Format, OrderText, read_order, write_order};
pub use map::{LinkMap, Unit};
pub use options::Options;
pub use plan::{Plan, order, plan};
pub use strategy::{Needs, Strategy};
pub use verify::{Miss, Reason, Verification, verify};
// For our own crates. Not a promise.
#[doc(hidden)]
pub use {
    data::{DataOrder, DataSection},
    densest::densest,
    formats::ORDER_SCRIPT_MARK,
    verify::remedy_for_section,
    x86_64::{FAULT_AROUND_BYTES, HUGE_PAGE_BYTES, PAGE_BYTES},
    zones::Zoned,
};
