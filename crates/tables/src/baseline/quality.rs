//! How good each algorithm's answer is. Every value is the same in every run.

use std::collections::{BTreeSet, VecDeque};

use anyhow::Result;
use binary::{Binary, FuncId};
use catalog::Metric;
use counts::{Event, Samples};
use flowinfer::Config;
use layout::{Options, PAGE_BYTES, Strategy};
use rand::Rng;
use report::{By, Page, Results, Source};

use super::MADE_UP;
use super::functions::Function;
use super::program::{Execution, Program};
use crate::lab::Lab;
use crate::table::Table;

pub(crate) const TABLE: Table = Table {
    name: "quality",
    summary: "every algorithm's quality on made-up inputs, to hold against a baseline",
    measure,
    page,
};

const AREA: Metric = Metric::cost("page_fault_area", "count", Source::Computed);
const MISSES: Metric = Metric::ITLB_SIMULATED;
const GZIP: Metric = Metric::TEXT_GZIP;
const GAPS: Metric = Metric::cost("log_gap_cost", "count", Source::Computed);
const SCORE: Metric = Metric::merit("ext_tsp_score", "count", Source::Computed);
/// 100% less the overlap with the true block counts, so that 2% of it is a fine threshold.
const MISPLACED: Metric = Metric::cost("misplaced_counts", "%", Source::Computed);
#[cfg(feature = "llvm")]
const UNLIKE: Metric = Metric::cost("calls_unlike_llvm", "count", Source::Computed);

/// Few, since the program is small.
const TLB_ENTRIES: usize = 8;
const INSTRUCTIONS_PER_SAMPLE: u64 = 200;

fn measure(lab: &Lab) -> Result<()> {
    let random = &mut super::random(lab);
    let program = Program::new(80, random)?;
    orders(lab, &program, random)?;
    let graph = program.utilities()?;
    let order = bp::order(&graph, &bp::Config::default());
    let gaps = bp::check::log_gap_cost(&graph, &order)?;
    lab.at("utilities", MADE_UP, "bp").add(GAPS, gaps);

    let functions = (0..200).map(|at| Function::new(4 + at % 60, random));
    let functions = functions.collect::<Result<Vec<_>>>()?;
    let mut score = 0.0;
    for function in &functions {
        let (sizes, jumps) = (function.sizes(), function.jumps());
        let order = c3::ext_tsp::order(&sizes, &function.blocks, &jumps)?;
        score += c3::ext_tsp::score(&order, &sizes, &jumps)?;
    }
    lab.at("blocks", MADE_UP, "ext-tsp").add(SCORE, score);
    inference(lab, &functions, random)?;
    let calls = misplaced(super::calls::overlap(&functions, random)?);
    (lab.at("calls", MADE_UP, "from timer samples")).add(MISPLACED, calls);
    #[cfg(feature = "llvm")]
    {
        let unlike = super::ir::Ir::new(&functions, random)?.calls_unlike_llvm(lab)?;
        (lab.at("inlining", MADE_UP, "inlinefeat")).add(UNLIKE, unlike as f64);
    }
    #[cfg(not(feature = "llvm"))]
    lab.lacks("inlinefeat", "it needs `--features llvm`");
    Ok(())
}

/// Rounded, so that the last digits of an exact method are no regression.
fn misplaced(overlap: f64) -> f64 {
    ((1e6 * (1.0 - overlap)).round() / 1e4).abs()
}

/// Every strategy, scored on runs that it has not seen.
fn orders(lab: &Lab, program: &Program, random: &mut impl Rng) -> Result<()> {
    let binary = &program.binary;
    let training = Vec::from_iter((0..8).map(|_| program.execute(random).run));
    let tests = Vec::from_iter((0..8).map(|_| program.execute(random)));
    for &strategy in Strategy::ALL {
        let mut order = layout::order(binary, &training, strategy, &Options::default())?;
        let listed = BTreeSet::from_iter(order.iter().copied());
        order.extend(binary.ids().filter(|id| !listed.contains(id)));
        let (mut pages, mut text) = (vec![0; order.len()], Vec::new());
        for &id in &order {
            pages[id.index()] = text.len() as u64 / PAGE_BYTES;
            text.extend_from_slice(binary.code(id));
        }
        let page_of = |id: &FuncId| pages[id.index()];
        let total = |of: &dyn Fn(&Execution) -> usize| tests.iter().map(of).sum::<usize>() as f64;
        lab.at("functions", MADE_UP, strategy.name())
            .add(
                AREA,
                total(&|test| area(test.run.trace.iter().map(page_of))),
            )
            .add(
                MISSES,
                total(&|test| misses(test.visits.iter().map(page_of))),
            )
            .add(GZIP, layout::gzip_size(&text) as f64);
    }
    Ok(())
}

fn area(pages: impl Iterator<Item = u64>) -> usize {
    let mut touched = BTreeSet::new();
    let so_far = pages.map(|page| {
        touched.insert(page);
        touched.len()
    });
    so_far.sum()
}

fn misses(pages: impl Iterator<Item = u64>) -> usize {
    let mut recent = VecDeque::new();
    let is_miss = |&page: &u64| {
        let hit = recent.iter().position(|&kept| kept == page);
        recent.remove(hit.unwrap_or(TLB_ENTRIES - 1));
        recent.push_front(page);
        hit.is_none()
    };
    pages.filter(is_miss).count()
}

fn inference(lab: &Lab, functions: &[Function], random: &mut impl Rng) -> Result<()> {
    let floats = |counts: &[u64]| Vec::from_iter(counts.iter().map(|&count| count as f64));
    let score = |method: &str, estimate: &dyn Fn(usize, &Function) -> Result<Vec<f64>>| {
        let mut overlap = 0.0;
        for (at, function) in functions.iter().enumerate() {
            overlap += counts::overlap(&estimate(at, function)?, &floats(&function.blocks));
        }
        let overlap = overlap / functions.len() as f64;
        (lab.at("counts", MADE_UP, method)).add(MISPLACED, misplaced(overlap));
        anyhow::Ok(())
    };
    let samples = Vec::from_iter(functions.iter().map(|function| function.samples(random)));
    for (method, config) in [
        ("flowinfer", Config::default()),
        ("flowinfer, LLVM's costs", Config::llvm()),
    ] {
        score(method, &|at, function| {
            let flow = flowinfer::infer(&function.graph, &samples[at], &config)?;
            Ok(floats(&flow.blocks))
        })?;
    }
    score("bfi, direct", &|_, function| {
        Ok(bfi::frequencies(&function.graph, &function.weights())?)
    })?;
    score("bfi, iterative", &|_, function| {
        let budget = bfi::Budget::default();
        Ok(bfi::iterate(&function.graph, &function.weights(), &budget)?.frequencies)
    })?;
    score("bfi, static weights", &|_, Function { graph, .. }| {
        let weights = bfi::static_weights(graph, &vec![false; graph.blocks()]);
        Ok(bfi::frequencies(graph, &weights)?)
    })?;

    let binary = super::assemble(functions.iter().map(|function| function.assembly(&[])))?;
    let hits = timer_samples(&binary, functions, random)?;
    let estimates = counts::estimate_blocks(&binary, &Vec::from_iter(binary.ids()), &hits);
    score("from timer samples", &|at, _| {
        Ok(estimates[at].blocks.clone())
    })
}

/// As if all instructions took the same time.
fn timer_samples(
    binary: &Binary,
    functions: &[Function],
    random: &mut impl Rng,
) -> Result<Samples> {
    let (control_flow, mut hits) = (binary.control_flow(), Vec::new());
    for (id, function) in binary.ids().zip(functions) {
        for instruction in function.recovered(&control_flow, id)?.instructions {
            let executions = 0..function.blocks[instruction.block as usize];
            let seen = executions.filter(|_| random.random_range(0..INSTRUCTIONS_PER_SAMPLE) == 0);
            hits.push((instruction.address, seen.count() as u64));
        }
    }
    Ok(Samples::new(Event::Cycles, INSTRUCTIONS_PER_SAMPLE, hits))
}

fn page(results: &Results) -> Result<Page> {
    let mut page = Page::new("Quality of the algorithms", results);
    page.verdict("A baseline for layoutlab compare. The inputs are made up, so it says nothing of real programs.");
    for (subject, caption) in [
        (
            "functions",
            "Orders of functions, on runs that they were not trained on",
        ),
        ("utilities", "Balanced partitioning"),
        ("blocks", "Orders of blocks; higher is better"),
        (
            "counts",
            "Block counts: 100% less their overlap with the true ones",
        ),
        ("calls", "Call counts, likewise"),
        ("inlining", "Inline cost features of 1,000 calls"),
    ] {
        let rows = results.all().program(subject);
        if rows.rows().next().is_some() {
            page.grid(caption, &rows.grid(&[By::Strategy], &[By::Metric])?);
        }
    }
    Ok(page)
}
