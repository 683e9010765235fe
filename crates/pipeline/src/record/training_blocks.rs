//! The block counts of all training workloads together.
//!
//! The traces have shown which functions run, so only those need breakpoints on their blocks, and
//! each block needs one only until some run has reached it.

use std::iter::zip;
use std::time::{Duration, Instant};

use anyhow::Result;
use binary::{Binary, FuncId};
use probe::Mode;
use profile::{Blocks, Evidence, Executions, Run};
use programs::Workload;

use super::blocks::{BlockWatcher, Observed};
use super::breakpoints::note_gaps;
use super::{Calls, Counting, Recorder, callgrind};

/// Rounds of the workloads go on until there are so many paths, or until they have taken so long.
const ENOUGH_PATHS: u64 = 8000;
const SAMPLING_TIME: Duration = Duration::from_secs(10);
/// More would only show the same few milliseconds again.
const MOST_ROUNDS: u32 = 20;
/// Of a workload while it is paused for paths, on a slow machine.
const SLOWDOWN: u32 = 8;
/// Added to its time limit: a million blocks can each stop it once.
const STOPS_ALLOWANCE: Duration = Duration::from_secs(120);

impl Recorder<'_> {
    /// For each image, a run that holds its blocks alone. `runs` are the training runs.
    pub fn blocks(&self, runs: &[Vec<Run>], counting: Counting) -> Result<Vec<Run>> {
        let blocks = match counting.calls {
            Some(Calls::Exact) => self.exact_blocks()?,
            _ => zip(self.observe_blocks(runs)?, zip(self.binaries(), runs))
                .map(|(observed, (binary, runs))| {
                    observed.estimate(binary, &functions_that_ran(runs), true)
                })
                .collect(),
        };
        Ok(blocks
            .into_iter()
            .map(|it| Run::default().with_blocks(it))
            .collect())
    }

    fn exact_blocks(&self) -> Result<Vec<Blocks>> {
        let (title, train) = ("Counting blocks with callgrind", &self.program.train);
        let binaries = self.binaries();
        let count = |workload: &Workload| callgrind::count_jumps(workload, &binaries);
        let counted = self
            .watcher
            .each(title, self.program.parallel, train, count)?;
        let of_image = |(image, binary): (usize, &&Binary)| {
            let mut sum = Executions::default();
            for (executions, weight) in counted.iter().zip(relative_weights(train)) {
                sum.add_weighted(&executions[image], weight);
            }
            Blocks::of_executions(binary, &sum, Evidence::Exact)
        };
        Ok(binaries.iter().enumerate().map(of_image).collect())
    }

    pub fn observe_blocks(&self, runs: &[Vec<Run>]) -> Result<Vec<Observed>> {
        let (train, steps) = (&self.program.train, self.steps);
        let workloads = Vec::from_iter(
            train
                .iter()
                .map(|it| (self.inputs.of(it), it.weight.to_bits())),
        );
        let ran = Vec::from_iter(runs.iter().map(|runs| functions_that_ran(runs)));
        let inputs = (
            &self.baseline.input.digest,
            workloads,
            &ran,
            &steps.own_code,
        );
        steps.once(&steps.folder("blocks", self.training), inputs, || {
            let _phase = self.watcher.begin("Recording blocks", 1);
            let mut blocks = BlockWatcher::new(zip(self.binaries(), ran.iter().map(Vec::as_slice)));
            let (start, mut rounds) = (Instant::now(), 0);
            while rounds == 0
                || (rounds < MOST_ROUNDS
                    && blocks.paths() < ENOUGH_PATHS
                    && start.elapsed() < SAMPLING_TIME)
            {
                for (workload, weight) in train.iter().zip(relative_weights(train)) {
                    self.watch(workload, weight, &mut blocks)?;
                }
                rounds += 1;
            }
            Ok(blocks.finish(rounds))
        })
    }

    fn watch(&self, workload: &Workload, weight: f64, blocks: &mut BlockWatcher) -> Result<()> {
        let images = Vec::from_iter(self.binaries().into_iter().map(Binary::path));
        let offsets = Vec::from_iter(blocks.file_offsets());
        let mode = Mode::Supervised {
            timeout: workload.timeout * SLOWDOWN + STOPS_ALLOWANCE,
        };
        let (entries, _) = workload.run(self.baseline.input.path(), &[], |command| {
            let trace = |pauses: probe::Pauses| {
                probe::trace_with(command, &images, &offsets, mode, None, Some(pauses))
            };
            blocks
                .during(weight, trace)
                .map(|(entries, _)| (entries.status, entries))
        })?;
        note_gaps(&entries, self.watcher);
        blocks.note_reached(entries.order.into_iter());
        Ok(())
    }
}

/// By rising id.
pub fn functions_that_ran(runs: &[Run]) -> Vec<FuncId> {
    let mut ran = Vec::from_iter(runs.iter().flat_map(|run| run.trace.iter().copied()));
    ran.sort_unstable();
    ran.dedup();
    ran
}

/// Their mean is 1.
fn relative_weights(workloads: &[Workload]) -> impl Iterator<Item = f64> {
    let mean = workloads.iter().map(|it| it.weight).sum::<f64>() / workloads.len() as f64;
    workloads.iter().map(move |it| it.weight / mean)
}
