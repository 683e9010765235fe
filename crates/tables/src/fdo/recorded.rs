//! The recordings: ours, as `optimize --blocks` makes them, and plain timer samples for the peers.

use std::path::{Path, PathBuf};

use anyhow::Result;
use binary::Binary;
use counts::Samples;
use host::{Steps, files};
use pipeline::record::functions_that_ran;
use profile::{Profile, Run};

use super::cost::Cost;
use super::{OURS, UNEVEN};
use crate::inference::sampling::{self, HERTZ, Taken};
use crate::lab::Lab;
use crate::relinked::Bench;

/// Of the program's own code. It is about what our recording watches, too.
const SAMPLED_SECONDS: f64 = 4.0;

pub(super) struct Recording {
    pub row: &'static str,
    pub runs: Vec<Run>,
    pub cost: Cost,
}

/// Of the training runs, unwatched.
pub(super) fn plain_cost(lab: &Lab, bench: &Bench) -> Result<Cost> {
    let step = format!("running {}", bench.program.name);
    lab.lasting_step(&step, &bench.lasting_digest, |_| {
        Cost::of_runs(&bench.program.train, bench.baseline.input.path(), &[])
    })
}

/// The uneven flow comes from the first training's observations.
pub(super) fn ours(lab: &Lab, bench: &Bench) -> Result<Vec<Recording>> {
    let mut recordings = Vec::new();
    let trainings = if lab.quick { 1 } else { OURS.len() };
    for (index, &row) in OURS[..trainings].iter().enumerate() {
        let (folder, [_, cost]) = training(lab, bench, index)?;
        for row in (index == 0).then_some(UNEVEN).into_iter().chain([row]) {
            let profile = Profile::read(&folder.join(file_name(row != UNEVEN)))?;
            let runs = profile.resolve(bench.binary()).runs;
            recordings.push(Recording { row, runs, cost });
        }
    }
    Ok(recordings)
}

/// Of all that an order of functions needs.
pub(super) fn cost_of_traces(lab: &Lab, bench: &Bench) -> Result<Cost> {
    Ok(training(lab, bench, 0)?.1[0])
}

/// The folder of its profiles, and their cost without the blocks and with them.
fn training(lab: &Lab, bench: &Bench, index: usize) -> Result<(PathBuf, [Cost; 2])> {
    let plain = plain_cost(lab, bench)?;
    let step = format!("recording {}, training {}", bench.program.name, index + 1);
    lab.step(&step, &bench.lasting_digest, |folder| {
        Ok((folder.to_owned(), record(bench, folder, plain, index == 0)?))
    })
}

fn file_name(is_even: bool) -> &'static str {
    if is_even {
        "even.profile"
    } else {
        "uneven.profile"
    }
}

fn record(bench: &Bench, folder: &Path, plain: Cost, also_uneven: bool) -> Result<[Cost; 2]> {
    // Kept steps would cost nothing.
    let steps = Steps::in_folder(folder.join("steps"), "recording", true)?;
    let (recorder, binary) = (bench.recorder(&steps), bench.binary());
    let save = |runs: &[Run], observed: &pipeline::record::Observed, is_even| {
        let blocks = observed.estimate(binary, &functions_that_ran(runs), is_even);
        let runs = [runs, &[Run::default().with_blocks(blocks)]].concat();
        files::write_whole(
            &folder.join(file_name(is_even)),
            Profile::new(binary, &runs).to_bytes(),
        )
    };
    let (runs, of_traces) = Cost::of_own(plain, || {
        Ok(recorder.training(bench.counting())?.training.runs)
    })?;
    let (observed, of_blocks) = Cost::of_own(plain, || {
        let observed = recorder.observe_blocks(&runs)?.remove(0);
        save(&runs[0], &observed, true).map(|()| observed)
    })?;
    if also_uneven {
        save(&runs[0], &observed, false)?;
    }
    Ok([of_traces, of_traces.then(of_blocks)])
}

/// `binary` is the program as the peer gets it.
pub(super) fn samples(lab: &Lab, bench: &Bench, binary: &Binary) -> Result<(Samples, Cost)> {
    let (step, seed) = (
        format!("sampling {}", bench.program.name),
        lab.seed("sampling", 0),
    );
    let (seconds, plain) = (
        if lab.quick { 0.2 } else { SAMPLED_SECONDS },
        plain_cost(lab, bench)?,
    );
    let (taken, cost): (Taken, _) = lab.lasting_step(&step, &bench.lasting_digest, |_| {
        let (taken, cost) = Cost::of_own(plain, || {
            sampling::real(binary, &bench.program.train, seconds, seed)
        })?;
        Ok((taken, cost.with_memory_of(plain)))
    })?;
    Ok((taken.at(HERTZ, seed), cost))
}
