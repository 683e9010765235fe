//! `results.csv` and `run.json` of the output folder, continued across reruns.

use anyhow::{Context, Result};
use host::files;
use measure::{INFO, ROWS, Sheet};
use pipeline::Layout;
use programs::{Inputs, Program};
use report::{Row, RunInfo};
use terminal::output;

use super::scores::measured;
use super::settings::Settings;
use crate::outputs::OutputFolder;

/// Rows of the same binaries, workloads and machine are kept. Any others move to `earlier/`.
pub(super) fn open(
    out: &OutputFolder,
    program: &Program,
    inputs: &Inputs,
    layouts: &[Layout],
    settings: &Settings,
    sheet: &Sheet,
) -> Result<()> {
    let binaries = Vec::from_iter(layouts.iter().map(|layout| (&layout.name, &layout.digest)));
    let measured = Vec::from_iter(measured(program).1.iter().map(|it| &it.name));
    let mut info = sheet.info();
    info.inputs = files::digest((
        (
            &info.program,
            binaries,
            inputs,
            program.train.len(),
            measured,
        ),
        (&info.machine.cpu, info.machine.cores, &info.kernel),
        (info.read_ahead_bytes, &info.tools, settings.may_replay),
        Vec::from_iter(
            program
                .metrics()
                .iter()
                .flat_map(|it| &it.declared)
                .filter(|it| it.1.cold)
                .map(|it| it.0),
        ),
    ));
    let has_rows = (out.root.join(ROWS).metadata()).is_ok_and(|file| file.len() > 0);
    let earlier = RunInfo::read(&out.root.join(INFO)).ok();
    let rows = match earlier.filter(|it| it.inputs == info.inputs && has_rows && !settings.fresh) {
        Some(earlier) => take_over(out, earlier, &mut info)?,
        None => {
            for name in [ROWS, INFO, "report.md", "report.html"] {
                out.set_aside(&out.root.join(name))?;
            }
            Vec::new()
        }
    };
    drop(info);
    sheet.continue_in(&out.root, &rows)
}

fn take_over(out: &OutputFolder, earlier: RunInfo, info: &mut RunInfo) -> Result<Vec<Row>> {
    let rows =
        report::read_rows(&out.root.join(ROWS)).context("cannot continue; --fresh starts again")?;
    output::note(format!(
        "keeping the {} rows of an earlier run; --fresh measures again",
        rows.len()
    ));
    let has_gap =
        |metric: &str| (rows.iter()).any(|row| row.value.is_none() && row.metric == metric);
    (info.missing).extend(
        earlier
            .missing
            .into_iter()
            .filter(|(metric, _)| has_gap(metric)),
    );
    (info.reference_ms, info.against) = (earlier.reference_ms, earlier.against);
    info.counts_from_wait4 = earlier.counts_from_wait4;
    Ok(rows)
}
