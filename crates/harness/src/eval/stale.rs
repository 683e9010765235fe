//! The profiles of `--stale`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use host::Watcher;
use pipeline::{Baseline, Training};
use report::Role;

use crate::outputs::profiles::{Profiles, folder_of};

/// Each named folder's training runs, on the functions of this build.
pub(super) fn read(
    folders: &[(String, PathBuf)],
    baseline: &Baseline,
    watcher: &dyn Watcher,
) -> Result<Vec<(String, Training)>> {
    let read = |(name, out): &(String, PathBuf)| {
        let profiles = Profiles::read(&folder_of(out, Role::Train))
            .context("--stale takes the output folder of an evaluation")?;
        let found = profiles.resolve(&baseline.main().binary);
        ensure!(
            found.share > 0.0,
            "the profiles in {} name no function of this program",
            out.display()
        );
        watcher.note(&format!(
            "{name} orders from older profiles; {:.1}% of their code was found in this build, \
             weighted by how much each function matters.",
            found.share * 100.0
        ));
        Ok((name.clone(), Training::new(baseline, vec![found.runs])))
    };
    folders.iter().map(read).collect()
}
