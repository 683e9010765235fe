//! Saves an evaluation's report.

use std::path::Path;

use anyhow::Result;
use host::files;
use report::Report;
use terminal::output;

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
