//! `results.csv` and `run.json` of the output folder, continued across reruns.

use std::collections::HashSet;
use std::sync::Mutex;

use anyhow::{Context, Result};
use report::{Role, Row, RowWriter, RunInfo, Source};

use super::Experiment;
use super::layouts::Layout;
use crate::measuring::{Metric, Place, Sample};
use crate::{files, output};

pub(super) const ROWS: &str = "results.csv";
const INFO: &str = "run.json";

/// Workload, strategy, run, metric and source.
type Key = (String, String, u32, String, Source);

pub(super) struct Results<'a> {
    experiment: &'a Experiment,
    written: Mutex<(RowWriter, HashSet<Key>)>,
}

impl<'a> Results<'a> {
    /// Rows of the same binaries, workloads and machine are kept. Any others move to `earlier/`.
    pub(super) fn open(experiment: &'a Experiment, layouts: &[Layout]) -> Result<Self> {
        let out = &experiment.out.root;
        let binaries: Vec<_> = layouts
            .iter()
            .map(|layout| (&layout.name, &layout.linked.digest))
            .collect();
        let mut info = experiment.info();
        info.read_ahead_bytes = probe::read_ahead_bytes(&layouts[0].placed.path);
        let machine = (
            &info.machine.cpu,
            info.machine.cores,
            &info.kernel,
            info.read_ahead_bytes,
            &info.tools,
        );
        let roles = (
            experiment.program.train.len(),
            experiment
                .measured()
                .1
                .iter()
                .map(|w| &w.name)
                .collect::<Vec<_>>(),
        );
        info.inputs = files::digest((
            &info.program,
            binaries,
            &experiment.workload_inputs,
            roles,
            machine,
        ));

        let earlier = RunInfo::read(&out.join(INFO)).ok();
        let mut present = HashSet::new();
        match earlier.filter(|earlier| earlier.inputs == info.inputs && !experiment.settings.fresh)
        {
            Some(earlier) if out.join(ROWS).metadata().is_ok_and(|file| file.len() > 0) => {
                let rows = report::read_rows(&out.join(ROWS))
                    .context("cannot continue; --fresh starts again")?;
                output::note(format!(
                    "keeping the {} rows of an earlier run; --fresh measures again",
                    rows.len()
                ));
                let has_gap = |metric: &String| {
                    rows.iter()
                        .any(|row| row.value.is_none() && row.metric == *metric)
                };
                info.missing.extend(
                    earlier
                        .missing
                        .into_iter()
                        .filter(|(metric, _)| has_gap(metric)),
                );
                info.reference_ms = earlier.reference_ms;
                present.extend(rows.iter().map(key_of));
            }
            _ => [ROWS, INFO, "report.md", "report.html"]
                .iter()
                .try_for_each(|name| experiment.out.set_aside(&out.join(name)))?,
        }
        files::write_whole(&out.join(INFO), info.to_bytes())?;
        Ok(Self {
            experiment,
            written: Mutex::new((RowWriter::append_to(&out.join(ROWS))?, present)),
        })
    }

    pub(super) fn place<'p>(
        &'p self,
        role: Role,
        workload: &'p str,
        layout: &'p Layout,
        run: u32,
    ) -> Place<'p> {
        Place {
            program: &self.experiment.program.name,
            workload,
            role,
            strategy: &layout.name,
            run,
        }
    }

    pub(super) fn has(&self, at: Place, metric: Metric) -> bool {
        let key = (
            at.workload.into(),
            at.strategy.into(),
            at.run,
            metric.name.into(),
            metric.source,
        );
        self.written
            .lock()
            .expect("writing a row does not panic")
            .1
            .contains(&key)
    }

    /// A row that is already there stands.
    pub(super) fn add(&self, at: Place, sample: Sample) -> Result<()> {
        let mut info = self.experiment.info();
        let reasons = info.missing.len();
        let row = sample.into_row(at, &mut info.missing);
        let has_new_reason = info.missing.len() > reasons;
        drop(info);
        if has_new_reason {
            self.save_info()?;
        }
        let (writer, present) = &mut *self.written.lock().expect("writing a row does not panic");
        if present.insert(key_of(&row)) {
            writer.write(&row)?;
        }
        Ok(())
    }

    pub(super) fn save_info(&self) -> Result<()> {
        files::write_whole(
            &self.experiment.out.root.join(INFO),
            self.experiment.info().to_bytes(),
        )
    }
}

fn key_of(row: &Row) -> Key {
    (
        row.workload.clone(),
        row.strategy.clone(),
        row.run,
        row.metric.clone(),
        row.source,
    )
}
