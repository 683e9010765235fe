//! `layoutlab export`

use std::path::PathBuf;

use anyhow::Result;
use profile::{ExportFormat, Profile};
use terminal::output;

use crate::options::one_of;

/// Print profiles in another tool's format
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  layoutlab export --to callgraph calls.profile > graph.txt
  layoutlab export --to proftext start.profile search.profile > traces.proftext")]
pub(crate) struct Args {
    /// The format to print
    #[arg(long, value_name = "FORMAT", value_parser = one_of(ExportFormat::ALL, ExportFormat::name), ignore_case = true)]
    to: ExportFormat,
    /// Profiles from `record` or `import`
    #[arg(value_name = "PROFILE", required = true)]
    profiles: Vec<PathBuf>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let profiles = args
        .profiles
        .iter()
        .map(|path| Profile::read(path))
        .collect::<Result<Vec<_>, _>>()?;
    let text = profile::export(args.to, &profiles)?;
    super::note_names(
        &args.to.left_out(&profiles),
        &format!("left out because {} cannot carry them", args.to.name()),
    );
    output::data(text)
}
