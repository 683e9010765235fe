//! Block and call counts of a binary from timer samples.

mod blocks;
mod calls;
mod overlap;
mod samples;

#[cfg(feature = "fit")]
#[doc(hidden)]
pub use blocks::fit;
pub use blocks::{FunctionCounts, estimate_blocks};
pub use calls::{FirstEntry, Stack, estimate_calls};
pub use overlap::overlap;
pub use samples::{Event, Samples};
