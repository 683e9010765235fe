//! The grids and wording that the pages on function order share.

use anyhow::{Result, ensure};
use report::{By, Grid, Results, Selection};

use super::INPUT;

pub(crate) const STRATEGY: &[By] = &[By::Strategy];
pub(crate) const METRIC: &[By] = &[By::Metric];
pub(crate) const PROGRAM: &[By] = &[By::Program];

pub(crate) const INTERVALS: &str = "Lower is better, and the row of input holds its medians. \
    Runs are interleaved; brackets hold the 95% interval, and ~ marks no detectable difference \
    (beyond 1%). input-copy is an identical binary in another file. It shows the luck that \
    no interval covers, such as a file's place on the disk.";

/// In the order of the rows. There is at least one.
pub(crate) fn programs(results: &Results) -> Result<Vec<String>> {
    let of_input = results.all().strategy(INPUT);
    let mut programs = Vec::new();
    for row in of_input.rows() {
        if !programs.contains(&row.program) {
            programs.push(row.program.clone());
        }
    }
    ensure!(
        !programs.is_empty(),
        "the table has no rows of `input`; make it again"
    );
    Ok(programs)
}

/// The medians of `input`, and under them each other strategy's change.
pub(crate) fn against_input(rows: &Selection, columns: &[By]) -> Result<Grid> {
    let medians = rows.strategy(INPUT).grid(STRATEGY, columns)?;
    Ok(medians.above(&rows.against(INPUT, columns)?))
}

/// One row of a grid whose columns are programs, as in "-3% on lua, -5% on sqlite".
pub(crate) fn on_each(grid: &Grid, row: &str) -> String {
    let phrase = |program: &String| format!("{} on {program}", grid.show(row, program));
    Vec::from_iter(grid.columns().iter().map(phrase)).join(", ")
}
