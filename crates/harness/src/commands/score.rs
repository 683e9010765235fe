//! `layoutlab score`

use std::path::PathBuf;

use anyhow::Result;
use binary::Binary;
use layout::{FAULT_AROUND_BYTES, PAGE_BYTES};
use profile::Run;
use serde::Serialize;
use terminal::output;

/// Compute how well a binary's layout suits some profiles, without running it
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  layoutlab score --binary app start.profile unseen.profile

The area adds up, after each function of a trace, the 64 KiB pages touched so far. It is shown
over its lower bound, so 1 is the best. Near calls land within 4 KiB of the call.")]
pub(crate) struct Args {
    /// The binary to score
    #[arg(long, value_name = "BIN")]
    binary: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Profiles of this program, in any layout
    #[arg(value_name = "PROFILE", required = true)]
    profiles: Vec<PathBuf>,
}

/// A figure is absent when the run has no trace, or no calls, to compute it from.
#[derive(Serialize)]
struct Score {
    profile: String,
    functions: Option<usize>,
    bytes: Option<u64>,
    pages_4k: Option<usize>,
    pages_64k: Option<usize>,
    startup_area: Option<f64>,
    calls_within_4k: Option<f64>,
}

impl Score {
    fn of(binary: &Binary, profile: String, run: &Run) -> Self {
        let trace = Some(&run.trace).filter(|trace| !trace.is_empty());
        let windows = trace.map(|trace| layout::footprint(binary, trace, FAULT_AROUND_BYTES));
        Self {
            profile,
            functions: trace.map(Vec::len),
            bytes: trace.map(|trace| trace.iter().map(|&id| binary.function(id).size).sum()),
            pages_4k: trace.map(|trace| layout::footprint(binary, trace, PAGE_BYTES).pages.len()),
            pages_64k: windows.as_ref().map(|footprint| footprint.pages.len()),
            startup_area: windows.map(|footprint| footprint.area_ratio()),
            calls_within_4k: run
                .counts
                .as_ref()
                .and_then(|counts| layout::call_locality(binary, &counts.calls, PAGE_BYTES)),
        }
    }

    fn cells(self) -> [String; 7] {
        fn cell(value: Option<impl ToString>) -> String {
            value.map_or("-".into(), |value| value.to_string())
        }
        [
            self.profile,
            cell(self.functions),
            cell(self.bytes),
            cell(self.pages_4k),
            cell(self.pages_64k),
            cell(self.startup_area.map(|area| format!("{area:.3}"))),
            cell(
                self.calls_within_4k
                    .map(|share| format!("{:.1}%", share * 100.0)),
            ),
        ]
    }
}

pub(crate) fn run(args: Args) -> Result<()> {
    let binary = Binary::open(&args.binary)?;
    let mut scores = Vec::new();
    for path in &args.profiles {
        let runs = super::runs_on(&binary, path)?;
        for (index, run) in runs.iter().enumerate() {
            let number = if runs.len() > 1 {
                format!(" #{}", index + 1)
            } else {
                String::new()
            };
            scores.push(Score::of(
                &binary,
                format!("{}{number}", path.display()),
                run,
            ));
        }
    }
    if args.json {
        return output::json(&scores);
    }
    let heading = [
        "profile",
        "functions",
        "bytes",
        "4 KiB pages",
        "64 KiB pages",
        "area (computed)",
        "near calls",
    ];
    output::table(heading, scores.into_iter().map(Score::cells))
}
