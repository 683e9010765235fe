//! What the `layoutlab` binary prints: [`output`] for data and messages, and a [`Terminal`] that
//! shows the progress of long work.
//!
//! This crate serves only that binary, and promises nothing.

#![allow(missing_docs, reason = "only layoutlab's own crates call it")]

pub mod output;
mod progress;

pub use progress::Terminal;
