//! A table's rows from interleaved runs of a program's layouts on its test workloads.

use anyhow::Result;
use catalog::{Metric, Source};
use host::Watcher;
use measure::timing::{CPU_IN_LOCKSTEP, Cold, Contender, Rounds, in_lockstep, schedule};
use measure::{ROWS, Sheet};
use pipeline::Layout;
use programs::Workload;
use report::Role;

use super::Bench;
use crate::lab::Lab;

/// What is left of a [`Bench`]. Every run begins with a fork, which takes longer the more
/// memory we hold, so a table times its programs after it has put all the benches away.
#[derive(Clone)]
pub(crate) struct Timing {
    pub program: String,
    pub workloads: Vec<Workload>,
    pub layouts: Vec<Layout>,
    pub digest: String,
    role: Role,
    has_cold_runs: bool,
    is_parallel: bool,
}

impl Timing {
    pub(crate) fn new(bench: Bench, layouts: Vec<Layout>) -> Self {
        Self {
            program: bench.program.name,
            workloads: bench.program.test,
            layouts,
            digest: bench.digest,
            role: Role::Test,
            has_cold_runs: true,
            is_parallel: bench.program.parallel,
        }
    }

    /// The same layouts on other workloads.
    pub(crate) fn on(&self, role: Role, workloads: Vec<Workload>) -> Self {
        Self {
            role,
            workloads,
            ..self.clone()
        }
    }

    /// The same without the layouts of these names.
    pub(crate) fn without(&self, names: &[&str]) -> Self {
        let mut fewer = self.clone();
        fewer.layouts.retain(|it| !names.contains(&&*it.name));
        fewer
    }

    /// For a small program that runs long, where the page cache makes no difference.
    pub(crate) fn without_cold_runs(self) -> Self {
        Self {
            has_cold_runs: false,
            ..self
        }
    }

    /// Adds the rows of `metrics`. Every warm run follows a cold one, wanted or not: how a file
    /// came into the page cache moves its warm time by up to a tenth, for as long as it stays.
    pub(crate) fn measure(&self, lab: &Lab, rounds: u32, metrics: &[Metric]) -> Result<()> {
        let seed = lab.seed("interleaving", 0);
        let contenders = Vec::from_iter(self.layouts.iter().map(Contender::from));
        let digests = Vec::from_iter(self.layouts.iter().map(|layout| &layout.digest));
        for workload in &self.workloads {
            let step = format!("timing {} on {}", self.program, workload.name);
            let (file, missing) = lab.step(&step, (&self.digest, &digests, rounds), |folder| {
                let (sheet, cold) = (Sheet::default(), Cold::if_evicted(&self.layouts));
                sheet.append_to(&folder.join(ROWS))?;
                let cold = if self.has_cold_runs {
                    cold
                } else {
                    Cold::Unwanted
                };
                let mut rounds = Rounds::new(&self.program, &contenders, rounds, seed, cold);
                rounds.reads_memory = self.has_cold_runs;
                rounds.measure(std::slice::from_ref(workload), &sheet)?;
                Ok((folder.join(ROWS), sheet.info().missing.clone()))
            })?;
            let mut rows = report::read_rows(&file)?;
            // By layout, so that pages list the layouts in their order and not in a round's.
            rows.sort_by_key(|row| contenders.iter().position(|it| it.name == row.strategy));
            for row in &rows {
                let Some(&metric) = metrics.iter().find(|metric| metric.name == row.metric) else {
                    continue;
                };
                if let (None, Some(why)) = (row.value, missing.get(metric.name)) {
                    let what = format!("{} ({})", metric.name, metric.source.name());
                    lab.sheet.lacks(&[&what], why);
                }
                // An absent counter would fill the file with empty rows.
                if row.value.is_some() || metric.source != Source::Hardware {
                    let place = lab.at(&self.program, &workload.name, &row.strategy);
                    place.role(self.role).run(row.run).add(metric, row.value);
                }
            }
        }
        Ok(())
    }

    /// Adds the rows of [`CPU_IN_LOCKSTEP`]. Runs that may not overlap follow each other.
    pub(crate) fn measure_in_lockstep(&self, lab: &Lab, rounds: u32) -> Result<()> {
        let contenders = Vec::from_iter(self.layouts.iter().map(Contender::from));
        let digests = Vec::from_iter(self.layouts.iter().map(|layout| &layout.digest));
        let turns = schedule(rounds, contenders.len(), lab.seed("interleaving", 0));
        if !self.is_parallel {
            lab.note(format!(
                "{}: its runs were not in lockstep, since its manifest lacks `parallel = true`.",
                self.program
            ));
        }
        for workload in &self.workloads {
            let step = format!("timing {} on {} in lockstep", self.program, workload.name);
            let times: Vec<f64> = lab.step(&step, (&self.digest, &digests, rounds), |_| {
                let together = turns.chunks(if self.is_parallel {
                    contenders.len()
                } else {
                    1
                });
                let times = together.map(|turns| {
                    in_lockstep(
                        workload,
                        &Vec::from_iter(turns.iter().map(|it| &contenders[it.1])),
                    )
                });
                Ok(times.collect::<Result<Vec<_>>>()?.concat())
            })?;
            let mut times = Vec::from_iter(turns.iter().zip(times));
            times.sort_by_key(|((_, contender), _)| *contender);
            for (&(round, contender), time) in times {
                let place = lab.at(&self.program, &workload.name, &contenders[contender].name);
                place.run(round).add(CPU_IN_LOCKSTEP, time);
            }
        }
        Ok(())
    }
}
