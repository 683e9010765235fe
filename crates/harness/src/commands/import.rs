//! `layoutlab import`

use std::path::PathBuf;

use anyhow::Result;
use binary::Binary;
use profile::{ImportFormat, Profile};

use crate::cli::one_of;
use crate::files;

/// Turn another tool's profile into one of ours
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  layoutlab import --from trace --binary app -o start.profile symbols.txt
  layoutlab import --from callgrind --binary app -o calls.profile callgrind.out.1234")]
pub(crate) struct Args {
    /// The format of FILE
    #[arg(long, value_name = "FORMAT", value_parser = one_of(ImportFormat::ALL, ImportFormat::name), ignore_case = true)]
    from: ImportFormat,
    /// The binary that FILE describes
    #[arg(long, value_name = "BIN")]
    binary: PathBuf,
    /// The profile to write
    #[arg(short, long, value_name = "PROFILE")]
    output: PathBuf,
    /// The other tool's profile
    file: PathBuf,
}

pub(crate) fn run(args: Args) -> Result<()> {
    files::check_output(&args.output, [&args.file, &args.binary])?;
    let binary = Binary::open(&args.binary)?;
    let imported = profile::import(args.from, &args.file, &binary)?;
    super::note_names(
        &imported.unknown,
        &format!("left out because {} lacks them", args.binary.display()),
    );
    files::write_whole(
        &args.output,
        Profile::new(&binary, &imported.runs).to_bytes(),
    )
}
