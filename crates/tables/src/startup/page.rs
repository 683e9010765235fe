//! The page of the table, from its rows.

use anyhow::Result;
use catalog::{Metric, Strategy};
use report::{By, Page, Published, Results, Selection, show};

use super::tools::{self, PRINTED, RECOMPUTED};
use super::{ENTERED, LLD_BP, PAGES, TIMED, TRACES};
use crate::claim::Claim;
use crate::relinked::areas::{LLD_AREA, PROFDATA_AREA};
use crate::relinked::phrases::{
    self, INTERVALS, METRIC, PROGRAM, STRATEGY, against_input, on_each,
};
use crate::relinked::{COPY, INPUT};

const AREA: &str = Metric::STARTUP_AREA.name;
const COLD: &str = Metric::WALL_COLD.name;
const FAULTS: &str = Metric::FAULTS_MAJOR.name;
const RESIDENT: &str = Metric::RESIDENT_CODE.name;

/// The published fall of 40%, as a ratio.
const CLAIMED: f64 = 0.6;
/// The tools print seven digits.
const PRINTED_PRECISION: f64 = 1e-6;
const FROM_TRACES: &[&str] = &[
    INPUT,
    Strategy::RANDOM.name,
    Strategy::FIRST_TOUCH.name,
    Strategy::BP_STARTUP.name,
    LLD_BP,
    Strategy::JOINT.name,
];

fn is_from_fewer(strategy: &str) -> bool {
    strategy.contains('@')
}

pub(super) fn page(results: &Results) -> Result<Page> {
    let programs = phrases::programs(results)?;
    let main = &programs[0];
    let orders = results.all().filter(|row| !is_from_fewer(&row.strategy));
    let change = |metric, baseline| orders.metrics(&[metric]).against(baseline, PROGRAM);
    let (faults, cold) = (change(FAULTS, INPUT)?, change(COLD, INPUT)?);
    let ratios = programs
        .iter()
        .filter_map(|program| faults.get(LLD_BP, program));
    let claim: Claim = ratios.map(|ratio| ratio <= CLAIMED).collect();

    let mut page = Page::new("Start-up: page faults and cold start", results);
    page.verdict(format!(
        "The claim that balanced partitioning cuts start-up page faults by 40% {}: lld's does so for \
         the major faults of {} programs, and on {main} changes them by {}, plain first-touch order \
         by {} and our joint by {}.",
        claim.verdict(),
        claim.tally(),
        faults.show(LLD_BP, main),
        faults.show(Strategy::FIRST_TOUCH.name, main),
        faults.show(Strategy::JOINT.name, main),
    ));
    page.text(format!(
        "Every order is linked, and scored on test workloads that it has not seen. A cold run follows \
         the eviction of the binary from the page cache. The start-up area adds up the 64 KiB pages \
         touched so far after each function of a trace, over the same sum for a perfect packing. {INTERVALS}"
    ));
    let metrics = Vec::from_iter(TIMED.map(|it| it.name).into_iter().chain([AREA]));
    for program in &programs {
        let rows = orders.program(program);
        page.heading(program).grid(
            "Change against input, from all training traces",
            &against_input(&rows.metrics(&metrics), METRIC)?,
        );
        for (metric, name) in [(COLD, "Cold start"), (FAULTS, "Major faults")] {
            let bars = rows.metrics(&[metric]).against(INPUT, PROGRAM)?;
            page.bars(format!("{name} against input, with 95% intervals"), &bars);
        }
        curves(&mut page, &rows);
        fewer_traces(&mut page, &results.all().program(program), &metrics)?;
    }
    llvm_areas(&mut page, &orders.filter(|row| row.strategy != COPY))?;

    let against_first_touch = change(COLD, Strategy::FIRST_TOUCH.name)?;
    let minor = change(Metric::FAULTS_MINOR.name, INPUT)?;
    let resident = change(RESIDENT, INPUT)?;
    for (figure, on, source, ours) in [
        (
            "BP: start-up page faults -40%",
            "an iOS app",
            "llvm/llvm-project#96268",
            format!(
                "lld's BP: major faults {}; minor faults, which include those on data, {}",
                on_each(&faults, LLD_BP),
                on_each(&minor, LLD_BP)
            ),
        ),
        (
            "BP: start-up up to -3% against the previous best method",
            "mobile apps",
            "arXiv 2211.09285",
            format!(
                "cold start of lld's BP against first-touch: {}; against input: {}",
                on_each(&against_first_touch, LLD_BP),
                on_each(&cold, LLD_BP)
            ),
        ),
        (
            "first-touch order: resident memory 38,260 to 22,096 KB (-42%)",
            "Bun",
            "oven-sh/bun#35085",
            format!(
                "first-touch, resident code alone: {}",
                on_each(&resident, Strategy::FIRST_TOUCH.name)
            ),
        ),
    ] {
        page.published(Published::new(figure, on, source, ours));
    }
    Ok(page)
}

fn curves(page: &mut Page, rows: &Selection) {
    let rows = rows.metrics(&[ENTERED.name, PAGES.name]);
    let Some(first) = rows.rows().next() else {
        return;
    };
    let workload = first.workload.rsplit_once(", ").unwrap_or_default().0;
    let others = rows.filter(|row| row.strategy == INPUT || !FROM_TRACES.contains(&&*row.strategy));
    for (rows, kind) in [
        (rows.strategies(FROM_TRACES), "orders from traces"),
        (others, "the other orders"),
    ] {
        page.lines(
            format!("Page-fault curves on {workload} (computed): {kind}"),
            rows.points(ENTERED.name, PAGES.name),
        );
    }
}

fn fewer_traces(page: &mut Page, rows: &Selection, metrics: &[&str]) -> Result<()> {
    let traces = rows.metrics(&[TRACES.name]).grid(STRATEGY, METRIC)?;
    let names = [INPUT]
        .into_iter()
        .chain(traces.rows().iter().map(String::as_str));
    let rows = rows.strategies(&Vec::from_iter(names)).metrics(metrics);
    let changes = rows.against(INPUT, METRIC)?;
    page.grid(
        "Change against input by the number of training traces, in one random draw of them",
        &traces.clone().beside(&changes),
    );
    let place = |name: &str| {
        let order = name.split('@').next()?;
        Some((order.to_owned(), traces.get(name, TRACES.name)?.to_string()))
    };
    for (metric, name) in [
        (AREA, "Start-up area (computed)"),
        (FAULTS, "Major faults"),
        (COLD, "Cold start"),
    ] {
        let points = changes
            .spread(metric, place)
            .points("training traces", "change against input");
        page.lines(format!("{name} by the number of training traces"), points);
    }
    Ok(())
}

fn llvm_areas(page: &mut Page, orders: &Selection) -> Result<()> {
    let asked = orders.metrics(&[tools::AREA.name]);
    let both = asked.grid(&[By::Program, By::Workload], STRATEGY)?;
    let errors = both.rows().iter().filter_map(|case| {
        let (printed, ours) = both.get(case, PRINTED).zip(both.get(case, RECOMPUTED))?;
        Some((printed - ours).abs() / printed.max(1.0))
    });
    let agreement: Claim = errors
        .clone()
        .map(|error| error <= PRINTED_PRECISION)
        .collect();
    page.heading("LLVM's two areas").text(format!(
        "llvm-profdata order puts 32 functions on a page, and scores held-out traces. lld lays functions \
         end to end on pages of 16 KiB, and scores the traces that it was trained on. Each tool was given \
         the real traces and the real sizes of the functions, and the area of the order that it chose was \
         computed again. The two agree to the seven digits that a tool prints in {} cases; the greatest \
         relative difference is {}.",
        agreement.tally(),
        show(errors.fold(0.0, f64::max), ""),
    ));
    page.grid("The area of each tool's own order", &both);
    for (metric, caption) in [
        (
            PROFDATA_AREA,
            "The area of llvm-profdata for every linked order, on the test traces",
        ),
        (
            LLD_AREA,
            "The area of lld for every linked order, on the training traces, which flatter it",
        ),
    ] {
        page.grid(
            caption,
            &against_input(&orders.metrics(&[metric.name]), PROGRAM)?,
        );
    }
    Ok(())
}
