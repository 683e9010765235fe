//! Records every workload on the baseline. Test workloads are traced only to be scored.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use binary::Binary;
use profile::{Profile, Run};
use report::Role;

use super::Experiment;
use super::baseline::Baseline;
use super::recorder::Recorder;
use crate::files;
use crate::program::file_stem_for;

const EXTENSION: &str = "profile";

pub(super) struct Recorded {
    pub workload: String,
    pub role: Role,
}

/// All that an order may know: runs on the baseline's functions.
pub(super) struct Training {
    pub runs: Vec<Run>,
    pub digest: String,
    /// The same without the counts.
    pub trace_digest: String,
}

impl Training {
    fn new(binary: &Binary, runs: Vec<Run>) -> Self {
        let digest = |runs: &[Run]| files::digest(Profile::new(binary, runs).to_bytes());
        Self {
            digest: digest(&runs),
            trace_digest: digest(&Vec::from_iter(runs.iter().map(trace_of))),
            runs,
        }
    }
}

fn trace_of(run: &Run) -> Run {
    Run::traced(run.trace.clone())
}

pub(super) struct Profiles {
    pub recorded: Vec<Recorded>,
    /// A run for each of `recorded`, without counts. As one profile, it is matched to a layout once.
    pub traces: Profile,
    pub training: Training,
    /// The training runs of older builds, by the name of the layout that they will make.
    pub stale: BTreeMap<String, Training>,
    /// Why the training runs have no call counts, if they have none.
    pub no_calls: Option<String>,
}

pub(super) fn record(experiment: &Experiment, baseline: &Baseline) -> Result<Profiles> {
    let (program, binary) = (&experiment.program, &baseline.binary);
    let stale = read_stale(experiment, binary)?;
    let recorder = Recorder::new(experiment, baseline)?;
    let (training, no_calls) = recorder.training()?;
    let tests = recorder.tests()?;

    let mut recorded = Vec::new();
    for (role, workloads, runs) in [
        (Role::Train, &program.train, &training),
        (Role::Test, &program.test, &tests),
    ] {
        let folder = folder_of(&experiment.out.root, role);
        files::create_folder(&folder)?;
        let mut leftovers = saved_profiles(&folder)?;
        for (workload, run) in workloads.iter().zip(runs) {
            let profile = Profile::new(binary, std::slice::from_ref(run));
            let path = folder
                .join(file_stem_for(&workload.name))
                .with_extension(EXTENSION);
            experiment.out.write(&path, &profile.to_bytes())?;
            leftovers.retain(|leftover| *leftover != path);
            recorded.push(Recorded {
                workload: workload.name.clone(),
                role,
            });
        }
        // A workload that has gone must not go on training `--stale` or `order *.profile`.
        leftovers
            .iter()
            .try_for_each(|path| experiment.out.set_aside(path))?;
    }
    Ok(Profiles {
        traces: Profile::new(
            binary,
            &Vec::from_iter(training.iter().chain(&tests).map(trace_of)),
        ),
        recorded,
        training: Training::new(binary, training),
        stale,
        no_calls,
    })
}

fn folder_of(out: &Path, role: Role) -> PathBuf {
    out.join(if role == Role::Train {
        "profiles/train"
    } else {
        "profiles/test"
    })
}

fn saved_profiles(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let paths = entries.flatten().map(|entry| entry.path());
    let mut profiles: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|it| it == EXTENSION))
        .collect();
    profiles.sort();
    Ok(profiles)
}

/// The layout that the profiles in an older output folder make.
pub(super) fn stale_name(out: &Path) -> String {
    format!("from-{}", files::file_name(out))
}

fn read_stale(experiment: &Experiment, binary: &Binary) -> Result<BTreeMap<String, Training>> {
    let mut stale = BTreeMap::new();
    for out in &experiment.settings.stale {
        let paths = saved_profiles(&folder_of(out, Role::Train))
            .context("--stale takes the output folder of an evaluation")?;
        let (mut runs, mut matched, mut total) = (Vec::new(), 0, 0);
        for path in paths {
            let resolved = Profile::read(&path)?.resolve(binary);
            (matched, total) = (
                matched + resolved.matched_bytes,
                total + resolved.total_bytes,
            );
            runs.extend(resolved.runs);
        }
        ensure!(
            matched > 0,
            "the profiles in {} name no function of this program",
            out.display()
        );
        let name = stale_name(out);
        let percent = matched as f64 * 100.0 / total as f64;
        experiment.note(format!("{name} orders from older profiles; {percent:.1}% of their code was found in this build."));
        let is_new = stale.insert(name, Training::new(binary, runs)).is_none();
        ensure!(
            is_new,
            "two --stale folders are named {}; rename one",
            files::file_name(out)
        );
    }
    Ok(stale)
}
