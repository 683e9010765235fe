//! Runs workloads on the baseline, and gets the best call counts that this machine allows.
//!
//! | file | job |
//! |---|---|
//! | `breakpoints` | the trace of one run, and the counts that its samples give |
//! | `blocks`, `training_blocks` | block counts from breakpoints and paths; those of all training workloads |
//! | [`callgrind`] | exact counts |
//! | `imported` | a run from perf's samples and branches |

mod blocks;
mod breakpoints;
pub mod callgrind;
mod imported;
mod training_blocks;

use std::hash::Hash;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use binary::{Binary, KeptGraphs};
use host::text::describe;
use host::{Steps, Watcher, files};
use probe::Mode;
use profile::{Profile, Run};
use programs::{Inputs, Program, Workload};

use crate::baseline::Baseline;
use crate::training::Training;
use crate::valgrind::Valgrind;
pub use blocks::Observed;
pub use breakpoints::{Breakpoints, Rate, Recording, Skip};
pub use imported::run_of_samples;
pub use training_blocks::functions_that_ran;

/// Added to a workload's time limit, for the stops at its breakpoints.
const TRACING_ALLOWANCE: Duration = Duration::from_secs(2);

/// Where call counts come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Calls {
    Sampled,
    Exact,
    None,
}

/// Which counts are wanted.
#[derive(Clone, Copy)]
pub struct Counting<'a> {
    /// `None` for the best that can be had.
    pub calls: Option<Calls>,
    pub rate: Rate,
    pub valgrind: &'a Valgrind,
}

/// The training workloads' runs, and how they were counted.
pub struct Recorded {
    pub training: Training,
    pub calls: Calls,
    /// Why there are no call counts, if there are none.
    pub no_calls: Option<String>,
}

/// Each method gives, for each image, a run for each workload. One execution serves all images.
pub struct Recorder<'a> {
    program: &'a Program,
    baseline: &'a Baseline,
    inputs: &'a Inputs,
    steps: &'a Steps,
    watcher: &'a dyn Watcher,
    training: u32,
    /// Every run, and then the blocks, need the graphs of much the same functions.
    _graphs: Vec<KeptGraphs>,
}

impl Calls {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sampled => "sampled",
            Self::Exact => "exact",
            Self::None => "none",
        }
    }
}

impl Counting<'_> {
    /// Fails before the build, if recording would after it.
    pub fn check(self) -> Result<()> {
        if let (Some(Calls::Exact), Err(why)) = (self.calls, self.valgrind.version()) {
            bail!("--calls exact needs valgrind, but {why}");
        }
        Ok(probe::check_ptrace()?)
    }
}

impl<'a> Recorder<'a> {
    pub fn new(
        program: &'a Program,
        baseline: &'a Baseline,
        inputs: &'a Inputs,
        steps: &'a Steps,
        watcher: &'a dyn Watcher,
    ) -> Self {
        Self {
            program,
            baseline,
            inputs,
            steps,
            watcher,
            training: 1,
            _graphs: baseline
                .images
                .iter()
                .map(|it| it.binary.keep_graphs())
                .collect(),
        }
    }

    /// Runs that were kept for another number are recorded anew.
    pub fn for_training(self, training: u32) -> Self {
        Self { training, ..self }
    }

    pub fn training(&self, counting: Counting) -> Result<Recorded> {
        let train = &self.program.train;
        let recorded = |runs, calls, no_calls| Recorded {
            training: Training::new(self.baseline, runs),
            calls,
            no_calls,
        };
        let traces = || self.trace("Recording traces", train, None);
        let without_counts = |why| Ok(recorded(traces()?, Calls::None, Some(why)));
        let why_not_exact = match (counting.calls, counting.valgrind.version()) {
            (Some(Calls::None), _) => return without_counts("--calls none was given".into()),
            (Some(Calls::Sampled), _) => "sampled ones were wanted".into(),
            (_, Err(why)) => why.to_string(),
            (_, Ok(_)) => {
                let traces = traces()?;
                match self.count(train, counting.valgrind) {
                    Ok(counts) => return Ok(recorded(joined(traces, counts), Calls::Exact, None)),
                    Err(error) if probe::interrupted() || counting.calls.is_some() => {
                        return Err(error);
                    }
                    // A program that valgrind cannot run is still evaluated.
                    Err(error) => describe(&error),
                }
            }
        };
        let event = match probe::check_sampling() {
            Ok(event) => event,
            Err(error) => {
                return without_counts(format!("{why_not_exact}, and {}", describe(&error.into())));
            }
        };
        if counting.calls.is_none() {
            self.watcher.note(&format!(
                "Call counts are estimated from samples of {event}, since {why_not_exact}."
            ));
        }
        let runs = self.trace("Recording traces and samples", train, Some(counting.rate))?;
        Ok(recorded(runs, Calls::Sampled, None))
    }

    /// The traces of the test workloads, which serve only to score layouts.
    pub fn tests(&self) -> Result<Vec<Vec<Run>>> {
        self.trace("Tracing test workloads", &self.program.test, None)
    }

    /// Exact calls and instruction counts.
    pub fn count(&self, workloads: &[Workload], valgrind: &Valgrind) -> Result<Vec<Vec<Run>>> {
        let (title, version) = ("Counting calls with callgrind", valgrind.version()?);
        self.each_run(title, "calls", workloads, version, |workload| {
            callgrind::count_calls(workload, &self.binaries())
        })
    }

    fn binaries(&self) -> Vec<&'a Binary> {
        self.baseline.images.iter().map(|it| &it.binary).collect()
    }

    fn trace(
        &self,
        title: &str,
        workloads: &[Workload],
        rate: Option<Rate>,
    ) -> Result<Vec<Vec<Run>>> {
        let (kind, slowdown) = match rate {
            // A high rate of sampling may double the time.
            Some(_) => ("sampled", 2),
            None => ("trace", 1),
        };
        let skip = Skip::new(&self.program.skip)?;
        let settings = (&self.program.skip, rate);
        self.each_run(title, kind, workloads, settings, |workload| {
            let timeout = workload.timeout * slowdown + TRACING_ALLOWANCE;
            let breakpoints = Breakpoints::new(self.binaries(), &skip);
            let (recording, _) = workload.run(self.baseline.input.path(), &[], |command| {
                breakpoints.record(command, rate, Mode::Supervised { timeout }, self.watcher)
            })?;
            ensure!(
                recording.runs.iter().any(|run| !run.trace.is_empty()),
                "workload `{}` entered no function of the binary under test; a driver must run $LAYOUTLAB_BINARY, and `skip` must leave some",
                workload.name
            );
            Ok(recording.runs)
        })
    }

    fn each_run(
        &self,
        title: &str,
        kind: &str,
        workloads: &[Workload],
        settings: impl Hash + Sync,
        record: impl Fn(&Workload) -> Result<Vec<Run>> + Sync,
    ) -> Result<Vec<Vec<Run>>> {
        let (steps, binaries) = (self.steps, self.binaries());
        let kept = |workload: &Workload| {
            let folder = steps.folder(kind, (&workload.name, self.training));
            let path = |image: usize| folder.join(format!("profile-{image}"));
            let files = &self.baseline.input.digest;
            let inputs = (files, self.inputs.of(workload), &steps.own_code, &settings);
            steps.once(&folder, inputs, || {
                (record(workload)?.into_iter().enumerate()).try_for_each(|(image, run)| {
                    files::write_whole(
                        &path(image),
                        Profile::new(binaries[image], &[run]).to_bytes(),
                    )
                })
            })?;
            let read = |(image, binary): (usize, &&Binary)| {
                let run = Profile::read(&path(image))?.resolve(binary).runs.pop();
                Ok(run.unwrap_or_default().with_weight(workload.weight))
            };
            binaries
                .iter()
                .enumerate()
                .map(read)
                .collect::<Result<Vec<_>>>()
        };
        let mut by_image = vec![Vec::new(); binaries.len()];
        for runs in self
            .watcher
            .each(title, self.program.parallel, workloads, kept)?
        {
            by_image
                .iter_mut()
                .zip(runs)
                .for_each(|(all, run)| all.push(run));
        }
        Ok(by_image)
    }
}

/// The native runs' traces, with the counts of other runs.
fn joined(mut traces: Vec<Vec<Run>>, counts: Vec<Vec<Run>>) -> Vec<Vec<Run>> {
    for (run, counted) in (traces.iter_mut().flatten()).zip(counts.into_iter().flatten()) {
        run.counts = counted.counts;
    }
    traces
}
