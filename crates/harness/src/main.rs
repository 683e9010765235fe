//! The `layoutlab` command.
//!
//! | module | job |
//! |---|---|
//! | [`cli`], [`commands`], [`options`], [`program_args`] | the command line: one file a command, and the options that they share |
//! | [`optimize`] | from a build to a finished file |
//! | [`eval`] | the whole experiment on one program |
//! | [`outputs`], [`answer`], [`pages`] | what those two share: their folder, their phrases, and saving a report |
//! | [`cfg_file`] | the graphs that `infer` and `freq` read and draw |

mod answer;
mod cfg_file;
mod cli;
mod commands;
mod eval;
#[cfg(test)]
#[path = "../../../scripts/testing/mutation.rs"]
mod mutation;
mod optimize;
mod options;
mod outputs;
mod pages;
mod program_args;

use std::process::ExitCode;

use clap::Parser;
use terminal::output;

const ERROR_STATUS: u8 = 2;

/// For each stream of a program that we run.
const MOST_CAPTURED_BYTES: u64 = 256 << 20;

fn main() -> ExitCode {
    probe::limit_captured_output(MOST_CAPTURED_BYTES);
    match cli::Cli::parse().run() {
        Ok(status) => status,
        Err(_) if probe::interrupted() => {
            output::message("layoutlab: interrupted; finished work is kept");
            ExitCode::from(ERROR_STATUS)
        }
        Err(error) => {
            output::message(format!(
                "layoutlab: error: {}",
                host::text::describe(&error)
            ));
            ExitCode::from(ERROR_STATUS)
        }
    }
}
