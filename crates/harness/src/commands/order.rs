//! `layoutlab order`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use binary::Binary;
use host::files;
use layout::{Format, Strategy};
use pipeline::advice::shell_quoted;
use terminal::output;

use crate::options::one_of;
use crate::outputs::file::{Kind, Overwriting};

/// Write an order file for a linker, from profiles of this build or an older one
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  layoutlab order --binary app -o app.order start.profile search.profile
  layoutlab order --binary app --startup-weight 0.8 --compress-rest -o app.order calls.profile
  layoutlab order --binary app --strategy cdsort --format gold -o app.order calls.profile
  layoutlab order --binary app --strategy bp-compress -o small.order")]
pub(crate) struct Args {
    /// The unstripped binary whose functions to order
    #[arg(long, value_name = "BIN")]
    binary: PathBuf,
    /// How to order them
    #[arg(long, value_parser = one_of(Strategy::ALL, Strategy::name), ignore_case = true)]
    #[arg(default_value = Strategy::default().name())]
    strategy: Strategy,
    /// Moves `joint` from the fewest i-TLB misses, at 0, to the fewest page faults, at 1 [default: 0.5]
    #[arg(long, value_name = "W", value_parser = weight, allow_negative_numbers = true)]
    startup_weight: Option<f64>,
    /// Have `joint` lay out the functions that never ran for compression
    #[arg(long)]
    compress_rest: bool,
    /// Tell `joint` how much the program's disk reads ahead, as `doctor` shows it [default: 512]
    #[arg(long, value_name = "KIB")]
    read_ahead: Option<u32>,
    /// The tool that will read the order
    #[arg(long, value_parser = one_of(Format::ALL, Format::name), ignore_case = true, default_value = "lld")]
    format: Format,
    /// Seeds `random`, `hot`, `joint` and `bp-compress`
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The order file to write
    #[arg(short, long, value_name = "ORDER")]
    output: PathBuf,
    #[command(flatten)]
    overwriting: Overwriting,
    /// Profiles from `record` or `import`
    #[arg(value_name = "PROFILE")]
    profiles: Vec<PathBuf>,
}

fn weight(text: &str) -> Result<f64, &'static str> {
    let weight = text
        .parse()
        .ok()
        .filter(|weight| (0.0..=1.0).contains(weight));
    weight.ok_or("give a number from 0 to 1, such as 0.75")
}

pub(crate) fn run(args: Args) -> Result<()> {
    for (option, is_given) in [
        ("--startup-weight", args.startup_weight.is_some()),
        ("--compress-rest", args.compress_rest),
        ("--read-ahead", args.read_ahead.is_some()),
    ] {
        ensure!(
            !is_given || args.strategy == Strategy::Joint,
            "{option} is only for the strategy joint, not {}; leave out one or the other",
            args.strategy.name()
        );
    }
    args.overwriting.check(
        &args.output,
        Kind::Order,
        args.profiles.iter().chain([&args.binary]),
    )?;
    let binary = Binary::open(&args.binary)?;
    let runs = args
        .profiles
        .iter()
        .map(|path| super::runs_on(&binary, path))
        .collect::<Result<Vec<_>>>()?
        .concat();
    let mut options = layout::Options::default();
    options.seed = args.seed;
    options.startup_weight = args.startup_weight.unwrap_or(options.startup_weight);
    options.compress_rest = args.compress_rest;
    if let Some(kibibytes) = args.read_ahead {
        options.read_ahead_bytes = u64::from(kibibytes) << 10;
    }
    if args.startup_weight.is_some() && profile::merged_calls(&runs).is_empty() {
        output::note(
            "--startup-weight has no effect without call counts; record without --calls none",
        );
    }
    pipeline::advice::other_sections(&binary, &runs)
        .into_iter()
        .for_each(output::note);
    let order = layout::order(&binary, &runs, args.strategy, &options)?;
    let written = layout::write_order(&binary, &order, args.format);
    super::note_names(
        &written.left_out,
        &format!("left out because {} cannot name them", args.format.name()),
    );
    files::write_whole(&args.output, written.text)?;
    let flag = args.format.link_flag(&args.output);
    let most_words = if args.format == Format::Bolt { 2 } else { 1 };
    let words = Vec::from_iter(flag.splitn(most_words, ' ').map(String::from));
    output::message(format!(
        "Ordered {} functions by {}. Use: {}",
        order.len(),
        args.strategy.name(),
        shell_quoted(&words)
    ));
    Ok(())
}
