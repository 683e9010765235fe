//! The profiles in an output folder: this evaluation's, and those of `--stale`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use binary::Binary;
use host::{Watcher, files};
use pipeline::{Baseline, Training};
use profile::Profile;
use report::Role;

use super::output_folder::OutputFolder;
use super::scores::Traced;

const EXTENSION: &str = "profile";

pub(super) fn write(out: &OutputFolder, binary: &Binary, traced: &[Traced]) -> Result<()> {
    for role in [Role::Train, Role::Test] {
        let folder = folder_of(&out.root, role);
        files::create_folder(&folder)?;
        let mut leftovers = list(&folder)?;
        for Traced { workload, run, .. } in traced.iter().filter(|it| it.role == role) {
            let profile = Profile::new(binary, std::slice::from_ref(run));
            let path = (folder.join(files::stem_for(workload))).with_extension(EXTENSION);
            out.write(&path, &profile.to_bytes())?;
            leftovers.retain(|leftover| *leftover != path);
        }
        // A workload that has gone must not go on training `--stale` or `order *.profile`.
        leftovers.iter().try_for_each(|path| out.set_aside(path))?;
    }
    Ok(())
}

/// Each named folder's training runs, on the functions of this build.
pub(super) fn read_stale(
    folders: &[(String, PathBuf)],
    baseline: &Baseline,
    watcher: &dyn Watcher,
) -> Result<Vec<(String, Training)>> {
    let read = |(name, out): &(String, PathBuf)| {
        let paths = list(&folder_of(out, Role::Train))
            .context("--stale takes the output folder of an evaluation")?;
        let (mut runs, mut matched, mut total) = (Vec::new(), 0, 0);
        for path in paths {
            let resolved = Profile::read(&path)?.resolve(&baseline.main().binary);
            matched += resolved.matched_bytes;
            total += resolved.total_bytes;
            runs.extend(resolved.runs);
        }
        ensure!(
            matched > 0,
            "the profiles in {} name no function of this program",
            out.display()
        );
        let percent = matched as f64 * 100.0 / total as f64;
        watcher.note(&format!(
            "{name} orders from older profiles; {percent:.1}% of their code was found in this build."
        ));
        Ok((name.clone(), Training::new(baseline, vec![runs])))
    };
    folders.iter().map(read).collect()
}

fn folder_of(out: &Path, role: Role) -> PathBuf {
    out.join("profiles").join(role.name())
}

fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let paths = entries.flatten().map(|entry| entry.path());
    let mut profiles: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|it| it == EXTENSION))
        .collect();
    profiles.sort();
    Ok(profiles)
}
