//! Tests of the `layoutlab` binary, as a user runs it.

mod architecture;
mod bad_input;
mod behaviour;
mod block_counts;
mod block_layout;
mod builds;
mod clang;
mod commands;
mod compare;
mod eval;
mod explain;
mod files;
mod freq;
mod infer;
#[cfg(feature = "llvm")]
mod inline_features;
#[cfg(feature = "llvm")]
mod inlining;
mod levers;
mod libraries;
mod machines;
mod names;
mod optimize;
mod order_tables;
mod projects;
mod record;
mod released;
mod sampled;
mod servers;
mod support;
mod table;
