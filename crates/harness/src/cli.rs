//! The list of commands. Each one's options stand beside its code.

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use terminal::output;

use crate::commands::{
    compare, doctor, eval, explain, export, freq, import, infer, inline, measure, optimize, order,
    record, report, score, table, verify,
};

/// Reorders a program's functions so that it starts faster, and proves the gain.
#[derive(Parser)]
#[command(
    name = "layoutlab",
    version,
    after_help = "\
Examples:
  layoutlab optimize --build 'cargo build --release' --binary target/release/rg \\
      --run '--version' --run 'foo src' --test '-i bar .'
  layoutlab explain --cold -- ./app --help
  layoutlab eval clang-bootstrap --quick
  layoutlab record -o start.profile -- ./app --help
  layoutlab order --binary app -o app.order start.profile

Exit status: 0 for success, 1 for a failed check, 2 for any error."
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Optimize(optimize::Args),
    Explain(explain::Args),
    Doctor(doctor::Args),
    Eval(eval::Args),
    Record(record::Args),
    Order(order::Args),
    Verify(verify::Args),
    Score(score::Args),
    Measure(measure::Args),
    Report(report::Args),
    Compare(compare::Args),
    Table(table::Args),
    Import(import::Args),
    Export(export::Args),
    Infer(infer::Args),
    Freq(freq::Args),
    Inline(inline::Args),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(layoutlab completions bash)")]
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
}

impl Cli {
    pub(crate) fn run(self) -> Result<ExitCode> {
        match self.command {
            Command::Optimize(args) => return optimize::run(args),
            Command::Record(args) => return record::run(args),
            Command::Verify(args) => return verify::run(args),
            Command::Compare(args) => return compare::run(args),
            Command::Inline(args) => return inline::run(args),
            Command::Explain(args) => explain::run(args)?,
            Command::Doctor(args) => doctor::run(args)?,
            Command::Eval(args) => eval::run(args)?,
            Command::Order(args) => order::run(args)?,
            Command::Score(args) => score::run(args)?,
            Command::Measure(args) => measure::run(args)?,
            Command::Report(args) => report::run(args)?,
            Command::Table(args) => table::run(args)?,
            Command::Import(args) => import::run(args)?,
            Command::Export(args) => export::run(args)?,
            Command::Infer(args) => infer::run(args)?,
            Command::Freq(args) => freq::run(args)?,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "layoutlab", &mut script);
                output::data(script)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_help_with_an_example() {
        Cli::command().debug_assert();
        for command in Cli::command().get_subcommands() {
            let help = command
                .get_after_help()
                .map(ToString::to_string)
                .unwrap_or_default();
            assert!(
                help.contains(&format!("layoutlab {}", command.get_name())),
                "{command}"
            );
        }
    }
}
