//! `layoutlab import`

use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use binary::Binary;
use host::files;
use profile::{ImportFormat, Profile};

use crate::options::one_of;
use crate::outputs::file::{Kind, Overwriting};

#[derive(Clone, Copy)]
enum Source {
    /// A text that names functions.
    Text(ImportFormat),
    /// Samples, from which calls are estimated.
    Perf,
}

static SOURCES: LazyLock<Vec<Source>> = LazyLock::new(|| {
    let texts = ImportFormat::ALL.iter().copied().map(Source::Text);
    texts.chain([Source::Perf]).collect()
});

impl Source {
    fn name(self) -> &'static str {
        match self {
            Self::Text(format) => format.name(),
            Self::Perf => "perf",
        }
    }
}

/// Turn another tool's profile into one of ours
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  layoutlab import --from trace --binary app -o start.profile symbols.txt
  layoutlab import --from callgrind --binary app -o calls.profile callgrind.out.1234
  layoutlab import --from perf --binary app -o calls.profile perf.data")]
pub(crate) struct Args {
    /// The format of FILE
    #[arg(long, value_name = "FORMAT", value_parser = one_of(&SOURCES, Source::name), ignore_case = true)]
    from: Source,
    /// The binary that FILE describes
    #[arg(long, value_name = "BIN")]
    binary: PathBuf,
    /// The profile to write
    #[arg(short, long, value_name = "PROFILE")]
    output: PathBuf,
    #[command(flatten)]
    overwriting: Overwriting,
    /// The other tool's profile
    file: PathBuf,
}

pub(crate) fn run(args: Args) -> Result<()> {
    args.overwriting
        .check(&args.output, Kind::Profile, [&args.file, &args.binary])?;
    let binary = Binary::open(&args.binary)?;
    let runs = match args.from {
        Source::Text(format) => {
            let imported = profile::import(format, &args.file, &binary)?;
            super::note_names(
                &imported.unknown,
                &format!("left out because {} lacks them", args.binary.display()),
            );
            if let Some(lost) = imported.lost.filter(|&lost| lost > 0.0) {
                let percent = (lost * 1000.0).ceil() / 10.0;
                terminal::output::note(format!("those names have {percent}% of the file's counts"));
            }
            imported.runs
        }
        Source::Perf => {
            let samples = probe::read_perf_data(&args.file, &args.binary, binary.build_id())?;
            let run = pipeline::record::run_of_samples(&binary, samples, &terminal::Terminal);
            ensure!(
                !run.trace.is_empty(),
                "no sample of {} is in a function of {}; name the binary that ran, with its symbols",
                args.file.display(),
                args.binary.display()
            );
            vec![run]
        }
    };
    files::write_whole(&args.output, Profile::new(&binary, &runs).to_bytes())
}
