//! The page of the table, from its rows.

use anyhow::Result;
use catalog::{Metric, Source, Strategy};
use measure::timing::CPU_IN_LOCKSTEP;
use report::{By, Grid, Page, Published, Results, Selection};

use super::cost::{CPU, MEMORY};
use super::{EXACT, ITERATIVE, OURS, PROFI, RAW, UNEVEN, bolt};
use crate::claim::{self, Claim};
use crate::relinked::INPUT;
use crate::relinked::phrases::{self, METRIC, PROGRAM, STRATEGY, against_input, on_each};

pub(super) const FILE_SIZE: Metric = Metric::cost("file_size", "bytes", Source::Computed);
pub(super) const OF_BOLT: [Metric; 5] = [
    Metric::WALL_WARM,
    Metric::WALL_COLD,
    Metric::FAULTS_MAJOR,
    Metric::RESIDENT_CODE,
    Metric::RESIDENT_IMAGE,
];

const TIME: &str = CPU_IN_LOCKSTEP.name;
const WALL: &str = Metric::WALL_WARM.name;
const JOINT: &str = Strategy::JOINT.name;
/// A shorter run is mostly start-up.
const LONG_MILLISECONDS: f64 = 500.0;

pub(super) fn page(results: &Results) -> Result<Page> {
    claim::require(
        results,
        &[(CPU_IN_LOCKSTEP, &[INPUT, RAW, PROFI, OURS[0], EXACT])],
    )?;
    let programs = phrases::programs(results)?;
    let long = long_runs(results);
    let against = |baseline| long.against(baseline, PROGRAM);
    let (time, from_raw) = (against(INPUT)?, against(RAW)?);
    let inference = Claim::from_iter(programs.iter().map(|it| from_raw.falls(PROFI, it)));
    let kept = programs
        .iter()
        .map(|it| format!("{} on {it}", share_kept(&time, it)));

    let mut page = Page::new("Run time by the kind of profile", results);
    page.verdict(format!(
        "Of the time that instrumentation saves, our profile saves {}. The claim that inference makes \
         a faster program than raw samples {}: profi does so detectably on {} programs.",
        Vec::from_iter(kept).join(", "),
        inference.verdict(),
        inference.tally(),
    ));
    page.text(
        "Every profile comes from the same training workloads, and every time from other workloads. \
         input has no profile. The raw samples are a timer's, and LLVM's two algorithms start from them. \
         Ours is what record --blocks keeps, once for each training; uneven is the first training without \
         even distribution. Exact counts come from the tool's own instrumentation. The share above is the \
         mean of our trainings, with their range in brackets.",
    );
    page.text(format!(
        "A program with a row for joint was rewritten by BOLT: our rows by optimize --blocks, and the \
         others with {}. joint and lld's two orders move only functions, from our traces and samples. The other programs were compiled again by clang with -O2, and there profi and \
         the iterative frequencies are the compiler's own options.",
        bolt::OPTIONS.join(" ")
    ));
    page.text(
        "Time is CPU time in lockstep: all binaries of a program run at once on one core, in turns of \
         20 ms, so that a change in the machine's speed strikes all alike. The wall times of ordinary \
         interleaved runs are given too for some rows. \
         Brackets hold the 95% interval, and ~ marks no detectable difference \
         (beyond 1%). A profile's cost covers instrumenting, running and merging, or recording and \
         inferring, but not its use. The cost beside input is that of the training runs alone.",
    );
    page.bars(
        "Time of the long runs against input, with 95% intervals",
        &time,
    );
    for program in &programs {
        of_program(&mut page, results, &long.program(program), program)?;
    }
    page.published(Published::new(
        "even distribution makes clang 0.5 to 1.5% faster",
        "clang-10",
        "reviews.llvm.org/D118640",
        format!(
            "ours against uneven: {}",
            on_each(&against(UNEVEN)?, OURS[0])
        ),
    ));
    page.published(Published::new(
        "iterative frequencies: up to 2 to 5% faster where irreducible loops are hot",
        "production binaries",
        "reviews.llvm.org/D103289",
        format!(
            "against profi alone: {}",
            on_each(&against(PROFI)?, ITERATIVE)
        ),
    ));
    Ok(page)
}

fn of_program(page: &mut Page, results: &Results, long: &Selection, program: &str) -> Result<()> {
    let rows = results.all().program(program);
    let costs = rows
        .metrics(&[CPU.name, MEMORY.name, FILE_SIZE.name])
        .grid(STRATEGY, METRIC)?;
    page.heading(program);
    page.grid(
        "The gain on long runs, and what the profile cost",
        &against_input(long, METRIC)?.beside(&costs),
    );
    for (caption, metric) in [
        ("CPU time in lockstep", TIME),
        ("Wall time of ordinary warm runs", WALL),
    ] {
        page.grid(
            caption,
            &against_input(&rows.metrics(&[metric]), &[By::Workload])?,
        );
    }
    if rows.strategy(JOINT).rows().next().is_some() {
        let start = rows.metrics(&OF_BOLT.map(|it| it.name)[1..]);
        for workload in rows
            .metrics(&[TIME])
            .strategy(JOINT)
            .rows()
            .map(|row| &row.workload)
        {
            let rows = start.workload(workload);
            let grid = rows
                .strategy(JOINT)
                .grid(STRATEGY, METRIC)?
                .above(&rows.against(JOINT, METRIC)?);
            page.grid(format!("Starting cold on {workload}, against joint"), &grid);
        }
    }
    Ok(())
}

/// The times of the workloads that are long, or else the longest of their program.
fn long_runs(results: &Results) -> Selection<'_> {
    let plain = results.metric(TIME).strategy(INPUT);
    results.metric(TIME).filter(|row| {
        let of_program = plain.program(&row.program);
        let longest = of_program
            .rows()
            .filter_map(|it| it.value)
            .fold(0.0, f64::max);
        of_program.workload(&row.workload).value() >= Some(longest.min(LONG_MILLISECONDS))
    })
}

/// As in "95% (93 to 98%)".
fn share_kept(time: &Grid, program: &str) -> String {
    let saved = |row| Some(1.0 - time.get(row, program)?);
    let Some(most) = saved(EXACT).filter(|_| time.falls(EXACT, program)) else {
        return "no share that can be told, since instrumentation gains nothing detectable".into();
    };
    let mut shares = Vec::from_iter(
        OURS.into_iter()
            .filter_map(|row| Some(100.0 * saved(row)? / most)),
    );
    shares.sort_by(f64::total_cmp);
    let mean = shares.iter().sum::<f64>() / shares.len() as f64;
    match shares[..] {
        [least, .., most] => format!("{mean:.0}% ({least:.0} to {most:.0}%)"),
        _ => format!("{mean:.0}%"),
    }
}
