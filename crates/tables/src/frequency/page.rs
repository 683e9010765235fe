//! The page of the table, from its rows.

use anyhow::Result;
use report::{By, Page, Published, Results, Selection, show};

use super::methods::{DIRECT, LLVM_ITERATION, OUR_ITERATION, USUAL};
use super::{BLOCKS, BY_SIZE, BY_TRIPS, GENERATED, GRAPHS, RIGHT, TIME, UNWARNED, WORST_ERROR};
use crate::claim;

const SET: &[By] = &[By::Program, By::Workload];
const METHOD: &[By] = &[By::Strategy];

fn values<'a>(rows: &'a Selection) -> impl Iterator<Item = f64> + 'a {
    rows.rows().filter_map(|row| row.value)
}

pub(super) fn page(results: &Results) -> Result<Page> {
    let methods = &[USUAL, LLVM_ITERATION, OUR_ITERATION, DIRECT];
    claim::require(
        results,
        &[
            (GRAPHS, &[]),
            (RIGHT, methods),
            (WORST_ERROR, methods),
            (TIME, methods),
        ],
    )?;
    let sets = results
        .all()
        .filter(|row| ![BY_TRIPS, BY_SIZE].contains(&&*row.program));
    let of = |metric: super::Metric| sets.metrics(&[metric.name]);
    let total = |rows: Selection| values(&rows).sum::<f64>();
    let right = |method| total(of(RIGHT).strategy(method));
    let worst = values(&of(WORST_ERROR).strategy(DIRECT)).fold(0.0, f64::max);
    let speed_up = total(of(TIME).strategy(LLVM_ITERATION)) / total(of(TIME).strategy(DIRECT));
    let graphs = total(of(GRAPHS));
    let claim = if right(LLVM_ITERATION) <= right(USUAL) {
        "does not hold"
    } else if right(LLVM_ITERATION) < graphs {
        "holds in part"
    } else {
        "holds"
    };
    let mut page = Page::new("Block frequencies on irreducible graphs", results);
    page.verdict(format!(
        "The claim that iteration repairs LLVM's block frequencies {claim}: of {graphs} irreducible \
         graphs, its usual method gets {} right and its iterative one {}; our direct solver gets {}, \
         with a worst error of {}, at {speed_up:.0} times the speed of that iteration.",
        right(USUAL),
        right(LLVM_ITERATION),
        right(DIRECT),
        show(worst, ""),
    ));
    page.text(
        "A graph's error is the greatest relative error of any block against rational arithmetic, \
         and a graph is right if that is at most 0.1%. Every method gets the probabilities as LLVM \
         rounds them. LLVM's output cannot resolve blocks below a billionth of the hottest, so only \
         our direct solver (\"ours\") is judged on those too. \"llvm\" is LLVM's usual method, \
         without the counts of loop heads (irr_loop) that an instrumented build would add.",
    );

    page.heading("The graphs").text(
        "Real graphs are the machine code of functions in which LLVM finds an irreducible loop. \
         \"counts\" are those that ran, weighted by callgrind's jump counts; \"static\" are all of \
         them, weighted by their shape. Generated graphs have 6 to 30 blocks, with weights up to 16 \
         (\"mild\") or 16,384 (\"skewed\"). Graphs that enter an endless loop are left out.",
    );
    let sizes = sets
        .metrics(&[GRAPHS.name, BLOCKS.name])
        .grid(SET, &[By::Metric])?;
    page.grid("Size of each set", &sizes);

    let by_trips = results
        .metric(WORST_ERROR.name)
        .program(BY_TRIPS)
        .grid(METHOD, &[By::Workload])?;
    page.heading("Error")
        .grid("Graphs that are right", &of(RIGHT).grid(SET, METHOD)?)
        .grid("Worst relative error", &of(WORST_ERROR).grid(SET, METHOD)?)
        .text(format!(
            "LLVM never says that it has not converged. Our iteration gets {} graphs wrong, {} of \
             them without saying so.",
            graphs - right(OUR_ITERATION),
            total(of(UNWARNED)),
        ))
        .lines(
            "Error on six blocks: two loops that pass control to each other",
            by_trips
                .points("trips of the shorter loop", "relative error")
                .log_x()
                .log_y(),
        );

    let by_size = results
        .metric(TIME.name)
        .program(BY_SIZE)
        .grid(METHOD, &[By::Workload])?;
    page.heading("Time")
        .text(
            "Building the graph is not timed. Each iterative time includes its starting estimate.",
        )
        .grid("Time for the whole set", &of(TIME).grid(SET, METHOD)?)
        .lines(
            "Time on a generated state machine",
            by_size.points("blocks", "time").log_x().log_y(),
        );

    let generated = |rows: Selection| total(rows.program(GENERATED));
    page.published(Published::new(
        "LLVM exact on 93 of 371 graphs",
        "generated irreducible graphs",
        "llvm/llvm-project#215170",
        format!(
            "its usual method right on {} of {}, its iterative one on {}",
            generated(of(RIGHT).strategy(USUAL)),
            generated(of(GRAPHS)),
            generated(of(RIGHT).strategy(LLVM_ITERATION)),
        ),
    ));
    page.published(Published::new(
        "iterative inference makes programs up to 2 to 5% faster where irreducible loops are hot",
        "production programs",
        "reviews.llvm.org/D103289",
        "not measured: this table judges the frequencies, and compiles nothing with them",
    ));
    Ok(page)
}
