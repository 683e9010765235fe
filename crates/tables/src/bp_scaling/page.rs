//! The page of the table, from its rows.

use anyhow::{Context, Result};
use report::{By, Page, Published, Results};

use super::{BY_SIZE, COST, LLVM, OURS, SIZES, TIME, UTILITIES_EACH};
use crate::claim::Claim;

const METHOD: &[By] = &[By::Strategy];
const SETTING: &[By] = &[By::Workload];

/// "About 20 s" is taken to allow half as much again.
const CLAIMED_MS: f64 = 30_000.0;

pub(super) fn page(results: &Results) -> Result<Page> {
    let by_size = results.all().program(BY_SIZE);
    let (times, costs) = (by_size.metrics(&[TIME.name]), by_size.metrics(&[COST.name]));
    let (time, time_change) = (times.grid(METHOD, SETTING)?, times.against(LLVM, SETTING)?);
    let (cost, cost_change) = (costs.grid(METHOD, SETTING)?, costs.against(LLVM, SETTING)?);
    let largest = time
        .columns()
        .last()
        .context("the table has no times; make it again")?;
    let million = SIZES[SIZES.len() - 1].0.to_string();
    let claim: Claim = (time.get(LLVM, &million).iter())
        .map(|&ms| ms <= CLAIMED_MS)
        .collect();
    let cores = results.info().machine.cores;
    let ours = format!(
        "on {cores} cores, {largest} generated functions take LLVM {} and ours {}",
        time.show(LLVM, largest),
        time.show(OURS, largest)
    );

    let mut page = Page::new("Balanced partitioning at scale", results);
    page.verdict(format!(
        "The claim that balanced partitioning orders a million functions in about 20 s {} for LLVM's: \
         {ours}, whose log-gap cost differs by {}.",
        claim.verdict(),
        cost_change.show(OURS, largest),
    ));
    page.text(format!(
        "llvm is LLVM's BalancedPartitioning, and ours is bp::order. Both get the same graph and all \
         cores. Quality is the log-gap cost: the logarithm of the distance from each member of a utility \
         to the next, in bits for each membership. Lower is better. A generated function has a hidden \
         place on a line, and {UTILITIES_EACH} utilities from around that place; a real one has its 4-byte strings."
    ));
    page.heading("By the number of functions")
        .text(
            "Building the graph is not timed. The two take turns in random order. Brackets hold the \
             95% interval.",
        )
        .grid("Time", &time)
        .grid("Change in time against llvm", &time_change)
        .grid("Log-gap cost", &cost)
        .lines("Time by size", time.points("functions", "time").log_x().log_y())
        .lines("Quality by size (computed)", cost.points("functions", "log-gap cost").log_x());

    page.heading("By depth and rounds").text(
        "Depth limits the levels of cuts, and rounds the iterations in each cut. While one is varied, the \
         other has its default: 40 rounds, and a depth of 18 for LLVM and no limit for us. Ours also ends \
         a cut once a round adds under 1% to its gain.",
    );
    let varied = results
        .metric(COST.name)
        .filter(|row| row.program != BY_SIZE);
    let subjects = varied.grid(&[By::Program], METHOD)?;
    let mut grids = Vec::new();
    for subject in subjects.rows() {
        let grid = varied.program(subject).grid(METHOD, SETTING)?;
        page.grid(format!("Log-gap cost of {subject}"), &grid);
        grids.push(grid);
    }
    for (subject, grid) in subjects.rows().iter().zip(grids) {
        let limit = subject.rsplit(' ').next().unwrap_or_default();
        page.lines(
            format!("{subject} (computed)"),
            grid.points(limit, "log-gap cost"),
        );
    }
    let figure = "a million functions in about 20 s";
    page.published(
        Published::new(figure, "not stated", "a talk at EuroLLVM 2024", ours).second_hand(),
    );
    Ok(page)
}
