//! `layoutlab verify`

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use binary::Binary;
use layout::Verification;
use terminal::output;

const MISSES_SHOWN: usize = 50;

/// Check how much of an order a linked binary shows, and say why the rest is missing
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  layoutlab verify --binary app --min-applied 0.9 app.order")]
pub(crate) struct Args {
    /// The binary that was linked with the order
    #[arg(long, value_name = "BIN")]
    binary: PathBuf,
    /// Exit with status 1 if a smaller share of the order was applied
    #[arg(long, value_name = "SHARE", default_value_t = 0.95, value_parser = share)]
    min_applied: f64,
    /// Print JSON, with every miss
    #[arg(long)]
    json: bool,
    /// An order file in any of the formats that `order` writes
    order: PathBuf,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("expected a number from 0 to 1, such as 0.95")
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let verification = layout::verify(
        &Binary::open(&args.binary)?,
        &layout::read_order(&args.order)?,
    );
    let passed = verification.share() >= args.min_applied;
    if args.json {
        let mut json = serde_json::to_value(&verification)?;
        json["share"] = verification.share().into();
        json["passed"] = passed.into();
        output::json(&json)?;
    } else {
        print(&verification)?;
    }
    if !passed {
        output::message(format!(
            "layoutlab: less of the order was applied than --min-applied {}",
            args.min_applied
        ));
    }
    Ok(ExitCode::from(u8::from(!passed)))
}

fn print(verification: &Verification) -> Result<()> {
    let Verification {
        listed,
        applied,
        misses,
        ..
    } = verification;
    let percent = (verification.share() * 1000.0).floor() / 10.0;
    output::data(format!(
        "{applied} of {listed} functions applied ({percent:.1}%)\n"
    ))?;
    if misses.is_empty() {
        return Ok(());
    }
    let mut counts = BTreeMap::new();
    for miss in misses {
        *counts.entry(miss.reason).or_insert(0usize) += 1;
    }
    output::data("\n")?;
    let summary = counts.iter().map(|(reason, count)| {
        [
            reason.to_string(),
            count.to_string(),
            reason.remedy().into(),
        ]
    });
    output::table(["reason", "misses", "remedy"], summary)?;
    output::data("\n")?;
    let shown = misses
        .iter()
        .take(MISSES_SHOWN)
        .map(|miss| [miss.reason.to_string(), miss.name.clone()]);
    output::table(["reason", "function"], shown)?;
    if misses.len() > MISSES_SHOWN {
        output::data(format!(
            "and {} more; --json lists them all\n",
            misses.len() - MISSES_SHOWN
        ))?;
    }
    Ok(())
}
