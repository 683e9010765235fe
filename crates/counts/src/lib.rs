//! Block and call counts of a binary from timer samples.
//!
//! | job | entry points | where |
//! |---|---|---|
//! | what a sampler saw | [`Samples`] | `samples.rs` |
//! | which blocks ran, and paths through them | for the crate `pipeline` | `coverage.rs` |
//! | executions of blocks and edges | [`estimate_blocks`] | `blocks/` |
//! | calls between functions | [`estimate_calls`], [`Stack`], [`FirstEntry`] | `calls/` |
//! | how close an estimate is | [`overlap()`] | `overlap.rs` |
//! | the calling convention | | `x86_64.rs` |
//!
//! ```
//! # #[cfg(target_arch = "x86_64")] {
//! use counts::{Event, Samples};
//!
//! // Forty samples, a millisecond apart, all at the start of this example's `main`.
//! let binary = binary::Binary::open(&std::env::current_exe()?)?;
//! let main = binary.named("main")[0];
//! let samples = Samples::new(Event::CpuClock, 1_000_000, [(binary.function(main).address, 40)]);
//!
//! let functions = counts::estimate_blocks(&binary, &[], &samples);
//! assert_eq!(functions[0].id, main);
//! assert!(functions[0].blocks[0] > 1e6);
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod blocks;
mod calls;
mod coverage;
mod overlap;
mod samples;
mod x86_64;

#[cfg(feature = "fit")]
#[doc(hidden)]
pub use blocks::fit;
pub use blocks::{FunctionCounts, estimate_blocks};
pub use calls::{FirstEntry, Stack, estimate_calls};
pub use overlap::overlap;
pub use samples::{Event, Samples};

// These serve only our own crates, and may change in any release.
#[doc(hidden)]
pub use {blocks::estimate_covered_blocks, coverage::Coverage};
