//! One image's profiles in a folder.

use std::fs;
use std::iter::zip;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use binary::Binary;
use host::files;
use profile::{Profile, Run};
use programs::Workload;
use rayon::prelude::*;
use report::Role;

use super::folder::OutputFolder;

const EXTENSION: &str = "profile";

/// Each profile under the name of its file, in the order of those names.
#[derive(Default)]
pub(crate) struct Profiles(Vec<(String, Profile)>);

/// Profiles on the functions of one build.
pub(crate) struct Found {
    pub runs: Vec<Run>,
    /// By how much each function matters, and by the runs' weights.
    pub share: f64,
    /// The share of the block counts that still hold, if there are any.
    pub blocks: Option<f64>,
}

impl Profiles {
    pub(crate) fn of_runs(binary: &Binary, workloads: &[Workload], runs: &[Run]) -> Self {
        let named = |(workload, run): (&Workload, &Run)| {
            let name = format!("{}.{EXTENSION}", files::stem_for(&workload.name));
            (name, Profile::new(binary, std::slice::from_ref(run)))
        };
        let mut profiles: Vec<_> = workloads
            .par_iter()
            .zip(runs)
            .filter(|(_, run)| !run.trace.is_empty())
            .map(named)
            .collect();
        profiles.sort_by(|(a, _), (b, _)| a.cmp(b));
        Self(profiles)
    }

    /// `run` holds the blocks of all workloads together.
    pub(crate) fn add_blocks(&mut self, binary: &Binary, run: Run) {
        // No workload's file has a second dot.
        let name = format!("all.blocks.{EXTENSION}");
        self.0.push((name, Profile::new(binary, &[run])));
        self.0.sort_by(|(a, _), (b, _)| a.cmp(b));
    }

    pub(crate) fn have_blocks(&self) -> bool {
        self.0.iter().any(|(_, profile)| profile.has_blocks())
    }

    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let read = |path: &PathBuf| Ok((files::file_name(path), Profile::read(path)?));
        let profiles: Vec<Result<_>> = list(folder)?.par_iter().map(read).collect();
        profiles.into_iter().collect::<Result<_>>().map(Self)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn resolve(&self, binary: &Binary) -> Found {
        let resolve = |(_, profile): &(String, Profile)| profile.resolve(binary);
        let resolved: Vec<_> = self.0.par_iter().map(resolve).collect();
        let (mut runs, mut functions, mut blocks) = (Vec::new(), Vec::new(), Vec::new());
        for resolved in resolved {
            let shares = zip(resolved.found, resolved.blocks_found);
            for (run, (found, blocks_found)) in zip(resolved.runs, shares) {
                functions.extend((!run.has_only_blocks()).then_some((run.weight, found)));
                blocks.extend(blocks_found.map(|found| (run.weight, found)));
                runs.push(run);
            }
        }
        Found {
            runs,
            share: weighted_mean(&functions).unwrap_or(0.0),
            blocks: weighted_mean(&blocks),
        }
    }

    pub(crate) fn write(&self, out: &OutputFolder, folder: &Path) -> Result<()> {
        files::create_folder(folder)?;
        let mut leftovers = list(folder)?;
        for (name, profile) in &self.0 {
            let path = folder.join(name);
            out.write(&path, &profile.to_bytes())?;
            leftovers.retain(|leftover| *leftover != path);
        }
        // A workload that has gone must not go on training `--stale` or `order *.profile`.
        leftovers.iter().try_for_each(|path| out.set_aside(path))
    }
}

fn weighted_mean(pairs: &[(f64, f64)]) -> Option<f64> {
    let all: f64 = pairs.iter().map(|(weight, _)| weight).sum();
    (all > 0.0).then(|| {
        pairs
            .iter()
            .map(|(weight, share)| weight * share)
            .sum::<f64>()
            / all
    })
}

pub(crate) fn folder_of(out: &Path, role: Role) -> PathBuf {
    out.join("profiles").join(role.name())
}

fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let paths = entries.flatten().map(|entry| entry.path());
    let mut profiles: Vec<_> = paths
        .filter(|path| {
            path.extension()
                .is_some_and(|it| it.eq_ignore_ascii_case(EXTENSION))
        })
        .collect();
    profiles.sort();
    Ok(profiles)
}
