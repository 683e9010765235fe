//! `layoutlab measure`

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use binary::Binary;
use clap::value_parser;
use report::{Report, Role, Row, RowWriter};

use crate::behaviour::{Behaviour, Subject};
use crate::measuring::{self, Cold, Metric, Place, Sample};
use crate::program::{DEFAULT_TIMEOUT_SECONDS, Workload};
use crate::progress::Progress;
use crate::{files, output, valgrind};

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
    /// Do not simulate the i-TLB where the machine has no counter for it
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

struct Contender {
    label: String,
    path: PathBuf,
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
    let mut sheet = Sheet::open(
        args.csv.as_deref(),
        files::file_name(&args.binaries[0]),
        &workload.name,
    )?;
    compare_outputs(&workload, &contenders)?;

    let cold = if args.cold {
        Cold::Wanted
    } else {
        Cold::Unwanted
    };
    let mut turns = measuring::schedule(args.runs, contenders.len(), args.seed);
    // Among binaries of one file name, `report` takes the first in the file for the baseline.
    turns[..contenders.len()].sort_by_key(|&(_, index)| index != 0);
    let progress = Progress::start("Measuring", turns.len());
    for (round, index) in turns {
        let Contender { label, path } = &contenders[index];
        for sample in progress.step(label, || measuring::trial(&workload, path, round, &cold))? {
            sheet.add(label, round, sample)?;
        }
    }
    drop(progress);
    if !args.no_valgrind && !measuring::has_itlb_counter() {
        simulate(&workload, &contenders, &mut sheet)?;
    }

    let mut metrics_by_reason = BTreeMap::<_, Vec<_>>::new();
    for (metric, why) in sheet.missing {
        metrics_by_reason.entry(why).or_default().push(metric);
    }
    for (why, metrics) in metrics_by_reason {
        output::note(format!("not measured: {}: {why}", metrics.join(", ")));
    }
    output::report(
        &Report::from_rows(sheet.rows, &contenders[0].label)?,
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
            label: format!("{}{number}", given.display()),
            path,
        })
    };
    binaries.iter().enumerate().map(contender).collect()
}

/// Also warms each binary, and finds a failing workload before any row is written.
fn compare_outputs(workload: &Workload, contenders: &[Contender]) -> Result<()> {
    fn subject(contender: &Contender) -> Subject<'_> {
        Subject {
            binary: &contender.path,
            own_path: &contender.path,
        }
    }
    let baseline = subject(&contenders[0]);
    let expected = Behaviour::observe(workload, baseline)?;
    for contender in &contenders[1..] {
        let seen = Behaviour::observe(workload, subject(contender))?;
        for comparison in expected.compare(&seen, workload, baseline, subject(contender))? {
            if comparison.fails() {
                let (label, first) = (&contender.label, &contenders[0].label);
                output::message(format!(
                    "warning: the {} of {label} differs from that of {first}",
                    comparison.output
                ));
            }
        }
    }
    Ok(())
}

fn simulate(workload: &Workload, contenders: &[Contender], sheet: &mut Sheet) -> Result<()> {
    let progress = Progress::start(
        "Simulating the i-TLB (--no-valgrind skips this)",
        contenders.len(),
    );
    for Contender { label, path } in contenders {
        match progress.step(label, || {
            valgrind::simulate(valgrind::Cache::Itlb, workload, path)
        }) {
            Ok(misses) => {
                sheet.add(label, 0, Sample::new(Metric::ITLB_SIMULATED, misses as f64))?
            }
            Err(error) if probe::interrupted() => return Err(error),
            Err(error) => {
                output::note(format!(
                    "no simulated i-TLB misses: {}",
                    output::describe(&error)
                ));
                break;
            }
        }
    }
    Ok(())
}

/// The rows of this invocation, and the file that takes each as it arrives.
struct Sheet {
    program: String,
    workload: String,
    /// Rounds are numbered on from those already in the file, so that they pair correctly.
    first_round: u32,
    writer: Option<RowWriter>,
    rows: Vec<Row>,
    missing: BTreeMap<String, String>,
}

impl Sheet {
    fn open(csv: Option<&Path>, program: String, workload: &str) -> Result<Self> {
        let filled = csv.filter(|csv| {
            csv.metadata()
                .is_ok_and(|file| file.is_file() && file.len() > 0)
        });
        let earlier = filled
            .map(report::read_rows)
            .transpose()?
            .unwrap_or_default();
        Ok(Self {
            program,
            workload: workload.to_owned(),
            first_round: earlier
                .iter()
                .map(|row| row.run.saturating_add(1))
                .max()
                .unwrap_or(0),
            writer: csv.map(RowWriter::append_to).transpose()?,
            rows: Vec::new(),
            missing: BTreeMap::new(),
        })
    }

    fn add(&mut self, strategy: &str, round: u32, sample: Sample) -> Result<()> {
        let run = self.first_round.saturating_add(round);
        let at = Place {
            program: &self.program,
            workload: &self.workload,
            role: Role::Test,
            strategy,
            run,
        };
        let row = sample.into_row(at, &mut self.missing);
        if let Some(writer) = &mut self.writer {
            writer.write(&row)?;
        }
        self.rows.push(row);
        Ok(())
    }
}
