//! The page of the table, from its rows.

use anyhow::Result;
use catalog::{Metric, Source, Strategy};
use report::{Page, Results, Role, Selection, Summary, show};

use super::kernels::KERNELS;
use super::{FORESEEN_MEMORY, FORESEEN_TIME, METRICS};
use crate::claim::{self, Claim};
use crate::relinked::INPUT;
use crate::relinked::phrases::{self, METRIC, PROGRAM, STRATEGY, on_each};

const JOINT: &str = Strategy::JOINT.name;
const OPTIMIZED: &str = Strategy::OPTIMIZED.name;
const FIRST_TOUCH: &str = Strategy::FIRST_TOUCH.name;
/// Among fewer faults, one more or less says nothing about the model.
const FEWEST_FAULTS: f64 = 10.0;

pub(super) fn page(results: &Results) -> Result<Page> {
    claim::require(
        results,
        &[
            (Metric::WALL_WARM, &[INPUT, JOINT, OPTIMIZED]),
            (KERNELS[0].0, &[FIRST_TOUCH, OPTIMIZED]),
        ],
    )?;
    let (programs, tests) = (phrases::programs(results)?, results.all().role(Role::Test));
    let over_joint = |metric: Metric| {
        tests
            .metrics(&[metric.name])
            .strategies(&[JOINT, OPTIMIZED])
            .against(JOINT, PROGRAM)
    };
    let in_model = |program: &str, row: &str, name: &str| {
        sum(
            &tests
                .program(program)
                .strategy(row)
                .source(Source::Simulated),
            name,
        )
    };
    let cases = programs.iter().flat_map(|it| {
        KERNELS
            .map(|(metric, _)| [OPTIMIZED, FIRST_TOUCH].map(|row| in_model(it, row, metric.name)))
    });
    let (wins, losses) = (
        Claim::from_iter(cases.clone().map(|[a, b]| a < b)),
        Claim::from_iter(cases.map(|[a, b]| a > b)),
    );

    let mut page = Page::new("Cold start beyond the order of functions", results);
    page.verdict(format!(
        "Against joint, optimize changes the cold start by {}; its paging hints need Linux 5.18 or later. In the model of four kinds of machine, it has fewer \
         faults than first-touch in {} cases, and more in {}.",
        on_each(&over_joint(Metric::WALL_COLD)?, OPTIMIZED),
        wins.tally(),
        losses.tally(),
    ));
    page.text(
        "optimized is what layoutlab optimize makes. no-levers is that without its three levers, which is joint for \
         512 KiB of read-ahead. Each row that ends in -only adds one lever to that, and is missing where the lever is not pulled. The hints \
         need a kernel that was built with transparent huge pages, and gain more on a disk that is quick to read a few \
         megabytes. Runs are interleaved; brackets hold the 95% interval, and ~ marks no detectable difference (beyond 1%).",
    );
    for metric in [Metric::WALL_COLD, Metric::RESIDENT_IMAGE] {
        page.bars(
            format!("The {} against joint, on the test workloads", metric.label),
            &over_joint(metric)?,
        );
    }
    for program in &programs {
        page.heading(program);
        of_program(&mut page, &results.all().program(program))?;
    }
    page.heading("The model").text(format!(
        "Linux 6.17 and later read code forwards from a fault, and older kernels read around it. Each trace of a test workload \
         is turned into touches of its functions' pages, and those are counted in a model. Where this machine can act like \
         such a kernel, the same touches are also made for real. Neither counts data, or a wait for a read that is under way. {}",
        agreement(&tests)
    ));
    page.heading("What explain foresaw").text(
        "explain --cold saw only input, on each test workload. Beside the savings that it expected of optimize stand the \
         differences between the medians of input and optimized.",
    );
    let header = [
        "workload",
        "time foreseen",
        "time saved",
        "memory foreseen",
        "memory saved",
    ];
    page.table(
        &header,
        results
            .metric(FORESEEN_TIME.name)
            .rows()
            .map(|row| foreseen(&tests, &row.program, &row.workload)),
    );
    Ok(page)
}

fn sum(rows: &Selection, metric: &str) -> f64 {
    rows.metrics(&[metric])
        .rows()
        .filter_map(|row| row.value)
        .sum()
}

fn of_program(page: &mut Page, rows: &Selection) -> Result<()> {
    let timed = rows.metrics(&METRICS.map(|it| it.name));
    let against_joint = |rows: &Selection, by| {
        anyhow::Ok(
            rows.strategy(JOINT)
                .grid(STRATEGY, by)?
                .above(&rows.against(JOINT, by)?),
        )
    };
    page.grid(
        "All test workloads, against joint",
        &against_joint(&timed.role(Role::Test), METRIC)?,
    );
    for row in timed
        .strategy(JOINT)
        .metrics(&[Metric::WALL_WARM.name])
        .rows()
    {
        let own = timed
            .workload(&row.workload)
            .strategies(&[JOINT, OPTIMIZED]);
        let trained = if row.role == Role::Train {
            ", the shortest training workload"
        } else {
            ""
        };
        page.grid(
            format!("{}{trained}", row.workload),
            &against_joint(&own, METRIC)?,
        );
    }
    let faults = |source| {
        rows.metrics(&KERNELS.map(|(metric, _)| metric.name))
            .source(source)
            .grid_of(Summary::Sum, STRATEGY, METRIC)
    };
    page.grid(
        "Major faults in code, summed over the test workloads",
        &faults(Source::Simulated)?.beside(&faults(Source::Kernel)?),
    );
    Ok(())
}

fn agreement(tests: &Selection) -> String {
    let replayed = tests
        .metrics(&KERNELS.map(|(metric, _)| metric.name))
        .source(Source::Kernel);
    let error = |row: &report::Row| {
        let same = tests
            .program(&row.program)
            .workload(&row.workload)
            .strategy(&row.strategy);
        let real = row.value.filter(|&real| real >= FEWEST_FAULTS)?;
        Some(100.0 * (sum(&same.source(Source::Simulated), &row.metric) - real).abs() / real)
    };
    let mut errors = Vec::from_iter(replayed.rows().filter_map(error));
    errors.sort_by(f64::total_cmp);
    match errors.last() {
        None => "No replay had enough faults to check the model against.".into(),
        Some(worst) => format!(
            "Over the {} replays with {FEWEST_FAULTS} faults or more, the model is off by {:.0}% in the median and {worst:.0}% at worst.",
            errors.len(),
            errors[errors.len() / 2]
        ),
    }
}

fn foreseen(tests: &Selection, program: &str, workload: &str) -> Vec<String> {
    let value = |row, metric: Metric| {
        tests
            .program(program)
            .workload(workload)
            .strategy(row)
            .metrics(&[metric.name])
            .value()
    };
    let pair = |(expected, measured): (Metric, Metric)| {
        let saved = value(INPUT, measured)
            .zip(value(OPTIMIZED, measured))
            .map(|(before, after)| before - after);
        let signed = |amount: f64| {
            format!(
                "{}{}",
                if amount < 0.0 { "-" } else { "" },
                show(amount.abs(), measured.unit)
            )
        };
        [value(INPUT, expected), saved].map(|amount| amount.map_or("–".into(), signed))
    };
    let pairs = [
        (FORESEEN_TIME, Metric::WALL_COLD),
        (FORESEEN_MEMORY, Metric::RESIDENT_IMAGE),
    ];
    [format!("{program}, {workload}")]
        .into_iter()
        .chain(pairs.into_iter().flat_map(pair))
        .collect()
}
