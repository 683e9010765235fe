//! The page of the table, from its rows.

use anyhow::Result;
use catalog::Metric;
use report::{By, Page, Published, Results, Selection, Source, show};

use super::methods::{LLVM, OURS, RAW};
use super::scores::LAID_OUT;
use super::{
    BLOCK_OVERLAP, BLOCKS, COMPARED, EDGE_OVERLAP, EQUAL_COST, EXT_TSP, FUNCTIONS, INSTRUCTIONS,
    SAMPLES, SIZE, TIME, TIME_EACH,
};
use crate::claim;

const SETTING: &[By] = &[By::Program, By::Workload];
const METHOD: &[By] = &[By::Strategy];
const SCORES: [(Metric, &str); 3] = [
    (BLOCK_OVERLAP, "Block overlap"),
    (EDGE_OVERLAP, "Edge overlap"),
    (EXT_TSP, "Ext-TSP score of the layout"),
];

fn values(rows: &Selection) -> Vec<f64> {
    rows.rows().filter_map(|row| row.value).collect()
}

/// How many points one method is above another, at each program and setting.
fn leads(scores: &Selection, method: &str, other: &str) -> Vec<f64> {
    let [ahead, behind] = [method, other].map(|name| values(&scores.strategy(name)));
    ahead.iter().zip(behind).map(|(a, b)| a - b).collect()
}

fn span(leads: &[f64]) -> String {
    let least = leads.iter().copied().reduce(f64::min);
    match least.zip(leads.iter().copied().reduce(f64::max)) {
        Some((least, most)) => format!("{least:+.1} to {most:+.1} points"),
        None => "nothing that was measured".into(),
    }
}

pub(super) fn page(results: &Results) -> Result<Page> {
    let methods = &[RAW, LLVM, OURS];
    claim::require(
        results,
        &[
            (BLOCK_OVERLAP, methods),
            (EDGE_OVERLAP, methods),
            (TIME, &[LLVM, OURS]),
            (COMPARED, &[]),
            (EQUAL_COST, &[]),
        ],
    )?;
    let of = |metric: Metric, source| results.metric(metric.name).source(source);
    let real = of(BLOCK_OVERLAP, Source::Kernel);
    let thinned = of(BLOCK_OVERLAP, Source::Simulated);
    let gains = leads(&results.metric(BLOCK_OVERLAP.name), LLVM, RAW);
    let claim = match gains.iter().filter(|&&gain| gain > 0.0).count() {
        0 => "does not hold",
        better if better < gains.len() => "holds in part",
        _ => "holds",
    };
    let mut page = Page::new("Block and edge counts from samples", results);
    page.verdict(format!(
        "The claim that inference improves sampled counts {claim}: LLVM's profi changes block \
         overlap by {} against raw samples, and ours changes it by a further {} on real samples and \
         {} on simulated branch records.",
        span(&gains),
        span(&leads(&real, OURS, LLVM)),
        span(&leads(&thinned, OURS, LLVM)),
    ));
    page.text(format!(
        "The truth is callgrind's count of every block and jump. The overlap of two sets of counts is \
         the sum, over all blocks or edges of a program, of the lesser of their shares. The Ext-TSP \
         score is that of block layouts made from the estimate and judged on the truth, as a share of \
         the score of layouts made from the truth, over the {LAID_OUT} functions that follow most edges.",
    ));
    page.list(
        [
            (RAW, "A block's samples divided by its instructions. Edges share them by their targets' counts."),
            ("static bfi", "Frequencies from each graph's shape. Samples only set each function's scale."),
            (LLVM, "LLVM's profi on the raw samples. Blocks without samples are zero or unknown, whichever gives it the better block overlap."),
            ("ours, llvm costs", "flowinfer on the same input as profi, with and without even distribution."),
            (OURS, "What record uses: flowinfer with our model of the noise, which alone also uses the calls between functions and knows which functions ran. Its constants were fitted on other programs."),
        ]
        .map(|(name, text)| (name.into(), text.into())),
    );
    let sizes = results
        .all()
        .metrics(&[FUNCTIONS.name, BLOCKS.name, INSTRUCTIONS.name]);
    page.grid(
        "The functions that ran",
        &sizes.grid(&[By::Program], &[By::Metric])?,
    );

    if let Some(densest) = real.rows().last() {
        page.heading("Real timer samples").text(
            "The workloads are short, so they are repeated, and sampled at about 20 kHz. Each lower rate \
             keeps a random part of those samples.",
        );
        let bars = real
            .workload(&densest.workload)
            .grid(METHOD, &[By::Program])?;
        page.bars(format!("Block overlap at {}", densest.workload), &bars);
        let taken = of(SAMPLES, Source::Kernel).grid(&[By::Program], &[By::Workload])?;
        page.grid("Samples in the program's own code", &taken);
        for (metric, caption) in SCORES {
            page.grid(caption, &of(metric, Source::Kernel).grid(SETTING, METHOD)?);
        }
    }

    page.heading("Simulated branch records").text(
        "So many executions of blocks are drawn at random from the exact counts. They have no skid, \
         and do not depend on time.",
    );
    let by_number = thinned.grid(METHOD, &[By::Workload])?;
    page.bars(
        "Block overlap by executions drawn, simulated: geometric mean of the programs",
        &by_number,
    );
    for (metric, caption) in SCORES {
        let grid = of(metric, Source::Simulated).grid(SETTING, METHOD)?;
        page.grid(format!("{caption}, simulated"), &grid);
    }

    solvers(&mut page, results)?;
    let mean = |metric, method| {
        let all = values(&of(metric, Source::Simulated).strategy(method));
        show(all.iter().sum::<f64>() / all.len().max(1) as f64, "%")
    };
    let change = |metric| format!("{} to {}", mean(metric, RAW), mean(metric, LLVM));
    let ours = format!(
        "from raw samples to profi, as means over the simulated records: block overlap {}, edge overlap {}",
        change(BLOCK_OVERLAP),
        change(EDGE_OVERLAP),
    );
    let figure = "block overlap 90.78 to 93.85%, edge overlap 83.8 to 90.1%";
    page.published(Published::new(figure, "SPEC 2017", "He et al., POPL 2022", ours).second_hand());
    Ok(page)
}

fn solvers(page: &mut Page, results: &Results) -> Result<()> {
    let total = |rows: Selection| values(&rows).iter().sum::<f64>();
    let time = results.metric(TIME.name);
    page.heading("The solvers").text(format!(
        "Both get LLVM's costs, and every function that ran and has more than one block, with its \
         exact counts times a factor between 1/2 and 2. They reach the same cost on {} of {}, and ours \
         runs at {:.1} times the speed of LLVM's. Times are of one thread, with all steps on.",
        total(results.metric(EQUAL_COST.name)),
        total(results.metric(COMPARED.name)),
        total(time.strategy(LLVM)) / total(time.strategy(OURS)),
    ));
    let agreement = results.all().metrics(&[COMPARED.name, EQUAL_COST.name]);
    let agreement = agreement.grid(&[By::Program], &[By::Metric])?;
    page.grid(
        "Functions, and the time for all of them",
        &agreement.beside(&time.grid(&[By::Program], METHOD)?),
    );
    page.scatter(
        "Mean time for a function of each program, by its blocks rounded up to a power of two",
        results
            .all()
            .points(SIZE.name, TIME_EACH.name)
            .log_x()
            .log_y(),
    );
    let slowest = |method| {
        let times = results.metric(TIME_EACH.name).workload("1024 blocks");
        let slowest = values(&times.strategy(method)).into_iter().reduce(f64::max);
        slowest.map_or("not measured".into(), |time| show(time, "ms"))
    };
    page.published(Published::new(
        "1,000 blocks within 0.1 s",
        "production programs",
        "reviews.llvm.org/D109860",
        format!(
            "513 to 1,024 blocks, in the slowest program: profi {}, ours {}",
            slowest(LLVM),
            slowest(OURS)
        ),
    ));
    Ok(())
}
