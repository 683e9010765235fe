//! `layoutlab inline tune`

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use host::files;
use inliner::{Decisions, Job, Rule, Tuning};
use tables::Phases;
use terminal::output;

use super::sizes::{self, Size};
use super::{ClangOption, ModelOption, check_output};

/// Search the inlining decisions of a module, and save them for `inline cc`
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  layoutlab inline tune -o sqlite3.decisions -- -Oz -c sqlite3.c
  layoutlab inline cc --decisions sqlite3.decisions -- -Oz -c sqlite3.c

Several sources are tuned as parts of one program. An interrupted search resumes where it stopped.")]
pub(crate) struct Args {
    /// Where to write the decisions
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    model: ModelOption,
    /// The most compiles for each module [default: by its size; 26 for 100 kB of code]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    compiles: Option<u16>,
    #[command(flatten)]
    clang: ClangOption,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The flags and sources, as the build gives them to clang
    #[arg(last = true, required = true, value_name = "CLANG_ARGS")]
    args: Vec<OsString>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let model = args.model.read()?;
    let jobs = Job::list(&args.clang.find()?, &args.args, Path::new("."))?;
    check_output(&args.output, Decisions::read)?;

    probe::stop_on_signals();
    let phases = Phases::default();
    let workshop = phases.workshop()?;
    let modules = workshop.prepare(&jobs)?;
    let mut tuning = Tuning::default();
    tuning.compiles = args.compiles.map(usize::from);
    let tuned = inliner::tune(&modules, &model, &tuning, &workshop)?;
    files::write_whole(&args.output, tuned.decisions.to_json())?;

    let rules = [
        ("policy", Rule::Policy(&model)),
        ("tuned", Rule::Replay(&tuned.decisions, &model)),
    ];
    let sizes = Size::under(&rules, "tuned modules", &modules, &workshop)?;
    phases.end();
    let (path, compiles) = (args.output.display(), tuned.compiles);
    output::message(format!("Wrote {path} after {compiles} compiles"));
    if sizes.last().is_some_and(|tuned| tuned.ratio > 1.0) {
        output::note("plain clang still makes less code; try a larger --compiles, or do without");
    }
    sizes::print(&sizes, args.json)
}
