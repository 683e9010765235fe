//! Records every workload on the baseline. Test workloads are traced only to be scored.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use binary::Binary;
use probe::Mode;
use profile::{Profile, Run};
use report::Role;

use super::Experiment;
use super::baseline::Baseline;
use crate::program::{Workload, file_stem_for};
use crate::recording::{Breakpoints, Skip};
use crate::{files, output, valgrind};

const EXTENSION: &str = "profile";

/// Added to a workload's time limit, for the stops at its breakpoints.
const TRACING_ALLOWANCE: std::time::Duration = std::time::Duration::from_secs(2);

pub(super) struct Recorded {
    pub workload: String,
    pub role: Role,
}

/// All that an order may know: runs on the baseline's functions.
pub(super) struct Training {
    pub runs: Vec<Run>,
    pub digest: String,
}

impl Training {
    fn new(binary: &Binary, runs: Vec<Run>) -> Self {
        Self {
            digest: files::digest(Profile::new(binary, &runs).to_bytes()),
            runs,
        }
    }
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
    let breakpoints = Breakpoints::new(binary, &Skip::new(&program.skip)?);
    let workloads: Vec<_> = program.train.iter().chain(&program.test).collect();
    let mut training = experiment.each(
        "Recording traces",
        program.parallel,
        &workloads,
        |workload| {
            let record = || trace(&breakpoints, baseline, workload);
            let run = kept_run(
                experiment,
                baseline,
                "trace",
                workload,
                &program.skip,
                record,
            )?;
            Ok(Run {
                weight: workload.weight,
                ..run
            })
        },
    )?;
    let tests = training.split_off(program.train.len());
    let no_calls = add_counts(experiment, baseline, &mut training)?;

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
    let trace_of = |run: &Run| Run {
        trace: run.trace.clone(),
        ..Run::default()
    };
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

fn trace(breakpoints: &Breakpoints, baseline: &Baseline, workload: &Workload) -> Result<Run> {
    let mode = Mode::Supervised {
        timeout: workload.timeout + TRACING_ALLOWANCE,
    };
    let (trace, _) = workload.run(baseline.binary.path(), &[], |command| {
        breakpoints.trace(command, mode)
    })?;
    ensure!(
        !trace.is_empty(),
        "workload `{}` entered no function of the binary under test; a driver must run $LAYOUTLAB_BINARY, and `skip` must leave some",
        workload.name
    );
    Ok(Run {
        trace,
        ..Run::default()
    })
}

/// Returns why there are no counts, if so. A program that valgrind cannot run is still evaluated.
fn add_counts(
    experiment: &Experiment,
    baseline: &Baseline,
    runs: &mut [Run],
) -> Result<Option<String>> {
    let version = match &experiment.valgrind {
        Ok(version) => version,
        Err(why) => return Ok(Some(why.clone())),
    };
    let program = &experiment.program;
    let counted = experiment.each(
        "Counting calls with callgrind",
        program.parallel,
        &program.train,
        |workload| {
            kept_run(experiment, baseline, "calls", workload, version, || {
                valgrind::count_calls(workload, &baseline.binary)
            })
        },
    );
    match counted {
        Ok(counted) => {
            runs.iter_mut()
                .zip(counted)
                .for_each(|(run, counted)| run.counts = counted.counts);
            Ok(None)
        }
        Err(error) if probe::interrupted() => Err(error),
        Err(error) => Ok(Some(output::describe(&error))),
    }
}

fn kept_run(
    experiment: &Experiment,
    baseline: &Baseline,
    kind: &str,
    workload: &Workload,
    other_inputs: impl std::hash::Hash,
    record: impl FnOnce() -> Result<Run>,
) -> Result<Run> {
    let folder = experiment.steps.folder(kind, &workload.name);
    let path = folder.join("profile");
    let inputs = (
        &baseline.digest,
        experiment.inputs_of(workload),
        &experiment.steps.own_code,
        other_inputs,
    );
    experiment.steps.once(&folder, inputs, || {
        files::write_whole(
            &path,
            Profile::new(&baseline.binary, &[record()?]).to_bytes(),
        )
    })?;
    Ok(Profile::read(&path)?
        .resolve(&baseline.binary)
        .runs
        .pop()
        .unwrap_or_default())
}
