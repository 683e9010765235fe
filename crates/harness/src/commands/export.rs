//! `layoutlab export`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use binary::Binary;
use profile::{ExportFormat, Profile, Run};
use terminal::output;

use crate::options::one_of;

/// Print profiles in another tool's format
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  layoutlab export --to callgraph calls.profile > graph.txt
  layoutlab export --to proftext start.profile search.profile > traces.proftext
  layoutlab export --to fdata --binary app long.profile > app.fdata
  layoutlab export --to llvm-sample --binary app long.profile > app.prof")]
pub(crate) struct Args {
    /// The format to print
    #[arg(long, value_name = "FORMAT", value_parser = one_of(Target::ALL, Target::name), ignore_case = true)]
    to: Target,
    /// The unstripped binary that the result is for; llvm-sample needs it, with its line tables
    #[arg(long, value_name = "BIN")]
    binary: Option<PathBuf>,
    /// Profiles from `record` or `import`
    #[arg(value_name = "PROFILE", required = true)]
    profiles: Vec<PathBuf>,
}

#[derive(Clone, Copy)]
enum Target {
    ByNames(ExportFormat),
    LlvmSample,
}

impl Target {
    const ALL: &[Self] = &[
        Self::ByNames(ExportFormat::Trace),
        Self::ByNames(ExportFormat::Callgraph),
        Self::ByNames(ExportFormat::Proftext),
        Self::ByNames(ExportFormat::Fdata),
        Self::LlvmSample,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::ByNames(format) => format.name(),
            Self::LlvmSample => "llvm-sample",
        }
    }
}

pub(crate) fn run(args: Args) -> Result<()> {
    let binary = args.binary.as_deref().map(Binary::open).transpose()?;
    let Target::ByNames(format) = args.to else {
        let binary =
            binary.context("llvm-sample needs the program's line tables; name it with --binary")?;
        return for_compiler(&binary, &runs_on(&binary, &args.profiles)?);
    };
    let profiles = match &binary {
        Some(binary) => vec![Profile::new(binary, &runs_on(binary, &args.profiles)?)],
        None => (args.profiles.iter().map(|path| Profile::read(path))).collect::<Result<_, _>>()?,
    };
    let text = profile::export(format, &profiles)?;
    super::note_names(
        &format.left_out(&profiles),
        &format!("left out because {} cannot carry them", format.name()),
    );
    output::data(text)
}

fn runs_on(binary: &Binary, paths: &[impl AsRef<Path>]) -> Result<Vec<Run>> {
    let runs = paths
        .iter()
        .map(|path| super::runs_on(binary, path.as_ref()));
    Ok(runs.collect::<Result<Vec<_>>>()?.concat())
}

fn for_compiler(binary: &Binary, runs: &[Run]) -> Result<()> {
    let exported = profile::export_llvm_sample(binary, runs)?;
    let without = runs.iter().filter(|run| run.blocks.is_none()).count();
    // `optimize --blocks` keeps the blocks of all its other runs in one.
    if without > 0 && !runs.iter().any(Run::has_only_blocks) {
        output::note(format!(
            "{without} of the {} runs have no block counts, and are left out; record them with --blocks",
            runs.len()
        ));
    }
    // The C runtime's start files never have line tables.
    if exported.lost >= 0.01 {
        let names = Vec::from_iter(
            exported
                .left_out
                .iter()
                .map(|&id| &binary.function(id).name),
        );
        super::note_names(&names, "left out for want of line tables");
        output::note(format!(
            "code without line tables did {:.0}% of the work; compile all files with \
             -gline-tables-only -fdebug-info-for-profiling",
            exported.lost * 100.0
        ));
    }
    output::data(exported.text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_of_the_library_is_offered() {
        for format in ExportFormat::ALL {
            assert!(Target::ALL.iter().any(|it| it.name() == format.name()));
        }
    }
}
