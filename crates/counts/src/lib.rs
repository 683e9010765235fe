//! Block and call counts of a binary from timer samples.

mod blocks;
mod samples;

pub use blocks::{FunctionCounts, estimate_blocks};
pub use samples::{Event, Samples};
