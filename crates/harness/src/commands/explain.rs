//! `layoutlab explain`

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::value_parser;
use host::files;
use programs::{DEFAULT_TIMEOUT_SECONDS, Workload};
use terminal::{Terminal, output};

use crate::outputs::file::{Kind, Overwriting};

/// Say where a program's start-up goes, and what would help
///
/// The program needs no symbols and no build. It runs up to thirty times, or about seven if it is slow, and what it prints is dropped.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  layoutlab explain -- python3 -c pass
  layoutlab explain --cold --page start.html -- ./app --help")]
pub(crate) struct Args {
    /// Start it from the disk: drop it and its libraries from the page cache before each run
    #[arg(long)]
    cold: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also write a page with a timeline, and a map of each file
    #[arg(long, value_name = "FILE")]
    page: Option<PathBuf>,
    #[command(flatten)]
    overwriting: Overwriting,
    /// A file for the program's standard input, which is otherwise empty
    #[arg(long, value_name = "FILE")]
    stdin: Option<PathBuf>,
    /// The longest that one run may take
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT_SECONDS, value_parser = value_parser!(u32).range(1..))]
    timeout: u32,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    probe::stop_on_signals();
    let (program, arguments) = args
        .command
        .split_first()
        .context("name a program to run")?;
    (args.page.iter())
        .try_for_each(|page| args.overwriting.check(page, Kind::Page, &args.stdin))?;
    let name = shell_words::join(args.command.iter().map(|word| word.to_string_lossy()));
    let folder = std::env::current_dir().context("cannot find the current folder")?;
    let workload = Workload {
        stdin: args.stdin,
        ..Workload::new(
            name,
            &folder,
            arguments.to_vec(),
            Duration::from_secs(args.timeout.into()),
        )
    };
    let explanation = explain::explain(&workload, program.as_ref(), args.cold, &Terminal)?;
    if let Some(page) = &args.page {
        files::write_whole(page, explanation.html()?)?;
    }
    explanation.notes.iter().for_each(output::note);
    match args.json {
        true => output::json(&explanation),
        false => output::data(explanation.screen()),
    }
}
