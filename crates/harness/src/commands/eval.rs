//! `layoutlab eval`

use std::path::PathBuf;

use anyhow::Result;
use clap::value_parser;
use host::files;
use pipeline::relink::Bolt;
use pipeline::valgrind::Valgrind;
use programs::datasets;

use crate::eval::{self, Settings};
use crate::options::{Calls, Rate};
use crate::outputs::blame_full_disk;
use crate::program_args::ProgramArgs;

const FULL_RUNS: u32 = 15;
const QUICK_RUNS: u32 = 7;

/// Build a program, try every order on it, and report which is best
#[derive(clap::Args)]
#[command(mut_arg("build", |build| build.requires("run")))]
#[command(after_help = format!("\
Examples:
  layoutlab eval clang-bootstrap --quick
  layoutlab eval layoutlab.toml --only joint,lld-bp-startup --out results
  layoutlab eval --build 'cargo build --release' --binary target/release/rg \\
      --run '--version' --run 'foo src' --test '-i bar .'

Built-in data sets: {}", datasets::names().join(", ")))]
pub(crate) struct Args {
    /// Take fewer workloads and runs, and try only first-touch, joint, optimized, lld-cdsort and lld-bp-startup
    #[arg(long)]
    quick: bool,
    /// Try only these layouts, beside `input` and its copy
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    only: Vec<String>,
    /// Where results, orders and profiles go [default: layoutlab-out/NAME, or NAME-quick with --quick]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Measured runs of each layout on each workload [default: 15, or 7 with --quick]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=super::MOST_RUNS))]
    runs: Option<u32>,
    /// Seeds the orders and the interleaving
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Reuse nothing from an earlier run
    #[arg(long)]
    fresh: bool,
    /// Where call counts come from [default: exact, or sampled where valgrind is missing or fails]
    #[arg(long, value_enum, ignore_case = true)]
    calls: Option<Calls>,
    #[command(flatten)]
    rate: Rate,
    /// Do without exact counts and simulation, which slow a program about 50 times
    #[arg(long)]
    no_valgrind: bool,
    /// Simulate by running every layout under cachegrind, not by replaying one execution; much slower
    #[arg(long, conflicts_with = "no_valgrind")]
    no_replay: bool,
    /// Also try the profiles in an older build's output folder; may be repeated
    #[arg(long, value_name = "DIR")]
    stale: Vec<PathBuf>,
    /// Time the binaries of an older evaluation in the same rounds as these, for `compare`
    #[arg(long, value_name = "OLD_DIR", conflicts_with = "trainings")]
    against: Option<PathBuf>,
    /// Do all so many times, each from new profiles, for a program whose profiles vary by chance
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=100))]
    trainings: u32,
    /// Also compare with BOLT, reordering functions only
    #[arg(long, conflicts_with = "no_valgrind")]
    bolt: bool,
    /// Also try what `optimize --blocks` makes; it needs BOLT
    #[arg(long)]
    blocks: bool,
    /// Print the report's tables before the answer
    #[arg(long)]
    tables: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    program: ProgramArgs,
}

pub(crate) fn run(args: Args) -> Result<()> {
    probe::stop_on_signals();
    let bolt = (args.bolt || args.blocks).then(Bolt::find).transpose()?;
    anyhow::ensure!(
        !args.program.lacks_build(),
        "give the program's build with --build"
    );
    let mut program = args.program.into_program()?;
    if args.quick {
        program.keep_quick_workloads();
    }
    let out = match args.out {
        Some(out) => out,
        None => default_folder(&program.name, args.quick)?,
    };
    let settings = Settings {
        out: out.clone(),
        quick: args.quick,
        only: args
            .only
            .iter()
            .map(|name| name.trim().to_owned())
            .collect(),
        runs: args
            .runs
            .unwrap_or(if args.quick { QUICK_RUNS } else { FULL_RUNS }),
        seed: args.seed,
        fresh: args.fresh,
        json: args.json,
        tables: args.tables,
        stale: args.stale,
        against: args.against,
        trainings: args.trainings,
        calls: args.calls.map(Into::into),
        rate: args.rate.into(),
        valgrind: match args.no_valgrind {
            true => Valgrind::unwanted("--no-valgrind was given"),
            false => Valgrind::if_installed(),
        },
        may_replay: !args.no_replay,
        bolt,
        has_bolt_as_peer: args.bolt,
        blocks: args.blocks,
    };
    eval::evaluate(&mut program, &settings).map_err(|error| blame_full_disk(error, out))
}

fn default_folder(program: &str, quick: bool) -> Result<PathBuf> {
    let root = files::default_output()?;
    Ok(root.join(files::stem_for(program) + if quick { "-quick" } else { "" }))
}
