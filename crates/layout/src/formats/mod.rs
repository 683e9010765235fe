//! Order files. lld and BOLT take symbols; gold and GNU ld take input sections.

mod data;
mod format;
mod from_map;
mod read;
mod sections;
mod write;

pub use format::Format;
pub use from_map::ORDER_SCRIPT_MARK;
pub use read::read_order;
pub use write::{OrderText, write_order};
