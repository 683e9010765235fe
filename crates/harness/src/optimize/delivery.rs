//! Hands over the files, after every check. The programs are put in place last, and together.

use std::fs;
use std::iter::zip;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use host::{Replacement, files};
use measure::{INFO, ROWS, Sheet};
use pipeline::relink::{DebugFile, Finished};
use pipeline::{Layout, without_version};
use report::Role;

use super::measurement::{Measured, Verdict};
use super::plan::Plan;
use super::settings::Settings;
use crate::outputs::OutputFolder;
use crate::outputs::image_profiles::ImageProfiles;

pub(super) struct Goods<'a> {
    /// Where the build left its files.
    pub originals: Vec<PathBuf>,
    /// A copy of those.
    pub built: &'a Layout,
    pub finished: &'a Finished,
    pub profiles: &'a ImageProfiles,
    pub plan: &'a Plan,
}

#[derive(Default, serde::Serialize)]
pub(super) struct Delivered {
    /// In the output folder, the program first.
    pub written: Vec<String>,
    /// Of the build's files.
    pub replaced: Vec<String>,
    /// Whether one that should have been replaced is no longer where the build wrote it.
    #[serde(skip)]
    pub lacks_debug_file: bool,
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
    let (mut replacement, mut delivered) = (Replacement::default(), Delivered::default());
    let mut hand_over = |source: &Path, name: &Path, original: &Path, replaces: bool| {
        let (mode, mut target) = (source.metadata()?.permissions(), settings.out.join(name));
        if delivered.written.contains(&target.display().to_string()) {
            target.add_extension("debug");
        }
        ensure!(
            !same_path(&target, original),
            "the build made {}, which would be replaced; give another --out",
            target.display()
        );
        files::create_folder(&target.with_file_name(""))?;
        replacement.stage(source, std::slice::from_ref(&target), mode.clone())?;
        delivered.written.push(target.display().to_string());
        match original.canonicalize() {
            _ if !replaces => {}
            Ok(original) => {
                replacement.stage(source, &pipeline::names_of_built_file(&original), mode)?;
                delivered.replaced.push(from_here(&original));
            }
            Err(_) => delivered.lacks_debug_file = true,
        }
        Ok(())
    };
    let chosen = if is_loss {
        goods.built
    } else {
        &finished.layout
    };
    for (index, (original, plan)) in zip(&goods.originals, goods.plan.images()).enumerate() {
        let replaces = in_place && plan.order.is_some();
        if replaces {
            require_unchanged(original, &goods.built.files()[index])?;
        }
        hand_over(
            &chosen.files()[index],
            plan.image.as_ref(),
            original,
            replaces,
        )?;
    }
    for DebugFile { original, ours } in &finished.debug_files {
        let name = Path::new(original.file_name().unwrap_or_default());
        match is_loss {
            false => hand_over(ours, name, original, in_place)?,
            true if original.is_file() => hand_over(original, name, original, false)?,
            true => {}
        }
    }
    write_records(goods, measured, out, sheet)?;
    ensure!(!probe::interrupted(), "interrupted");
    replacement.commit()?;
    let mut images = zip(&goods.originals, goods.plan.images());
    images
        .try_for_each(|(original, plan)| link_sonames(original, &settings.out.join(&plan.image)))?;
    Ok(delivered)
}

/// The loader asks for `libfoo.so.1`, which the build has as a symbolic link to `libfoo.so.1.2`.
fn link_sonames(original: &Path, target: &Path) -> Result<()> {
    let name = files::file_name(original);
    for entry in fs::read_dir(original.with_file_name(""))?.flatten() {
        let (own, link) = (entry.file_name(), target.with_file_name(entry.file_name()));
        let is_soname = name.contains(".so.")
            && without_version(&own.to_string_lossy()) == without_version(&name);
        if is_soname
            && entry.path().is_symlink()
            && same_path(&entry.path(), original)
            && !same_path(&link, target)
        {
            let removed = if link.is_symlink() {
                fs::remove_file(&link)
            } else {
                Ok(())
            };
            (removed.and_then(|()| symlink(&name, &link)))
                .with_context(|| format!("cannot create {}", link.display()))?;
        }
    }
    Ok(())
}

fn same_path(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

/// Another build may have run meanwhile.
fn require_unchanged(original: &Path, copy: &Path) -> Result<()> {
    ensure!(
        files::digest_file(original)? == files::digest_file(copy)?,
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
    let plan_file = out.root.join("plan.json");
    // Whoever installs this folder must not get a library of an older build.
    for name in goods.plan.outdated_files(&plan_file) {
        let path = out.root.join(&name);
        if !goods.originals.iter().any(|it| same_path(it, &path)) {
            out.set_aside_listed(&out.root, &name)?;
        }
    }
    for (index, image) in goods.plan.images().enumerate() {
        if let Some(name) = &image.order {
            out.write(&out.root.join(name), &goods.finished.order(index)?)?;
        }
    }
    out.write(&plan_file, &serde_json::to_vec_pretty(goods.plan)?)?;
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
