//! Lists every table and evaluation of a folder in its `README.md`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use report::{Index, Report, RunInfo};

use super::lab::INFO;
use crate::{files, output};

pub(crate) fn write(root: &Path) -> Result<()> {
    let path = root.join("README.md");
    if path.exists() && !fs::read_to_string(&path).is_ok_and(|text| Index::is_one(&text)) {
        let path = path.display();
        output::note(format!("{path} is not layoutlab's, so no index is written"));
        return Ok(());
    }
    let entries = fs::read_dir(root)?.map(|entry| Ok(entry?.path()));
    let mut folders = entries.collect::<Result<Vec<PathBuf>>>()?;
    folders.retain(|folder| folder.join(INFO).exists());
    folders.sort();
    let mut index = Index::default();
    for folder in &folders {
        if let Err(error) = add(&mut index, folder) {
            let (folder, cause) = (folder.display(), output::describe(&error));
            output::note(format!("the index leaves out {folder}: {cause}"));
        }
    }
    files::write_whole(&path, index.markdown())
}

fn add(index: &mut Index, folder: &Path) -> Result<()> {
    let (name, run) = (files::file_name(folder), RunInfo::read(&folder.join(INFO))?);
    if let Some(page) = super::page_of(folder)? {
        let summary = super::find(&run.table)?.summary;
        index.add(&name, &run, summary, page.conclusion());
        return Ok(());
    }
    let best = Report::load(&[folder.to_owned()])?.best_for_startup(&run.program);
    let finding = best.map_or("no detectable difference".into(), |pick| pick.summary);
    index.add(&name, &run, &run.program, &finding);
    Ok(())
}
