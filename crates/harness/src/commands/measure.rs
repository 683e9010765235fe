//! `layoutlab measure`

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use binary::Binary;
use clap::value_parser;
use host::text::describe;
use host::{Watcher, files};
use measure::Sheet;
use measure::simulation::{Cache, cachegrind};
use measure::timing::{Cold, Contender, Rounds};
use pipeline::check::{Behaviour, Subject};
use programs::{DEFAULT_TIMEOUT_SECONDS, Workload};
use report::Report;
use terminal::output;

/// Run binaries in turn, and compare their faults, memory and time with the first one's
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  layoutlab measure --cold --runs 31 --csv runs.csv app app-ordered -- --help")]
pub(crate) struct Args {
    /// Also time each binary after evicting it from the page cache, which makes warm runs fairer too
    #[arg(long)]
    cold: bool,
    /// Measured runs of each binary
    #[arg(long, value_name = "N", default_value_t = 21, value_parser = value_parser!(u32).range(1..=super::MOST_RUNS))]
    runs: u32,
    /// Append every value to this file
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// The longest that one run may take
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT_SECONDS, value_parser = value_parser!(u32).range(1..))]
    timeout: u32,
    /// The exit status with which every run ends
    #[arg(long, value_name = "N", default_value_t = 0)]
    status: u8,
    /// Do not simulate the i-TLB
    #[arg(long)]
    no_valgrind: bool,
    /// Seeds the interleaving
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The binaries; the first is the baseline
    #[arg(value_name = "BIN", required = true)]
    binaries: Vec<PathBuf>,
    /// Arguments for every binary
    #[arg(last = true)]
    args: Vec<OsString>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    probe::stop_on_signals();
    let contenders = contenders(&args.binaries)?;
    let words = args.args.iter().map(|arg| arg.to_string_lossy());
    let name = Some(shell_words::join(words))
        .filter(|name| !name.is_empty())
        .unwrap_or("no arguments".into());
    let timeout = Duration::from_secs(args.timeout.into());
    let workload = Workload {
        status: args.status.into(),
        ..Workload::new(name, Path::new("."), args.args, timeout)
    };
    if let Some(csv) = &args.csv {
        files::check_output(csv, &args.binaries)?;
    }
    let sheet = Sheet::default();
    let first_run = args.csv.as_deref().map_or(Ok(0), first_free_run)?;
    (args.csv.iter()).try_for_each(|csv| sheet.append_to(csv))?;
    compare_outputs(&workload, &contenders)?;

    let cold = if args.cold {
        Cold::Wanted
    } else {
        Cold::Unwanted
    };
    let program = files::file_name(&args.binaries[0]);
    let mut rounds = Rounds::new(&program, &contenders, args.runs, args.seed, cold);
    rounds.first_run = first_run;
    // Among binaries of one file name, `report` takes the first in the file for the baseline.
    rounds.turns[..contenders.len()].sort_by_key(|&(_, index)| index != 0);
    rounds.measure(std::slice::from_ref(&workload), &sheet)?;
    if !args.no_valgrind {
        simulate(&workload, &rounds, &sheet)?;
    }

    let mut metrics_by_reason = BTreeMap::<_, Vec<_>>::new();
    for (metric, why) in std::mem::take(&mut sheet.info().missing) {
        metrics_by_reason.entry(why).or_default().push(metric);
    }
    for (why, metrics) in metrics_by_reason {
        output::note(format!("not measured: {}: {why}", metrics.join(", ")));
    }
    output::report(
        &Report::from_rows(sheet.into_rows(), &contenders[0].name)?,
        args.json,
    )
}

/// A binary may be named twice, to see how much is luck, and may be stripped.
fn contenders(binaries: &[PathBuf]) -> Result<Vec<Contender>> {
    let contender = |(index, given): (usize, &PathBuf)| {
        let found = if given.exists() {
            None
        } else {
            which::which(given).ok()
        };
        let path = std::path::absolute(found.as_ref().unwrap_or(given))
            .context("a binary's name is empty")?;
        match Binary::open(&path) {
            Ok(_) | Err(binary::Error::Stripped { .. } | binary::Error::WrongMachine { .. }) => {}
            Err(error) => return Err(error.into()),
        }
        ensure!(
            which::which(&path).is_ok(),
            "{} is not executable; run `chmod +x` on it",
            given.display()
        );
        let repeats = binaries[..index]
            .iter()
            .filter(|earlier| *earlier == given)
            .count();
        let number = if repeats > 0 {
            format!(" #{}", repeats + 1)
        } else {
            String::new()
        };
        Ok(Contender {
            name: format!("{}{number}", given.display()),
            files: vec![path],
            images: Vec::new(),
        })
    };
    binaries.iter().enumerate().map(contender).collect()
}

/// Also warms each binary, and finds a failing workload before any row is written.
fn compare_outputs(workload: &Workload, contenders: &[Contender]) -> Result<()> {
    fn subject(contender: &Contender) -> Subject<'_> {
        Subject {
            binary: &contender.files[0],
            own_path: &contender.files[0],
        }
    }
    let baseline = subject(&contenders[0]);
    let expected = Behaviour::observe(workload, baseline)?;
    for contender in &contenders[1..] {
        let seen = Behaviour::observe(workload, subject(contender))?;
        for comparison in expected.compare(&seen, workload, baseline, subject(contender))? {
            if let Some(difference) = &comparison.difference {
                let (label, first) = (&contender.name, &contenders[0].name);
                output::message(format!(
                    "warning: the {} of {label} differs from that of {first}: {difference}",
                    comparison.output
                ));
            }
        }
    }
    Ok(())
}

/// The binaries need not hold the same code, so cachegrind runs each.
fn simulate(workload: &Workload, rounds: &Rounds, sheet: &Sheet) -> Result<()> {
    let title = "Simulating the i-TLB (--no-valgrind skips this)";
    let phase = sheet.begin(title, rounds.contenders.len());
    for Contender { name, files, .. } in rounds.contenders {
        let at = sheet
            .at(rounds.program, &workload.name, name)
            .run(rounds.first_run);
        let add = |&level: &Cache| {
            at.add(
                level.metric(),
                cachegrind::misses(level, workload, &files[0])? as f64,
            );
            Ok(())
        };
        match phase.step(name, || Cache::TLB_LEVELS.iter().try_for_each(add)) {
            Ok(()) => {}
            Err(error) if probe::interrupted() => return Err(error),
            Err(error) => {
                output::note(format!("no simulated i-TLB misses: {}", describe(&error)));
                break;
            }
        }
    }
    sheet.check()
}

/// Rounds are numbered on from those already in the file, so that they pair correctly.
fn first_free_run(csv: &Path) -> Result<u32> {
    if !csv
        .metadata()
        .is_ok_and(|file| file.is_file() && file.len() > 0)
    {
        return Ok(0);
    }
    let runs = report::read_rows(csv)?.into_iter().map(|row| row.run);
    Ok(runs.max().map_or(0, |last| last.saturating_add(1)))
}
