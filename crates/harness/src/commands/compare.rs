//! `layoutlab compare`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use report::{Comparison, Thresholds, Verdict};
use terminal::output;

/// Check new results against old ones, and print a Markdown summary for a pull request
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  layoutlab compare main-results branch-results
  layoutlab compare --threshold 0.5 --json old new

Exit status 1 means that a metric regressed or vanished. Times are judged best if NEW_DIR
was made with `eval --against OLD_DIR`.")]
pub(crate) struct Args {
    /// How much worse a computed or simulated value may get
    #[arg(long, value_name = "PERCENT", value_parser = percent, default_value_t = Thresholds::default().deterministic * 100.0)]
    threshold: f64,
    /// The same for faults, memory, and a time over that of `input` or of the old binary
    #[arg(long, value_name = "PERCENT", value_parser = percent, default_value_t = Thresholds::default().noisy * 100.0)]
    noisy_threshold: f64,
    /// The same for other timings, beyond the drift of the machine that `eval` measured
    #[arg(long, value_name = "PERCENT", value_parser = percent, default_value_t = Thresholds::default().drifting * 100.0)]
    drift_threshold: f64,
    /// Exit with status 1 also if the times are too noisy to judge
    #[arg(long)]
    strict: bool,
    /// Print JSON, with every measurement
    #[arg(long)]
    json: bool,
    /// The output folder of `eval` or `table`, or a folder of such folders
    #[arg(value_name = "OLD_DIR")]
    old: PathBuf,
    /// The same for the new results
    #[arg(value_name = "NEW_DIR")]
    new: PathBuf,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    (number.filter(|number| (0.0..f64::INFINITY).contains(number)))
        .ok_or("give a percentage of 0 or more, such as 2.5")
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let mut thresholds = Thresholds::default();
    thresholds.deterministic = args.threshold / 100.0;
    thresholds.noisy = args.noisy_threshold / 100.0;
    thresholds.drifting = args.drift_threshold / 100.0;
    let comparison = Comparison::new(&args.old, &args.new, thresholds)?;
    output::data(match args.json {
        true => comparison.json(),
        false => comparison.markdown(),
    })?;
    let is_unproven = args.strict && comparison.verdict() == Verdict::TooNoisy;
    Ok(ExitCode::from(u8::from(
        !comparison.passed() || is_unproven,
    )))
}
