//! Hands over the files, after every check. The programs are put in place last, and together.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use host::{Replacement, files};
use measure::{INFO, ROWS, Sheet};
use pipeline::Layout;
use pipeline::relink::Finished;
use report::Role;

use super::measurement::{Measured, Verdict};
use super::plan::Plan;
use super::settings::Settings;
use crate::outputs::OutputFolder;
use crate::outputs::profiles::Profiles;

pub(super) struct Goods<'a> {
    /// Where the build left its file.
    pub original: PathBuf,
    /// A copy of that.
    pub built: &'a Layout,
    pub finished: &'a Finished,
    pub profiles: &'a Profiles,
    pub plan: &'a Plan,
}

#[derive(Default, serde::Serialize)]
pub(super) struct Delivered {
    /// In the output folder, the program first.
    pub written: Vec<String>,
    /// Of the build's files.
    pub replaced: Vec<String>,
}

pub(super) fn deliver(
    goods: &Goods,
    measured: &Measured,
    out: &OutputFolder,
    settings: &Settings,
    sheet: &Sheet,
) -> Result<Delivered> {
    let (finished, is_loss) = (goods.finished, measured.verdict() == Some(Verdict::Loss));
    let in_place = settings.in_place && !is_loss && !finished.is_incomplete;
    let mut pairs = vec![(goods.original.as_path(), finished.layout.path())];
    pairs.extend(
        finished
            .debug_files
            .iter()
            .map(|it| (it.original.as_path(), it.ours.as_path())),
    );
    if in_place {
        require_unchanged(&goods.original, goods.built)?;
    }

    let (mut replacement, mut delivered) = (Replacement::default(), Delivered::default());
    for (index, (original, ours)) in pairs.into_iter().enumerate() {
        let source = match index {
            _ if !is_loss => ours,
            0 => goods.built.path(),
            _ if original.is_file() => original,
            _ => continue,
        };
        let mode = source.metadata()?.permissions();
        let mut target = settings.out.join(original.file_name().unwrap_or_default());
        if delivered.written.contains(&target.display().to_string()) {
            target.add_extension("debug");
        }
        ensure!(
            !same_path(&target, original),
            "the build made {}, which would be replaced; give another --out",
            target.display()
        );
        replacement.stage(source, std::slice::from_ref(&target), mode.clone())?;
        delivered.written.push(target.display().to_string());
        if let Some(original) = original.canonicalize().ok().filter(|_| in_place) {
            replacement.stage(source, &pipeline::names_of_built_file(&original), mode)?;
            delivered.replaced.push(from_here(&original));
        }
    }
    write_records(goods, measured, out, sheet)?;
    ensure!(!probe::interrupted(), "interrupted");
    replacement.commit()?;
    Ok(delivered)
}

fn same_path(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

/// Another build may have run meanwhile.
fn require_unchanged(original: &Path, built: &Layout) -> Result<()> {
    ensure!(
        files::digest_file(original)? == built.digest,
        "{} has changed since the build, so it is not replaced; run this again",
        original.display()
    );
    Ok(())
}

fn write_records(
    goods: &Goods,
    measured: &Measured,
    out: &OutputFolder,
    sheet: &Sheet,
) -> Result<()> {
    goods.profiles.write(out, Role::Train)?;
    out.write(&out.root.join(&goods.plan.order), &goods.finished.order()?)?;
    out.write(
        &out.root.join("plan.json"),
        &serde_json::to_vec_pretty(goods.plan)?,
    )?;
    for name in [ROWS, INFO, "report.md", "report.html"] {
        out.set_aside(&out.root.join(name))?;
    }
    measured
        .verdict()
        .map_or(Ok(()), |_| sheet.save_whole(&out.root))
}

fn from_here(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here)
        .unwrap_or(path)
        .display()
        .to_string()
}
