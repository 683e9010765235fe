//! `layoutlab order`

use std::path::PathBuf;

use anyhow::Result;
use binary::Binary;
use layout::{Format, Strategy};

use crate::cli::one_of;
use crate::{files, output};

/// Write an order file for a linker, from profiles of this build or an older one
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  layoutlab order --binary app -o app.order start.profile search.profile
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
    /// The tool that will read the order
    #[arg(long, value_parser = one_of(Format::ALL, Format::name), ignore_case = true, default_value = "lld")]
    format: Format,
    /// Seeds `random` and the `bp` strategies
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The order file to write
    #[arg(short, long, value_name = "ORDER")]
    output: PathBuf,
    /// Profiles from `record` or `import`
    #[arg(value_name = "PROFILE")]
    profiles: Vec<PathBuf>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    files::check_output(&args.output, args.profiles.iter().chain([&args.binary]))?;
    let binary = Binary::open(&args.binary)?;
    let runs = args
        .profiles
        .iter()
        .map(|path| super::runs_on(&binary, path))
        .collect::<Result<Vec<_>>>()?;
    let mut options = layout::Options::default();
    options.seed = args.seed;
    let order = layout::order(&binary, &runs.concat(), args.strategy, &options)?;
    let written = layout::write_order(&binary, &order, args.format);
    super::note_names(
        &written.left_out,
        &format!("left out because {} cannot name them", args.format.name()),
    );
    files::write_whole(&args.output, written.text)?;
    let flag = args.format.link_flag(&args.output);
    output::message(format!(
        "Ordered {} functions by {}. Use: {flag}",
        order.len(),
        args.strategy.name()
    ));
    Ok(())
}
