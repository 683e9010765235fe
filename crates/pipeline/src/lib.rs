//! The steps between a build and a checked layout. Each can be called alone, and works on all
//! the images of a program.
//!
//! This crate serves only the `layoutlab` binary, and promises nothing. It knows no statistics,
//! report or terminal: it tells a [`host::Watcher`] what it does, and keeps finished work in
//! [`host::Steps`].
//!
//! | step | takes | gives |
//! |---|---|---|
//! | [`capture()`] | a program | a [`Baseline`]: each image's link, replayed in its input order |
//! | [`record::Recorder`] | the baseline and workloads | a [`Training`]: what each run did in each image |
//! | [`relink::relink`] | the baseline and a recipe | a [`Layout`], read back to prove that its order took |
//! | [`relink::finish`] | a layout | files to ship, with all that the build gives them |
//! | [`check::Checker`] | layouts and workloads | the checks that they passed, or an error |
//!
//! | file | what the steps share |
//! |---|---|
//! | `baseline`, `placed`, `training` | the three types above |
//! | `link` | replays a captured link, and the edits after it |
//! | `loads` | which files the runs load |
//! | `sharing` | the functions that cannot move on their own |
//! | [`valgrind`] | runs a workload under one of its tools |
//! | [`advice`], `foresight` | what to change in a build; builds that cannot work |

#![allow(missing_docs, reason = "only layoutlab's own crates call it")]

pub mod advice;
mod baseline;
mod capture;
pub mod check;
mod foresight;
mod link;
mod loads;
#[cfg(test)]
#[path = "../../../scripts/testing/mutation.rs"]
mod mutation;
mod placed;
pub mod record;
pub mod relink;
mod sharing;
mod training;
pub mod valgrind;

pub use baseline::{Baseline, Image, Layout, without_version};
pub use capture::given::{has_relocations, take_as_given};
pub use capture::twins::of as names_of_built_file;
pub use capture::{NotLinked, capture};
pub use foresight::refuse_hopeless_build;
pub use link::{Linker, LinkerKind};
pub use training::Training;
