//! `layoutlab eval`

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use clap::value_parser;
use host::files;
use pipeline::relink::Bolt;
use pipeline::valgrind::Valgrind;
use programs::{Build, DEFAULT_TIMEOUT_SECONDS, Program, Workload, datasets};

use crate::eval::{self, Settings};
use crate::options::{Calls, Rate};

const FULL_RUNS: u32 = 15;
const QUICK_RUNS: u32 = 7;

/// Less than this, after a tool has failed, most likely means that it filled the disk.
const NEARLY_FULL_BYTES: u64 = 16 << 20;

/// Build a program, try every order on it, and report which is best
#[derive(clap::Args)]
#[command(after_help = format!("\
Examples:
  layoutlab eval clang-bootstrap --quick
  layoutlab eval layoutlab.toml --only joint,lld-bp-startup --out results
  layoutlab eval --build 'cargo build --release' --binary target/release/rg \\
      --run '--version' --run 'foo src' --test '-i bar .'

Built-in data sets: {}", datasets::names().join(", ")))]
pub(crate) struct Args {
    /// A built-in data set, or the path of a manifest
    #[arg(
        value_name = "NAME|MANIFEST",
        required_unless_present = "build",
        conflicts_with = "own"
    )]
    program: Option<PathBuf>,
    /// Take fewer workloads and runs, and try only first-touch, joint, lld-cdsort and lld-bp-startup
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
    /// Also compare with BOLT, reordering functions only
    #[arg(long, conflicts_with = "no_valgrind")]
    bolt: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    own: OwnProgram,
}

#[derive(clap::Args)]
#[group(id = "own")]
#[command(next_help_heading = "Your own program")]
struct OwnProgram {
    /// The shell command that builds it
    #[arg(long, value_name = "CMD", requires_all = ["binary", "run"])]
    build: Option<String>,
    /// The linked program that the build makes
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    /// Arguments of a run to train on, quoted as one word; no shell expands them; may be repeated
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    run: Vec<String>,
    /// Arguments of a run to score on; may be repeated
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    test: Vec<String>,
    /// Put no breakpoint in functions whose symbol matches; may be repeated
    #[arg(long, value_name = "GLOB")]
    skip: Vec<String>,
    /// The longest that one run may take [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u32).range(1..))]
    timeout: Option<u32>,
    /// The exit status with which every run ends [default: 0]
    #[arg(long, value_name = "N")]
    status: Option<u8>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    probe::stop_on_signals();
    let bolt = args.bolt.then(Bolt::find).transpose()?;
    let mut program = match &args.program {
        Some(name) => programs::find(name)?,
        None => args.own.into_program()?,
    };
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
        stale: args.stale,
        calls: args.calls.map(Into::into),
        rate: args.rate.into(),
        valgrind: match args.no_valgrind {
            true => Valgrind::unwanted("--no-valgrind was given"),
            false => Valgrind::if_installed(),
        },
        may_replay: !args.no_replay,
        bolt,
    };
    eval::evaluate(&program, &settings).map_err(|error| blame_full_disk(error, out))
}

fn default_folder(program: &str, quick: bool) -> Result<PathBuf> {
    let root = files::default_output()?;
    Ok(root.join(files::stem_for(program) + if quick { "-quick" } else { "" }))
}

/// A linker or compiler on a full disk often cannot even say so.
fn blame_full_disk(error: anyhow::Error, out: PathBuf) -> anyhow::Error {
    let is_full = |folder: &PathBuf| {
        nix::sys::statvfs::statvfs(folder).is_ok_and(|disk| {
            disk.blocks() > 0 && disk.blocks_available() * disk.fragment_size() < NEARLY_FULL_BYTES
        })
    };
    let folders = [
        (files::cache_folder().ok(), "LAYOUTLAB_CACHE"),
        (Some(out), "--out"),
        (Some(std::env::temp_dir()), "TMPDIR"),
    ];
    match folders.into_iter().find_map(|(folder, setting)| Some((folder.filter(is_full)?, setting))) {
        Some((folder, setting)) => error.context(format!(
            "the disk that holds {} is full or nearly so; free some space, or choose another with {setting}",
            folder.display()
        )),
        None => error,
    }
}

impl OwnProgram {
    fn into_program(self) -> Result<Program> {
        let (build, binary) = self
            .build
            .zip(self.binary)
            .ok_or_else(|| anyhow!("give --build and --binary"))?;
        let folder = std::env::current_dir().context("cannot find the current folder")?;
        let timeout = Duration::from_secs(self.timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS).into());
        let workloads = |lines: &[String], option: &str| -> Result<Vec<Workload>> {
            let workload = |(index, line): (usize, &String)| {
                let words = programs::split_arguments(line)
                    .with_context(|| format!("cannot split --{option} `{line}`"))?;
                let args = words.into_iter().map(OsString::from).collect();
                let name = format!("{option}{} {line}", index + 1)
                    .trim_end()
                    .to_owned();
                Ok(Workload {
                    status: self.status.unwrap_or(0).into(),
                    ..Workload::new(name, &folder, args, timeout)
                })
            };
            lines.iter().enumerate().map(workload).collect()
        };
        let (train, test) = (workloads(&self.run, "run")?, workloads(&self.test, "test")?);
        if let Some(seen) = test
            .iter()
            .find(|test| train.iter().any(|train| train.args == test.args))
        {
            terminal::output::note(format!(
                "`{}` is also a training run, so its scores will flatter the orders",
                seen.name
            ));
        }
        Ok(Program {
            name: files::file_name(&binary),
            description: None,
            folder,
            build: Build::new(build, binary),
            skip: self.skip,
            parallel: false,
            train,
            test,
            checks: Vec::new(),
        })
    }
}
