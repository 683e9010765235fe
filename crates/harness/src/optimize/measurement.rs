//! A brief comparison of the finished file with the build's.

use std::time::{Duration, Instant};

use anyhow::Result;
use catalog::{Metric, Strategy};
use host::Watcher;
use measure::Sheet;
use measure::timing::{Cold, Contender, Rounds};
use pipeline::Layout;
use programs::{Program, Workload};
use report::{Report, Role};

use super::settings::{Runs, Settings};
use crate::answer::count;

const BRIEF: Duration = Duration::from_secs(3);
/// Fewer rounds give too wide an interval to show anything.
const FEWEST_ROUNDS: u32 = 5;
const MOST_ROUNDS: u32 = 21;
/// Beyond this, the user decides whether to wait.
const LONGEST: Duration = Duration::from_secs(60);

pub(super) enum Measured {
    Not {
        why: String,
    },
    Taken {
        scope: String,
        changes: Vec<String>,
        verdict: Verdict,
    },
}

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Verdict {
    Gain,
    NoDetectableGain,
    Loss,
}

impl Measured {
    pub(super) fn verdict(&self) -> Option<Verdict> {
        match self {
            Self::Not { .. } => None,
            Self::Taken { verdict, .. } => Some(*verdict),
        }
    }
}

/// In the rows, the build's file goes by the name `input`.
pub(super) fn take(
    program: &Program,
    built: &Layout,
    finished: &Layout,
    settings: &Settings,
    sheet: &Sheet,
) -> Result<Measured> {
    let not = |why: &str| Ok(Measured::Not { why: why.into() });
    let (role, workloads, scope) = chosen_workloads(program);
    if settings.runs == Runs::None {
        return not("--no-measure was given");
    } else if workloads.is_empty() {
        return not("there is no run to time; give one with --test");
    }
    let cold = Cold::if_evicted(&[built.clone(), finished.clone()]);
    if let Cold::Impossible(why) = &cold {
        sheet.lacks(&[Metric::WALL_COLD.name, Metric::FAULTS_MAJOR.name], why);
    }
    sheet.remark("`input` is the file that the build made.");
    let input = Contender {
        name: Strategy::INPUT.name.into(),
        ..built.into()
    };
    let (contenders, seed) = ([input, finished.into()], settings.planning.options.seed);
    let mut rounds = Rounds {
        role,
        ..Rounds::new(&program.name, &contenders, 0, seed, cold)
    };
    let phase = sheet.begin("Measuring", 1);
    let mut run = |first_run, numbers| {
        rounds.first_run = first_run;
        rounds.measure_some(numbers, seed, &workloads, sheet)
    };

    let start = Instant::now();
    run(0, 0..1)?;
    let round = start.elapsed();
    let wanted = match settings.runs {
        Runs::Exactly(runs) => runs,
        _ if round * FEWEST_ROUNDS > LONGEST => {
            let seconds = (round * FEWEST_ROUNDS).as_secs();
            return not(&format!(
                "that would take {seconds} s; --runs {FEWEST_ROUNDS} does it"
            ));
        }
        _ => (BRIEF.div_duration_f64(round) as u32).clamp(FEWEST_ROUNDS, MOST_ROUNDS),
    };
    run(0, 1..wanted)?;
    let report_of = |first_run: u32| {
        let rows = sheet
            .added_rows()
            .into_iter()
            .filter(|row| row.run >= first_run);
        let info = sheet.info().clone();
        Report::of_run(rows.collect(), info)
    };
    // A busy spell of the machine must not cost the user the file, so a loss has to show twice.
    let mut is_loss = report_of(0)?.is_loss(&program.name, &finished.name);
    if is_loss {
        // From round 0 again, since the first rounds are those that read memory.
        run(wanted, 0..wanted)?;
        is_loss = report_of(wanted)?.is_loss(&program.name, &finished.name);
    }
    drop(phase);
    sheet.check_figures(program);
    let report = report_of(0)?;
    let verdict = match report.recommended(&program.name) {
        _ if is_loss => Verdict::Loss,
        Some(_) => Verdict::Gain,
        None => Verdict::NoDetectableGain,
    };
    Ok(Measured::Taken {
        scope,
        changes: report.changes(&program.name, &finished.name),
        verdict,
    })
}

/// The test workloads, or else the training ones. Of those, only the quick ones, if any is marked.
fn chosen_workloads(program: &Program) -> (Role, Vec<Workload>, String) {
    let (role, all) = crate::eval::measured(program);
    let quick = Vec::from_iter(all.iter().filter(|it| it.quick).cloned());
    let scope = crate::answer::scope(program);
    if quick.is_empty() || quick.len() == all.len() {
        return (role, all.to_vec(), scope);
    }
    let scope = scope.replacen(
        "on ",
        &format!("on the {} among ", count(quick.len(), "quick one")),
        1,
    );
    (role, quick, scope)
}
