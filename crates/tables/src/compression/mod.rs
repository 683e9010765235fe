//! The compressed size of the linked code in each order, and whether BP's objective predicts it.
//!
//! | file | job |
//! |---|---|
//! | [`greedy`] | the nearest-neighbour order that BP was published against |
//! | [`page`] | the grids and charts |

mod greedy;
mod page;

use std::fs;
use std::process::Command;

use anyhow::Result;
use binary::{Binary, FuncId};
use catalog::Metric;
use host::{files, tools};
use layout::{Options, Strategy};
use pipeline::relink::{Method, Recipe};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use report::Source;

use super::relinked::{self, Bench, Record, grams};
use crate::lab::Lab;
use crate::table::Table;

pub(super) const TABLE: Table = Table {
    name: "compression",
    summary: "size of the code under gzip, zstd and xz in each order, and how well BP's objective predicts it",
    measure,
    page: page::page,
};

const PROGRAMS: &[&str] = &["clang-bootstrap", "ripgrep", "sqlite", "lua"];

const RANDOM: &str = catalog::Strategy::RANDOM.name;
const GREEDY: &str = catalog::Method::GREEDY.name;
const LLD_BP: &str = catalog::Strategy::LLD_BP_COMPRESS.name;
const OURS: &str = catalog::Strategy::BP_COMPRESS.name;
const STRATEGIES: [catalog::Strategy; 3] = [
    catalog::Strategy::RANDOM,
    catalog::Strategy::BP_COMPRESS,
    catalog::Strategy::LLD_BP_COMPRESS,
];

const XZ: Metric = Metric::TEXT_XZ;
const OBJECTIVE: Metric = Metric::cost("log_gap_cost", "bits", Source::Computed);

/// The strings of the objective are as long as lld's.
const OBJECTIVE_GRAM_BYTES: usize = 4;
const GREEDY_GRAM_BYTES: usize = 5;

fn measure(lab: &Lab) -> Result<()> {
    let xz_version = lab.tool("xz")?;
    let seed = lab.seed("spoilt orders", 1);
    for program in relinked::programs(lab, PROGRAMS)? {
        let bench = Bench::open(lab, program, Record::Traces)?;
        let layouts = bench.link(lab, &STRATEGIES, recipes(&bench, seed))?;
        let sizes = bench.compressed(&layouts)?;
        let xz = bench.score("Compressing with xz", &layouts, &xz_version, |linked| {
            xz_size(linked.text())
        })?;
        let costs = bench.score(
            "Computing the objective",
            &layouts,
            &bench.digest,
            objective,
        )?;
        for (at, layout) in layouts.iter().enumerate() {
            lab.at(&bench.program.name, "", &layout.name)
                .add(Metric::TEXT_GZIP, sizes[at].0 as f64)
                .add(Metric::TEXT_ZSTD, sizes[at].1 as f64)
                .add(XZ, xz[at] as f64)
                .add(OBJECTIVE, costs[at]);
        }
    }
    Ok(())
}

/// The greedy order, and three more on which the objective might mislead.
fn recipes(bench: &Bench, seed: u64) -> Vec<Recipe<'_>> {
    type Order = fn(&Binary, &mut ChaCha8Rng) -> Result<Vec<FuncId>>;
    let orders: [(&str, Order); 4] = [
        (GREEDY, |binary, _| greedy_order(binary)),
        ("input@by size", |binary, _| {
            let mut order = order_by(binary, Strategy::Input)?;
            order.sort_by_key(|&id| binary.function(id).size);
            Ok(order)
        }),
        ("bp-compress@in runs of 16", |binary, random| {
            let order = order_by(binary, Strategy::BpCompress)?;
            let mut runs = Vec::from_iter(order.chunks(16));
            runs.shuffle(random);
            Ok(runs.concat())
        }),
        ("bp-compress@10% moved", |binary, random| {
            let mut order = order_by(binary, Strategy::BpCompress)?;
            let mut anywhere = |order: &[FuncId]| random.random_range(0..order.len());
            for _ in 0..order.len() / 20 {
                let (one, other) = (anywhere(&order), anywhere(&order));
                order.swap(one, other);
            }
            Ok(order)
        }),
    ];
    let recipe = |(name, order): (&str, Order)| {
        let order = move |binary: &Binary| order(binary, &mut ChaCha8Rng::seed_from_u64(seed));
        bench.recipe(name, Method::Listed(Box::new(order)))
    };
    orders.map(recipe).into()
}

fn order_by(binary: &Binary, strategy: Strategy) -> Result<Vec<FuncId>> {
    Ok(layout::order(binary, &[], strategy, &Options::default())?)
}

fn greedy_order(binary: &Binary) -> Result<Vec<FuncId>> {
    let functions = order_by(binary, Strategy::Input)?;
    let graph = grams::graph(binary, &functions, GREEDY_GRAM_BYTES)?;
    let order = greedy::order(&Vec::from_iter(graph.items()));
    Ok(order.into_iter().map(|at| functions[at]).collect())
}

/// Of the order that the linked binary shows.
fn objective(linked: &Binary) -> Result<f64> {
    let graph = grams::graph(linked, &grams::orderable(linked), OBJECTIVE_GRAM_BYTES)?;
    grams::bits_per_gap(&graph, &Vec::from_iter(0..graph.len() as u32))
}

/// At the default level, and in one block.
fn xz_size(bytes: &[u8]) -> Result<u64> {
    let folder = host::scratch::ScratchFolder::new()?;
    files::write_whole(&folder.path().join("code"), bytes)?;
    let mut xz = Command::new("xz");
    xz.current_dir(&folder).args(["-6", "--threads=1", "code"]);
    xz.env_remove("XZ_OPT").env_remove("XZ_DEFAULTS");
    tools::run(xz, "compressing with xz", tools::GENEROUS_TIMEOUT)?;
    Ok(fs::metadata(folder.path().join("code.xz"))?.len())
}
