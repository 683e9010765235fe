//! `layoutlab report`

use std::path::{Path, PathBuf};

use anyhow::Result;
use report::Report;

use crate::{files, output, tables};

/// Print the results of evaluations, and write them as report.md and report.html
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  layoutlab report layoutlab-out/clang-bootstrap
  layoutlab report --out merged laptop-results server-results")]
pub(crate) struct Args {
    /// Where the two pages go [default: DIR if there is one, else the current folder]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Folders that hold results.csv and run.json
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    if let [only] = &args.folders[..]
        && let Some(page) = tables::page_of(only)?
    {
        tables::write_page(&page, args.out.as_ref().unwrap_or(only))?;
        return output::page(&page, args.json);
    }
    let report = Report::load(&args.folders)?;
    let out = match (args.out, &args.folders[..]) {
        (Some(out), _) => out,
        (None, [only]) => only.clone(),
        (None, _) => ".".into(),
    };
    write_pages(&report, &out)?;
    output::report(&report, args.json)
}

pub(crate) fn write_pages(report: &Report, folder: &Path) -> Result<()> {
    files::create_folder(folder)?;
    let (markdown, html) = (folder.join("report.md"), folder.join("report.html"));
    files::write_whole(&markdown, report.markdown())?;
    files::write_whole(&html, report.html()?)?;
    output::message(format!(
        "Wrote {} and {}",
        markdown.display(),
        html.display()
    ));
    Ok(())
}
