//! Function-ordering strategies and their cost models: a binary and its profiles in, an order out.
//!
//! | job | entry points | where |
//! |---|---|---|
//! | choose an order | [`order()`], [`Strategy`] | `strategy.rs`, `order.rs`, `call_graph.rs` |
//! | keep together what runs together, for `hot` and `joint` | | `executed.rs`, `chains/` |
//! | bring small callees forward; let one fault read a whole stretch | | `hoist.rs`, `pilots.rs` |
//! | place the functions that never ran | | `unseen.rs` |
//! | know which functions a linker cannot part | | `units.rs` |
//! | hand an order to lld, gold, GNU ld or BOLT | [`write_order`], [`read_order`], [`Format`] | `formats/` |
//! | prove that a linked binary shows it | [`verify()`], [`Reason`] | `verify/` |
//! | score a layout without running it | [`footprint`], [`call_locality`], [`gzip_size`], [`zstd_size`] | `cost.rs` |
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use layout::{Format, Options, Strategy};
//!
//! let binary = binary::Binary::open("app".as_ref())?;
//! let runs = profile::Profile::read("start.profile".as_ref())?.resolve(&binary).runs;
//! let order = layout::order(&binary, &runs, Strategy::FirstTouch, &Options::default())?;
//! std::fs::write("app.order", layout::write_order(&binary, &order, Format::Lld).text)?;
//! println!("link with {}", Format::Lld.link_flag("app.order".as_ref()));
//! # Ok(())
//! # }
//! ```

mod call_graph;
mod chains;
mod cost;
mod error;
mod executed;
mod formats;
mod hoist;
mod order;
mod pilots;
mod strategy;
mod units;
mod unseen;
mod verify;

pub use cost::{Footprint, call_locality, footprint, gzip_size, zstd_size};
pub use error::Error;
pub use formats::{Format, OrderText, read_order, write_order};
pub use order::{Options, order};
pub use strategy::{Needs, Strategy};
pub use verify::{Miss, Reason, Verification, verify};
