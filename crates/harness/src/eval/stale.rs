//! The profiles of `--stale`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use host::Watcher;
use pipeline::{Baseline, Training};
use programs::Program;
use report::Role;

use crate::outputs::image_profiles::ImageProfiles;
use crate::outputs::profiles::folder_of;

/// Each named folder's training runs, on the functions of this build.
pub(super) fn read(
    folders: &[(String, PathBuf)],
    program: &Program,
    baseline: &Baseline,
    watcher: &dyn Watcher,
) -> Result<Vec<(String, Training)>> {
    let read = |(name, out): &(String, PathBuf)| {
        let profiles = ImageProfiles::read(&folder_of(out, Role::Train))
            .context("--stale takes the output folder of an evaluation")?;
        let matched = profiles.resolve(program, baseline);
        let shares = || matched.found.iter().flatten().map(|it| it.share);
        let least = shares().fold(1.0, f64::min);
        let at_least = if shares().count() > 1 {
            "in each image, at least "
        } else {
            ""
        };
        ensure!(
            shares().any(|share| share > 0.0),
            "the profiles in {} name no function of this program",
            out.display()
        );
        watcher.note(&format!(
            "{name} orders from older profiles; {at_least}{:.1}% of their code was found in this build, \
             weighted by how much each function matters.",
            least * 100.0
        ));
        Ok((name.clone(), Training::new(baseline, matched.into_runs())))
    };
    folders.iter().map(read).collect()
}
