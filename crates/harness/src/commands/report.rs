//! `layoutlab report`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use report::{History, Report};
use terminal::output;

use crate::pages::write_pages;

/// Print results, and write them as report.md and report.html
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  layoutlab report layoutlab-out/clang-bootstrap
  layoutlab report --out merged laptop-results server-results
  layoutlab report runs.csv

Results of one program at several commits are charted over time:
  layoutlab report --out history results/*")]
pub(crate) struct Args {
    /// Where the pages go [default: DIR if there is one, nowhere for a file, else the current folder]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Chart each metric over the folders in the order given, whatever their commits
    #[arg(long)]
    history: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Output folders of `eval` or `table`, folders of such folders, or files of `measure --csv`
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let mut found = Vec::new();
    for path in &args.folders {
        found.extend(report::find_results(path)?);
    }
    let out = args.out.as_deref().or(match &args.folders[..] {
        [only] if only.is_file() => None,
        [only] => Some(only),
        _ => Some(Path::new(".")),
    });
    let page = match &found[..] {
        _ if args.history => Some(History::of_paths(&args.folders)?.page()?),
        [only] => tables::page_of(only)?,
        _ => (History::of_commits(&found)?.map(|history| history.page())).transpose()?,
    };
    if let Some(page) = page {
        out.map_or(Ok(()), |out| tables::write_page(&page, out))?;
        return output::page(&page, args.json);
    }
    for table in found.extract_if(.., |folder| tables::name_in(folder).is_some()) {
        let table = table.display();
        output::note(format!("{table} is a table, which has a page of its own"));
    }
    ensure!(!found.is_empty(), "name one table at a time");
    let report = Report::load(&found)?;
    out.map_or(Ok(()), |out| write_pages(&report, out))?;
    output::report(&report, args.json)
}
