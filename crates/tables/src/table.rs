//! What a table is, and how it is made.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use host::files;
use report::{Page, Results};
use terminal::output;

use crate::lab::{Lab, Settings};
use crate::stored::Stored;

pub struct Table {
    pub name: &'static str,
    /// The experiment in a line, for the help and the index.
    pub summary: &'static str,
    pub(crate) measure: fn(&Lab) -> Result<()>,
    pub(crate) page: fn(&Results) -> Result<Page>,
}

impl Table {
    /// Measures into `folder`, whose earlier table stands until the new one is whole.
    pub fn make(&self, folder: &Path, settings: &Settings) -> Result<Page> {
        let lab = Lab::open(self.name, folder, settings)?;
        let stored = settings.update.then(|| Stored::read(folder)).transpose()?;
        (self.measure)(&lab)?;
        stored.into_iter().for_each(|it| it.keep_others(&lab.sheet));
        lab.sheet.save_whole(folder)?;
        let page = (self.page)(&Results::load(folder)?)?;
        write_page(&page, folder)?;
        Ok(page)
    }
}

pub fn write_page(page: &Page, folder: &Path) -> Result<()> {
    files::create_folder(folder)?;
    let pages = page.files()?;
    for (name, text) in &pages {
        files::write_whole(&folder.join(name), text)?;
    }
    let charts = pages.iter().filter(|(name, _)| name.ends_with(".svg"));
    let outdated = (charts.count() + 1..).map(|number| folder.join(format!("chart-{number}.svg")));
    for chart in outdated.take_while(|chart| chart.exists()) {
        fs::remove_file(&chart).with_context(|| format!("cannot remove {}", chart.display()))?;
    }
    output::message(format!(
        "Wrote report.md and report.html in {}",
        folder.display()
    ));
    Ok(())
}
