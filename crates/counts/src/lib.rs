//! Block and call counts of a binary from timer samples.

mod blocks;
mod calls;
mod samples;

pub use blocks::{FunctionCounts, estimate_blocks};
pub use calls::{FirstEntry, Stack, estimate_calls};
pub use samples::{Event, Samples};
