//! `layoutlab optimize`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use binary::Glibc;
use catalog::Lever;
use clap::value_parser;
use host::files;
use pipeline::check::Failed;
use pipeline::relink::{Bolt, Planning};
use terminal::output;

use crate::optimize::{self, Runs, Settings};
use crate::options::{Calls, Rate, one_of, share};
use crate::outputs::blame_full_disk;
use crate::program_args::ProgramArgs;

/// Build a program, and hand back a checked copy that starts faster and needs less memory
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  layoutlab optimize --build 'cargo build --release' --binary target/release/rg \\
      --run '--version' --run 'foo src' --test '-i bar .'
  layoutlab optimize --build make --binary app --profiles profiles/train --in-place
  layoutlab optimize --blocks --build make --binary app --run large.txt --test other.txt
  layoutlab optimize --blocks --binary linked-with-relocations --run large.txt
  layoutlab optimize --build make --binary module.so --run 'python3 use.py'
  layoutlab optimize ripgrep

Exit status 1 means that a check failed, and that the build's files are as it left them.")]
pub(crate) struct Args {
    /// Where the finished files, the plan and the profiles go [default: layoutlab-out/NAME-optimized]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Also replace the files that the build made
    #[arg(long)]
    in_place: bool,
    /// Use these profiles, perhaps of an older build, and record nothing
    #[arg(long, value_name = "DIR", conflicts_with_all = ["calls", "hertz"])]
    profiles: Option<PathBuf>,
    /// Exit with status 1 if a smaller share of the profiles is found in this build
    #[arg(long, value_name = "SHARE", default_value_t = 0.8, value_parser = share)]
    min_found: f64,
    /// Order functions by `joint`, and change nothing else
    #[arg(long)]
    order_only: bool,
    /// Leave out these levers: the order of data, paging hints, or the packing of relocations
    #[arg(long, value_name = "LEVER,...", value_delimiter = ',', value_parser = one_of(Lever::ALL, Lever::name), ignore_case = true)]
    without: Vec<Lever>,
    /// The oldest glibc to run on, if that is newer than the file needs now; 2.36 allows packed relocations
    #[arg(long, value_name = "VERSION")]
    min_glibc: Option<Glibc>,
    /// Also lay out the blocks inside functions, through BOLT: long runs get faster
    #[arg(long, conflicts_with = "order_only")]
    blocks: bool,
    /// Measured runs of each file [default: from 5 to 21, as fit in about 3 seconds]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=super::MOST_RUNS))]
    runs: Option<u32>,
    /// Take no measurement, so that nothing depends on this machine's speed
    #[arg(long, conflicts_with = "runs")]
    no_measure: bool,
    /// Where call counts come from [default: sampled]
    #[arg(long, value_enum, ignore_case = true)]
    calls: Option<Calls>,
    #[command(flatten)]
    rate: Rate,
    /// The read-ahead of your users' disks, which tunes the order of a file without paging hints [default: 512]
    #[arg(long, value_name = "KIB")]
    read_ahead: Option<u32>,
    /// Seeds the order and the interleaving
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Reuse nothing from an earlier run
    #[arg(long)]
    fresh: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    program: ProgramArgs,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    probe::stop_on_signals();
    let is_given = args.program.lacks_build();
    anyhow::ensure!(
        args.blocks || !is_given,
        "give the program's build with --build; only --blocks can do without it"
    );
    let mut program = args.program.into_program()?;
    let out = match args.out {
        Some(out) => out,
        None => files::default_output()?.join(files::stem_for(&program.name) + "-optimized"),
    };
    let mut planning = Planning::new(Lever::ALL, args.seed);
    planning
        .levers
        .retain(|it| !args.order_only && !args.without.contains(it));
    planning.min_glibc = args.min_glibc;
    if let Some(kibibytes) = args.read_ahead {
        planning.options.read_ahead_bytes = u64::from(kibibytes) << 10;
    }
    let settings = Settings {
        out: out.clone(),
        in_place: args.in_place,
        profiles: args.profiles,
        min_found: args.min_found,
        calls: args.calls.unwrap_or(Calls::Sampled).into(),
        rate: args.rate.into(),
        planning,
        bolt: args.blocks.then(Bolt::find).transpose()?,
        is_given,
        runs: match args.runs {
            _ if args.no_measure => Runs::None,
            None => Runs::Brief,
            Some(runs) => Runs::Exactly(runs),
        },
        fresh: args.fresh,
        json: args.json,
    };
    match optimize::optimize(&mut program, &settings) {
        Ok(()) => Ok(ExitCode::SUCCESS),
        Err(error) if error.is::<Failed>() && !probe::interrupted() => {
            output::message(format!(
                "layoutlab: check failed: {}",
                host::text::describe(&error)
            ));
            Ok(ExitCode::FAILURE)
        }
        Err(error) => Err(blame_full_disk(error, out)),
    }
}
