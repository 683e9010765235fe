//! Takes the figures of layouts, and keeps them as rows. `eval`, `measure` and the tables all
//! measure through it.
//!
//! This crate serves only the `layoutlab` binary, and promises nothing.
//!
//! | module | job |
//! |---|---|
//! | `sheet` | the [`Sheet`] that takes every row and note |
//! | [`timing`] | the loop of interleaved runs |
//! | [`simulation`] | misses in models of the i-TLB and the instruction cache |
//! | [`paging`] | major faults on other kernels and disks |
//! | `sizes` | the compressed size of the code |
//! | `circumstances` | the machine, the tools and the checks, for `run.json` |

#![allow(missing_docs, reason = "only layoutlab's own crates call it")]

mod circumstances;
pub mod paging;
mod sheet;
pub mod simulation;
mod sizes;
pub mod timing;

pub use circumstances::{UNKNOWN_READ_AHEAD, this_run};
pub use sheet::{INFO, Place, Quantity, ROWS, Sheet};
pub use sizes::compressed_sizes;
