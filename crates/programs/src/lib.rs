//! A program: how it is built, the images that the build links, and the workloads that it runs.
//!
//! This crate serves only the `layoutlab` binary, and promises nothing.
//!
//! | file | job |
//! |---|---|
//! | `program`, `workload` | a [`Program`]; a [`Workload`], and the one place that starts it |
//! | `server`, `figures` | awaits, loads and stops a server; reads what a script reports |
//! | `swap` | puts a layout's files in the place of the build's, for one run |
//! | `manifest` | the TOML file that describes a program |
//! | [`datasets`], `copies` | the built-in programs; working copies in the cache |
//! | `sources` | fetches pinned sources |
//! | `inputs` | notices when what a workload reads has changed |

#![allow(missing_docs, reason = "only layoutlab's own crates call it")]

mod copies;
pub mod datasets;
mod figures;
mod inputs;
mod manifest;
#[cfg(test)]
#[path = "../../../scripts/testing/mutation.rs"]
mod mutation;
mod program;
mod server;
mod sources;
mod swap;
mod workload;

use std::path::Path;

use anyhow::{Result, ensure};

pub use figures::{Better, Figure, Metrics};
pub use inputs::Inputs;
pub use program::{Build, Program};
pub use server::Served;
pub use sources::{fetch_sources, vendor};
pub use swap::Swap;
pub use workload::{DEFAULT_TIMEOUT_SECONDS, Outcome, Workload, split_arguments};

/// A built-in name goes before a file of that name, which may well be the program itself.
pub fn find(name: &Path) -> Result<Program> {
    if let Some(program) = datasets::unpack(&name.to_string_lossy())? {
        return Ok(program);
    }
    ensure!(
        name.exists(),
        "{} is neither a manifest nor a built-in data set ({})",
        name.display(),
        datasets::names().join(", ")
    );
    manifest::read(name)
}
