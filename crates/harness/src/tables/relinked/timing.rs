//! Interleaved runs of a program's layouts on its test workloads.

use anyhow::Result;
use report::Source;

use crate::eval::{Layout, Workbench};
use crate::measuring::{self, Cold, Metric};
use crate::program::Workload;
use crate::tables::Lab;

/// What is left of a [`Workbench`]. Every run begins with a fork, which takes longer the more
/// memory we hold, so a table times its programs after it has put all the benches away.
pub(in crate::tables) struct Timing {
    program: String,
    workloads: Vec<Workload>,
    layouts: Vec<Layout>,
    digest: String,
}

/// For each metric, its value in one turn, or why there is none. Some metrics skip rounds.
type Turn = Vec<Option<Result<f64, String>>>;

impl Timing {
    pub(in crate::tables) fn new(bench: Workbench, layouts: Vec<Layout>) -> Self {
        Self {
            program: bench.program().name.clone(),
            workloads: bench.program().test.clone(),
            layouts,
            digest: bench.digest,
        }
    }

    /// Adds the rows of `metrics`. Every warm run follows a cold one, wanted or not: how a file
    /// came into the page cache moves its warm time by up to a tenth, for as long as it stays.
    pub(in crate::tables) fn measure(
        &self,
        lab: &Lab,
        rounds: u32,
        metrics: &[Metric],
    ) -> Result<()> {
        let seed = lab.seed("interleaving", 0);
        let turns = measuring::schedule(rounds, self.layouts.len(), seed);
        let binaries = Vec::from_iter(self.layouts.iter().map(Layout::digest));
        for workload in &self.workloads {
            let step = format!("timing {} on {}", self.program, workload.name);
            let measured: Vec<Turn> = lab.step(&step, (&self.digest, &binaries, rounds), |_| {
                let cold = Cold::if_evicted(self.layouts.iter().map(Layout::path));
                let turn = |&(round, at): &(u32, usize)| {
                    let samples =
                        measuring::trial(workload, self.layouts[at].path(), round, &cold)?;
                    let value = |metric| samples.iter().find(|sample| sample.metric == metric);
                    let values = metrics
                        .iter()
                        .map(|&metric| Some(value(metric)?.value.clone()));
                    Ok(values.collect())
                };
                turns.iter().map(turn).collect()
            })?;
            // By layout, so that pages list the layouts in their order and not in a round's.
            let mut measured = Vec::from_iter(turns.iter().zip(measured));
            measured.sort_by_key(|&(&(round, at), _)| (at, round));
            for (&(round, at), values) in measured {
                let place = lab.at(&self.program, &workload.name, &self.layouts[at].name);
                for (&metric, value) in metrics.iter().zip(values) {
                    if let Some(Err(why)) = &value {
                        lab.lacks(&format!("{} ({})", metric.name, metric.source.name()), why);
                    }
                    // An absent counter would fill the file with empty rows.
                    if let Some(value) =
                        value.filter(|it| it.is_ok() || metric.source != Source::Hardware)
                    {
                        place.run(round).add(metric.into(), value.ok());
                    }
                }
            }
        }
        Ok(())
    }
}
