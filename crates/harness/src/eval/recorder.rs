//! Runs the workloads on the baseline, and gets the best call counts that this machine allows.

use std::hash::Hash;
use std::time::Duration;

use anyhow::{Result, ensure};
use probe::Mode;
use profile::{Profile, Run};

use super::Experiment;
use super::baseline::Baseline;
use crate::program::Workload;
use crate::recording::{Breakpoints, Calls, Rate, Skip};
use crate::{files, output, valgrind};

/// Added to a workload's time limit, for the stops at its breakpoints.
const TRACING_ALLOWANCE: Duration = Duration::from_secs(2);

pub(super) struct Recorder<'a> {
    experiment: &'a Experiment,
    baseline: &'a Baseline,
    breakpoints: Breakpoints<'a>,
}

impl<'a> Recorder<'a> {
    pub(super) fn new(experiment: &'a Experiment, baseline: &'a Baseline) -> Result<Self> {
        let skip = Skip::new(&experiment.program.skip)?;
        Ok(Self {
            experiment,
            baseline,
            breakpoints: Breakpoints::new(&baseline.binary, &skip),
        })
    }

    pub(super) fn tests(&self) -> Result<Vec<Run>> {
        self.trace(
            "Tracing test workloads",
            &self.experiment.program.test,
            None,
        )
    }

    /// The training runs, and why they have no counts if they have none.
    pub(super) fn training(&self) -> Result<(Vec<Run>, Option<String>)> {
        let experiment = self.experiment;
        let (asked, rate) = (experiment.settings.calls, experiment.settings.rate);
        let trace = |title, rate| self.trace(title, &experiment.program.train, rate);
        let without_counts = |why| {
            experiment.info().calls = "none".into();
            Ok((trace("Recording traces", None)?, Some(why)))
        };
        let why_not_exact = match (asked, &experiment.valgrind) {
            (Some(Calls::None), _) => return without_counts("--calls none was given".into()),
            (Some(Calls::Sampled), _) => "--calls sampled was given".into(),
            (_, Err(why)) => why.clone(),
            (_, Ok(version)) => {
                let mut runs = trace("Recording traces", None)?;
                match self.count_exactly(&mut runs, version) {
                    Ok(()) => {
                        experiment.info().calls = "exact".into();
                        return Ok((runs, None));
                    }
                    Err(error) if probe::interrupted() || asked.is_some() => return Err(error),
                    // A program that valgrind cannot run is still evaluated.
                    Err(error) => output::describe(&error),
                }
            }
        };
        let event = match probe::check_sampling() {
            Ok(event) => event,
            Err(error) => {
                let why_not_sampled = output::describe(&error.into());
                return without_counts(format!("{why_not_exact}, and {why_not_sampled}"));
            }
        };
        experiment.info().calls = "sampled".into();
        experiment.note(format!(
            "Call counts are estimated from samples of {event}, since {why_not_exact}."
        ));
        Ok((trace("Recording traces and samples", Some(rate))?, None))
    }

    fn trace(&self, title: &str, workloads: &[Workload], rate: Option<Rate>) -> Result<Vec<Run>> {
        let program = &self.experiment.program;
        let kind = if rate.is_some() { "sampled" } else { "trace" };
        let inputs = (&program.skip, rate.map(|rate| rate.hertz));
        self.experiment
            .each(title, program.parallel, workloads, |workload| {
                let run = self.kept(kind, workload, inputs, || self.trace_one(workload, rate))?;
                Ok(run.with_weight(workload.weight))
            })
    }

    fn trace_one(&self, workload: &Workload, rate: Option<Rate>) -> Result<Run> {
        // A high rate of sampling may double the time.
        let slowdown = if rate.is_some() { 2 } else { 1 };
        let mode = Mode::Supervised {
            timeout: workload.timeout * slowdown + TRACING_ALLOWANCE,
        };
        let (recording, _) = workload.run(self.baseline.binary.path(), &[], |command| {
            self.breakpoints.record(command, rate, mode)
        })?;
        ensure!(
            !recording.run.trace.is_empty(),
            "workload `{}` entered no function of the binary under test; a driver must run $LAYOUTLAB_BINARY, and `skip` must leave some",
            workload.name
        );
        Ok(recording.run)
    }

    fn count_exactly(&self, runs: &mut [Run], valgrind_version: &str) -> Result<()> {
        let counted = self.count(&self.experiment.program.train, valgrind_version)?;
        for (run, counted) in runs.iter_mut().zip(counted) {
            run.counts = counted.counts;
        }
        Ok(())
    }

    pub(super) fn count(&self, workloads: &[Workload], valgrind_version: &str) -> Result<Vec<Run>> {
        let count = |workload: &Workload| {
            let count = || valgrind::count_calls(workload, &self.baseline.binary);
            self.kept("calls", workload, valgrind_version, count)
        };
        let title = "Counting calls with callgrind";
        (self.experiment).each(title, self.experiment.program.parallel, workloads, count)
    }

    fn kept(
        &self,
        kind: &str,
        workload: &Workload,
        other_inputs: impl Hash,
        record: impl FnOnce() -> Result<Run>,
    ) -> Result<Run> {
        let (steps, binary) = (&self.experiment.steps, &self.baseline.binary);
        let folder = steps.folder(kind, &workload.name);
        let path = folder.join("profile");
        let inputs = (
            &self.baseline.digest,
            self.experiment.inputs_of(workload),
            &steps.own_code,
            other_inputs,
        );
        steps.once(&folder, inputs, || {
            files::write_whole(&path, Profile::new(binary, &[record()?]).to_bytes())
        })?;
        let mut resolved = Profile::read(&path)?.resolve(binary);
        Ok(resolved.runs.pop().unwrap_or_default())
    }
}
