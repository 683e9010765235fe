//! The measured runs. Nothing else of ours runs meanwhile.

use anyhow::Result;

use super::Experiment;
use super::layouts::Layout;
use super::reference::Reference;
use super::results::Results;
use crate::measuring::{self, Cold, Metric};
use crate::progress::Progress;

pub(super) fn measure(
    experiment: &Experiment,
    layouts: &[Layout],
    results: &Results,
) -> Result<()> {
    let (role, workloads) = experiment.measured();
    let cold = Cold::if_evicted(layouts.iter().map(Layout::path));
    if let Cold::Impossible(why) = &cold {
        experiment.lacks(&[Metric::WALL_COLD.name, Metric::FAULTS_MAJOR.name], why);
    }
    let turns = measuring::schedule(
        experiment.settings.runs,
        layouts.len(),
        experiment.settings.seed,
    );
    let reference = Reference::new(experiment)?;
    let progress = Progress::start("Measuring", workloads.len() * turns.len());
    for workload in workloads {
        for (turn, &(round, index)) in turns.iter().enumerate() {
            let layout = &layouts[index];
            let at = results.place(role, &workload.name, layout, round);
            progress.step(&workload.name, || {
                if results.has(at, Metric::WALL_WARM) {
                    return Ok(());
                }
                // Every layout is as likely as any other to follow it.
                if turn.is_multiple_of(layouts.len()) {
                    reference.time(experiment, &workload.name, &cold)?;
                }
                let samples = measuring::trial(workload, &layout.placed.path, round, &cold)?;
                samples
                    .into_iter()
                    .try_for_each(|sample| results.add(at, sample))
            })?;
        }
        results.save_info()?;
    }
    Ok(())
}
