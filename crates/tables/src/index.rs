//! Lists every table and evaluation of a folder in its `README.md`.

use std::fs;
use std::path::Path;

use anyhow::Result;
use host::files;
use measure::INFO;
use report::{Index, Report, RunInfo};
use terminal::output;
use walkdir::WalkDir;

const INDEX: &str = "README.md";

pub fn write(root: &Path) -> Result<()> {
    let path = root.join(INDEX);
    if path.exists() && !has_index(root) {
        let path = path.display();
        output::note(format!("{path} is not layoutlab's, so no index is written"));
        return Ok(());
    }
    // A subfolder with an index of its own, such as the baselines', is listed too.
    let walk = WalkDir::new(root).max_depth(2).sort_by_file_name();
    let is_listed = |folder: &Path| {
        let above = folder.parent().unwrap_or(root);
        folder != root && folder.join(INFO).exists() && (above == root || has_index(above))
    };
    let mut index = Index::default();
    for entry in walk.into_iter().flatten() {
        let folder = entry.path();
        if !is_listed(folder) {
            continue;
        }
        let name = folder.strip_prefix(root)?.to_string_lossy();
        if let Err(error) = add(&mut index, &name, folder) {
            let (folder, cause) = (folder.display(), host::text::describe(&error));
            output::note(format!("the index leaves out {folder}: {cause}"));
        }
    }
    files::write_whole(&path, index.markdown())
}

fn has_index(folder: &Path) -> bool {
    fs::read_to_string(folder.join(INDEX)).is_ok_and(|text| Index::is_one(&text))
}

fn add(index: &mut Index, name: &str, folder: &Path) -> Result<()> {
    let run = RunInfo::read(&folder.join(INFO))?;
    if let Some(page) = super::page_of(folder)? {
        let summary = super::find(&run.table)?.summary;
        match super::BASELINES.iter().any(|table| table.name == run.table) {
            true => index.add_baseline(name, &run, summary, page.conclusion()),
            false => index.add(name, &run, summary, page.conclusion()),
        }
        return Ok(());
    }
    let best = Report::load(&[folder.to_owned()])?.best_for_startup(&run.program);
    let finding = best.map_or("no detectable difference".into(), |pick| pick.summary);
    let subject = match run.calls.as_str() {
        "sampled" => format!("{}, with sampled call counts", run.program),
        "none" => format!("{}, from traces alone", run.program),
        _ => run.program.clone(),
    };
    index.add(name, &run, &subject, &finding);
    Ok(())
}
