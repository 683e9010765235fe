//! The `layoutlab` command.
//!
//! | module | job |
//! |---|---|
//! | [`cli`], [`commands`] | the command line, one file a command |
//! | [`program`] | what to evaluate: manifests, built-in data sets, workloads |
//! | [`link`] | catching a build's final link and replaying it in another order |
//! | [`eval`] | the whole experiment, one file a phase |
//! | [`tables`] | the published experiments, one file a table |
//! | `inlining` | the corpus and the test programs of `inline` and its table |
//! | [`recording`], [`valgrind`], [`measuring`], [`behaviour`] | the ways of observing a run |
//! | [`cfg_file`] | the graphs that `infer` and `freq` read and draw |
//! | [`files`], [`machine`], [`output`], [`progress`], [`steps`], [`tools`] | what they all use |

mod behaviour;
mod cfg_file;
mod cli;
mod commands;
mod eval;
mod files;
#[cfg(feature = "llvm")]
mod inlining;
mod link;
mod machine;
mod measuring;
#[cfg(test)]
mod mutation;
mod output;
mod program;
mod progress;
mod recording;
mod steps;
mod tables;
mod tools;
mod valgrind;

use std::process::ExitCode;

use clap::Parser;

const ERROR_STATUS: u8 = 2;

fn main() -> ExitCode {
    match cli::Cli::parse().run() {
        Ok(status) => status,
        Err(_) if probe::interrupted() => {
            output::message("layoutlab: interrupted; finished work is kept");
            ExitCode::from(ERROR_STATUS)
        }
        Err(error) => {
            output::message(format!("layoutlab: error: {}", output::describe(&error)));
            ExitCode::from(ERROR_STATUS)
        }
    }
}
