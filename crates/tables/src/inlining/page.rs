//! The page of the table `inlining`.

use anyhow::{Context, Result};
use report::{By, Grid, Page, Published, Results, Summary};

use super::{
    BEST_THRESHOLD, CODE, COMPILES, FEATURES, MAIN, NEVER, OZ, POLICY, READ_ONLY, SCALAR, SWEEP,
    TIME, TUNER,
};
use crate::claim::Claim;

const MEAN: &str = "geometric mean";
/// The policy is meant to be at least 3% smaller than `-Oz`.
const TARGET: f64 = 0.97;

pub(super) fn page(results: &Results) -> Result<Page> {
    let grid = |workload, metric| {
        let values = results.metric(metric).workload(workload);
        values.grid(&[By::Strategy], &[By::Program])
    };
    let changes = |workload, metric| -> Result<Grid> {
        let grid = grid(workload, metric)?;
        Ok(grid.changes_from(OZ).with(Summary::GeometricMean))
    };
    let code = changes(MAIN, CODE.name)?;
    let time = results.metric(TIME.name).against(OZ, &[By::Program])?;
    let read_only = changes(MAIN, READ_ONLY.name)?;
    let mean = |row| code.get(row, MEAN).context("a row of the table is missing");
    let policy = mean(POLICY)?;
    let is_met = policy <= TARGET && policy < mean(NEVER)?.min(mean(BEST_THRESHOLD)?);
    let programs = code.columns().iter().filter(|column| *column != MEAN);
    let claim: Claim = programs.map(|it| code.falls(POLICY, it)).collect();

    let mut page = Page::new("Inlining for size", results);
    page.verdict(format!(
        "The claim that a learnt policy beats -Oz {}: ours does on {} programs. In the geometric \
         mean it changes code size by {}, never inlining by {}, the best threshold by {} and the \
         tuner by {}. That {} our target of 3% below -Oz and below both trivial rules.",
        claim.verdict(),
        claim.tally(),
        code.show(POLICY, MEAN),
        code.show(NEVER, MEAN),
        code.show(BEST_THRESHOLD, MEAN),
        code.show(TUNER, MEAN),
        if is_met { "meets" } else { "misses" },
    ));
    page.text(
        "Code is the sum of the executable sections of the linked program. Every row is compiled \
         with -Oz -ffunction-sections and linked by lld without --gc-sections. Each program was \
         run, and printed what its -Oz build prints. No policy was trained on these programs. The \
         tuner starts from the policy with facts, which is the built-in one, and searches on the program itself.",
    );
    page.grid("Code size, against -Oz", &code);
    page.grid("Run time, against -Oz", &time);
    page.text(format!(
        "The policies learnt from the same measurements. With the scalar cost and LLVM's 12 other \
         inputs the change is {}, and with the 25 unpacked features as well {}. Facts that LLVM \
         does not send, such as the callee's linkage, make it {}. Nothing here aims at speed. \
         Timed runs are interleaved; brackets hold the 95% interval, and ~ marks no detectable \
         difference.",
        code.show(SCALAR, MEAN),
        code.show(FEATURES, MEAN),
        code.show(POLICY, MEAN),
    ));
    let sizes = results.metric(CODE.name).workload(MAIN);
    let near = sizes.filter(|row| row.strategy != NEVER);
    let near = near.against(OZ, &[By::Program])?;
    page.bars(
        "Code size, against -Oz, without never inline",
        &near.with(Summary::GeometricMean),
    );

    page.heading("With read-only data");
    page.text(
        "A function that is not inlined also needs an entry in the unwind tables. These sizes add \
         .eh_frame, .eh_frame_hdr, .gcc_except_table and .rodata to the code. They are not what \
         the policies and the tuner minimise.",
    );
    page.grid("Code and read-only data, against -Oz", &read_only);

    page.heading("Thresholds");
    page.text(
        "The best threshold is, of those tried here, the one with the least geometric mean on \
         these same programs, which can only favour it.",
    );
    page.grid("Code size, against -Oz", &changes(SWEEP, CODE.name)?);

    page.heading("Absolute figures");
    page.grid("Code size", &grid(MAIN, CODE.name)?);
    page.grid("Run time", &grid(MAIN, TIME.name)?);
    page.grid(
        "Compiles that the search took, over all modules",
        &grid(MAIN, COMPILES.name)?,
    );

    page.published(Published::new(
        "a learnt policy is up to 7% smaller than -Oz",
        "various programs",
        "Trofin et al., MLGO, arXiv:2101.04808",
        format!("{} in the geometric mean", code.show(POLICY, MEAN)),
    ));
    page.published(Published::new(
        "autotuning makes SQLite 10% smaller",
        "SQLite",
        "Theodoridis et al., ASPLOS 2022",
        format!("{} against -Oz", code.show(TUNER, "sqlite")),
    ));
    Ok(page)
}
