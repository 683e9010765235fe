//! The page of the table, from its rows.

use anyhow::Result;
use catalog::{Metric, Strategy};
use report::{Grid, Page, Published, Results, Source, Summary};

use super::{ITLB, L1I, NEAR};
use crate::claim::Claim;
use crate::relinked::INPUT;
use crate::relinked::phrases::{
    self, INTERVALS, METRIC, PROGRAM, STRATEGY, against_input, on_each,
};

const TIME: &str = Metric::WALL_WARM.name;
const COSTS: [&str; 3] = [ITLB.name, L1I.name, TIME];

pub(super) fn page(results: &Results) -> Result<Page> {
    let programs = phrases::programs(results)?;
    let anywhere = results.all().filter(|row| row.source != Source::Hardware);
    let change = |metric, baseline| anywhere.metrics(&[metric]).against(baseline, PROGRAM);
    let falls = |grid: &Grid, order| -> Claim {
        let measured = programs.iter().filter(|it| grid.get(order, it).is_some());
        measured.map(|program| grid.falls(order, program)).collect()
    };
    let (time_from_input, time_from_ph) = (change(TIME, INPUT)?, change(TIME, Strategy::PH.name)?);
    let (itlb, l1i, time) = (
        change(ITLB.name, Strategy::C3.name)?,
        change(L1I.name, Strategy::C3.name)?,
        change(TIME, Strategy::C3.name)?,
    );
    let c3 = falls(&time_from_ph, Strategy::C3.name);
    let cdsort = [&itlb, &l1i, &time].map(|grid| falls(grid, Strategy::CDSORT.name));

    let mut page = Page::new("Placement by the call graph", results);
    page.verdict(format!(
        "The claim that C3 improves on Pettis-Hansen, and CDSort on C3, {}: C3 runs detectably faster \
         than Pettis-Hansen on {} programs; CDSort has fewer simulated i-TLB misses than C3 on {}, fewer \
         simulated L1i misses on {}, and runs detectably faster on {}; our hot has fewer simulated i-TLB \
         misses than CDSort on {}.",
        Claim::all(cdsort.iter().chain([&c3])).verdict(),
        c3.tally(),
        cdsort[0].tally(),
        cdsort[1].tally(),
        cdsort[2].tally(),
        falls(&change(ITLB.name, Strategy::CDSORT.name)?, Strategy::HOT.name).tally(),
    ));
    page.text(
        "ph, c3 and cdsort are our implementations of Pettis-Hansen, C3 and CDSort; hot and joint are our \
         own orders. All are made from the training workloads' calls, linked, and scored on test workloads. \
         A call's distance runs from its instruction to its target, and callgrind counts the calls. Run \
         time is that of a whole warm run, after a cold one. The workloads are short, so it includes the minor page faults \
         that an order saves, which a long-running service would not notice.",
    );
    page.text(format!(
        "More near calls are better. In the other tables: {INTERVALS}"
    ));
    for program in &programs {
        let rows = anywhere.program(program);
        let near = rows.metrics(&NEAR.map(|(metric, _)| metric.name));
        let near = near.grid_of(Summary::Mean, STRATEGY, METRIC)?;
        let costs = rows.metrics(&COSTS);
        page.heading(program)
            .grid(
                "Share of calls by distance: the mean of the test workloads",
                &near,
            )
            .grid("Change against input", &against_input(&costs, METRIC)?);
        let counted = results.all().program(program).source(Source::Hardware);
        if counted.rows().next().is_some() {
            page.grid(
                "Change in the processor's own counts",
                &against_input(&counted, METRIC)?,
            );
        }
        page.bars("Share of calls by distance (computed)", &near)
            .bars(
                "Change against input, with 95% intervals",
                &costs.against(INPUT, METRIC)?,
            );
    }
    for (figure, on, source, ours) in [
        (
            "Pettis-Hansen 2.6% faster, and C3 a further 2.9%",
            "Facebook services",
            "Ottoni and Maher, CGO 2017",
            format!(
                "run time of ph against input: {}; of c3 against ph: {}",
                on_each(&time_from_input, Strategy::PH.name),
                on_each(&time_from_ph, Strategy::C3.name)
            ),
        ),
        (
            "CDSort against C3: i-TLB misses up to -20%, i-cache misses up to -5%",
            "large binaries",
            "reviews.llvm.org/D152834",
            format!(
                "i-TLB: {}; L1i: {}",
                on_each(&itlb, Strategy::CDSORT.name),
                on_each(&l1i, Strategy::CDSORT.name)
            ),
        ),
        (
            "CDSort 0.3 to 0.8% faster than C3",
            "clang-10",
            "llvm/llvm-project#68638",
            format!(
                "run time {}; a change under 1% is never called detectable",
                on_each(&time, Strategy::CDSORT.name)
            ),
        ),
    ] {
        page.published(Published::new(figure, on, source, ours));
    }
    Ok(page)
}
