//! The time of balanced partitioning against the number of functions, and its quality against the
//! depth and the rounds that it is allowed: LLVM's and ours.

mod page;

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use bp::{Config, Graph};
use catalog::Metric;
use measure::timing;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use report::Source;

use super::oracles;
use super::relinked::grams;
use crate::lab::Lab;
use crate::table::Table;

pub(super) const TABLE: Table = Table {
    name: "bp-scaling",
    summary: "time of balanced partitioning up to a million functions, and its quality by depth and rounds: LLVM's and ours",
    measure,
    page: page::page,
};

const LLVM: &str = catalog::Method::LLVM.name;
const OURS: &str = catalog::Method::OURS.name;

const TIME: Metric = Metric::cost("time", "ms", Source::Clock);
const COST: Metric = Metric::cost("log_gap_cost", "bits", Source::Computed);

/// The program of the rows whose workload is a number of functions.
const BY_SIZE: &str = "generated, by size";
/// Functions, and the rounds in which they are timed.
const SIZES: [(u32, u32); 4] = [(1000, 9), (10_000, 9), (100_000, 5), (1_000_000, 3)];
const UTILITIES_EACH: usize = 12;
const GRAM_BYTES: usize = 4;

/// A setting that is varied. The program of its rows is "GRAPH, by NAME", and their workload its value.
struct Limit {
    name: &'static str,
    values: &'static [u32],
    set: fn(&mut Config, u32),
}

const LIMITS: [Limit; 2] = [
    Limit {
        name: "depth",
        values: &[1, 2, 4, 6, 8, 10, 12, 15, 18],
        set: |config, depth| config.max_depth = depth,
    },
    Limit {
        name: "rounds",
        values: &[1, 2, 3, 5, 10, 20, 40],
        set: |config, rounds| config.max_rounds = rounds,
    },
];

fn measure(lab: &Lab) -> Result<()> {
    let oracle = lab.oracle("bp")?;
    lab.note_debug_build();
    let seed = lab.seed("generated graphs", 1);
    let (sizes, varied) = if lab.quick {
        (&SIZES[..2], 2000)
    } else {
        (&SIZES[..], 20_000)
    };
    vary_limits(
        lab,
        &oracle,
        &format!("{varied} generated functions"),
        &generated(varied, seed)?,
    )?;
    if !lab.quick {
        let sqlite = lab.dataset("sqlite")?;
        let binary = binary::Binary::open(&sqlite.binary)?;
        let graph = grams::graph(&binary, &grams::orderable(&binary), GRAM_BYTES)?;
        vary_limits(
            lab,
            &oracle,
            &format!("{} functions of sqlite", graph.len()),
            &graph,
        )?;
    }
    for &(functions, rounds) in sizes {
        let rounds = if lab.quick { 3 } else { rounds };
        let turns = timing::schedule(rounds, 2, lab.seed("interleaving", 0));
        let step = format!("timing {functions} functions");
        let measured: Vec<Outcome> = lab.step(&step, &oracle, |_| {
            let graph = generated(functions, seed)?;
            let turn = |&(_, who): &(u32, usize)| match who {
                0 => by_llvm(&oracle, &[], &graph),
                _ => by_us(&Config::default(), &graph),
            };
            turns.iter().map(turn).collect()
        })?;
        let size = functions.to_string();
        let mut measured = Vec::from_iter(turns.into_iter().zip(measured));
        measured.sort_by_key(|&((round, who), _)| (who, round));
        for ((round, who), (time, cost)) in measured {
            let place = lab
                .at(BY_SIZE, &size, [LLVM, OURS][who])
                .run(round)
                .add(TIME, time);
            if round == 0 {
                place.add(COST, cost);
            }
        }
    }
    Ok(())
}

fn vary_limits(lab: &Lab, oracle: &Path, subject: &str, graph: &Graph) -> Result<()> {
    for limit in &LIMITS {
        let program = format!("{subject}, by {}", limit.name);
        let inputs = (oracle, Vec::from_iter(graph.items()));
        let costs: Vec<[f64; 2]> = lab.step(&format!("ordering {program}"), inputs, |_| {
            let both = |&value: &u32| {
                let mut config = Config::default();
                (limit.set)(&mut config, value);
                let (_, theirs) = by_llvm(oracle, &[limit.name, &value.to_string()], graph)?;
                Ok([theirs, by_us(&config, graph)?.1])
            };
            limit.values.iter().map(both).collect()
        })?;
        for (value, costs) in limit.values.iter().zip(costs) {
            for (method, cost) in [LLVM, OURS].into_iter().zip(costs) {
                lab.at(&program, &value.to_string(), method).add(COST, cost);
            }
        }
    }
    Ok(())
}

/// The milliseconds of the ordering alone, and the cost of the order.
type Outcome = (f64, f64);

fn by_llvm(oracle: &Path, args: &[&str], graph: &Graph) -> Result<Outcome> {
    let answer = oracles::ask(oracle, args, &oracles::bp_input(graph)?)?;
    let mut lines = answer.lines();
    let nanoseconds: f64 = lines.next().context("LLVM gave no time")?.parse()?;
    let order = lines.map(str::parse).collect::<Result<Vec<u32>, _>>()?;
    Ok((nanoseconds / 1e6, grams::bits_per_gap(graph, &order)?))
}

fn by_us(config: &Config, graph: &Graph) -> Result<Outcome> {
    let start = Instant::now();
    let order = bp::order(graph, config);
    let milliseconds = start.elapsed().as_secs_f64() * 1e3;
    Ok((milliseconds, grams::bits_per_gap(graph, &order)?))
}

/// Each function has a hidden place on a line, and draws its utilities from around that place: most
/// from close by, and ever fewer from ever wider stretches.
fn generated(functions: u32, seed: u64) -> Result<Graph> {
    let (mut graph, mut random) = (Graph::new(), ChaCha8Rng::seed_from_u64(seed));
    for _ in 0..functions {
        let place = random.random_range(0..functions);
        let utilities: [u32; UTILITIES_EACH] = std::array::from_fn(|_| {
            let doublings = 2 * random.random::<u32>().leading_zeros().min(12);
            let stretch = 32 << doublings;
            (place / stretch * stretch + random.random_range(0..stretch)) % functions
        });
        graph.add_item(utilities)?;
    }
    Ok(graph)
}
