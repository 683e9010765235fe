//! Files, the cache and outside tools.
//!
//! This crate serves only the `layoutlab` binary, and promises nothing.
//!
//! | module | job |
//! |---|---|
//! | [`files`] | whole-or-nothing writes, digests, the cache folder |
//! | [`Replacement`], [`LastWill`] | changing the user's files so that no failure or kill harms them |
//! | [`usage`] | the memory that the machine has to spare, and what we have used |
//! | [`scratch`] | temporary files, and tidying those that a killed run left |
//! | [`Steps`] | finished work, kept for a rerun |
//! | [`tools`] | finding and running other people's programs |
//! | [`text`] | errors and names as text that is safe to print |
//! | [`Watcher`] | whoever follows long work, so that the work needs no terminal |

#![allow(missing_docs, reason = "only layoutlab's own crates call it")]

pub mod files;
mod last_will;
mod replacement;
pub mod scratch;
mod steps;
pub mod text;
pub mod tools;
pub mod usage;
mod watch;

pub use last_will::LastWill;
pub use replacement::Replacement;
pub use steps::Steps;
pub use watch::{Phase, Unwatched, Watcher};
