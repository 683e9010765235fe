//! `layoutlab verify`

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use binary::Binary;
use host::text::printable;
use layout::Verification;
use terminal::output;

use crate::options::share;

const EXAMPLES_PER_REASON: usize = 3;
/// A C++ name can fill a screen.
const LONGEST_NAME: usize = 100;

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
        if !passed {
            output::message(format!(
                "layoutlab: {}",
                verdict(&verification, passed, args.min_applied)
            ));
        }
    } else {
        print_misses(&verification)?;
        output::data(verdict(&verification, passed, args.min_applied) + "\n")?;
    }
    Ok(ExitCode::from(u8::from(!passed)))
}

fn verdict(verification: &Verification, passed: bool, least: f64) -> String {
    let Verification {
        listed, applied, ..
    } = verification;
    let percent = (verification.share() * 1000.0).floor() / 10.0;
    let harmless = verification.harmless();
    let mut count = format!(
        "{applied} of {} functions applied ({percent:.1}%)",
        listed - harmless
    );
    if harmless > 0 {
        count += &format!(", not counting {harmless} whose miss is harmless");
    }
    match passed {
        true => format!("Passed: {count}"),
        false => format!("Failed: {count}, which is less than --min-applied {least}"),
    }
}

fn print_misses(verification: &Verification) -> Result<()> {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    for miss in &verification.misses {
        by_reason
            .entry((miss.reason, miss.remedy))
            .or_default()
            .push(&miss.name);
    }
    for ((reason, remedy), names) in by_reason {
        let mut text = format!("{reason} ({}): {remedy}\n", names.len());
        text.extend(
            names
                .iter()
                .take(EXAMPLES_PER_REASON)
                .map(|name| format!("  {}\n", readable(name))),
        );
        if let Some(more @ 1..) = names.len().checked_sub(EXAMPLES_PER_REASON) {
            text += &format!("  and {more} more; --json lists them all\n");
        }
        output::data(text)?;
    }
    Ok(())
}

fn readable(symbol: &str) -> String {
    let name = printable(profile::demangle(symbol).as_deref().unwrap_or(symbol));
    match name.char_indices().nth(LONGEST_NAME) {
        Some((end, _)) => format!("{}...", &name[..end]),
        None => name,
    }
}
