//! Each algorithm's time over LLVM's on the same input, which depends little on the machine.

use std::fmt::Write;
use std::hint::black_box;
use std::time::Instant;

use anyhow::{Context, Result};
use catalog::Metric;
use host::Watcher;
use report::{By, Page, Results, Source};
use terminal::Terminal;

use super::MADE_UP;
use super::functions::Function;
use super::program::Program;
use crate::lab::Lab;
use crate::table::Table;
use crate::{claim, oracles};

pub(crate) const TABLE: Table = Table {
    name: "speed",
    summary: "every algorithm's time over LLVM's, to hold against a baseline",
    measure,
    page,
};

const RATIO: Metric = Metric::cost("time_over_llvm", "ratio", Source::Clock);
const ROUNDS: u32 = 11;

/// One algorithm, and the same question put to its oracle.
struct Race<'a> {
    name: &'static str,
    oracle: &'static str,
    args: Vec<String>,
    input: String,
    /// Of the oracle's lines, the first that starts with nanoseconds, and the step to the next.
    timed_lines: (usize, usize),
    ours: Box<dyn Fn() -> Result<()> + 'a>,
}

const FIRST_LINE: (usize, usize) = (0, usize::MAX);
const EVERY_LINE: (usize, usize) = (0, 1);

fn measure(lab: &Lab) -> Result<()> {
    lab.note_debug_build();
    let random = &mut super::random(lab);
    let program = Program::new(200, random)?;
    let runs = Vec::from_iter((0..4).map(|_| program.execute(random).run));
    let functions = (0..300).map(|at| Function::new(4 + at % 150, random));
    let functions = functions.collect::<Result<Vec<_>>>()?;
    let samples = Vec::from_iter(functions.iter().map(|function| function.samples(random)));
    let races = [
        partitioning(program.utilities()?)?,
        cdsort(&program, &profile::merged_calls(&runs))?,
        ext_tsp(&functions)?,
        inference(&functions, &samples)?,
        frequencies(&functions)?,
        #[cfg(feature = "llvm")]
        inline_features(super::ir::Ir::new(&functions, random)?),
    ];
    for race in races {
        let oracle = lab.oracle(race.oracle)?;
        let args = Vec::from_iter(race.args.iter().map(String::as_str));
        let progress = Terminal.begin(&format!("Timing {}", race.name), ROUNDS as usize);
        for round in 0..ROUNDS {
            let answer = progress.step("", || oracles::ask(&oracle, &args, &race.input))?;
            let (first, step) = race.timed_lines;
            let nanoseconds = |line: &str| line.split_whitespace().next()?.parse::<f64>().ok();
            let theirs: Option<f64> = answer
                .lines()
                .skip(first)
                .step_by(step)
                .map(nanoseconds)
                .sum();
            let theirs = theirs.with_context(|| format!("{} gave no time", oracle.display()))?;
            let start = Instant::now();
            (race.ours)()?;
            let ours = start.elapsed().as_nanos() as f64;
            (lab.at("algorithms", MADE_UP, race.name).run(round)).add(RATIO, ours / theirs);
        }
    }
    Ok(())
}

fn partitioning(graph: bp::Graph) -> Result<Race<'static>> {
    Ok(Race {
        name: "bp",
        oracle: "bp",
        args: Vec::new(),
        input: oracles::bp_input(&graph)?,
        timed_lines: FIRST_LINE,
        ours: Box::new(move || {
            black_box(bp::order(&graph, &bp::Config::default()));
            Ok(())
        }),
    })
}

fn cdsort(program: &Program, calls: &[profile::Call]) -> Result<Race<'static>> {
    let (functions, config) = (program.binary.functions(), c3::CdsortConfig::default());
    let mut graph = c3::CallGraph::new();
    let ids = Vec::from_iter(
        functions
            .iter()
            .map(|function| graph.add_function(function.size)),
    );
    let calls = Vec::from_iter(calls.iter().filter(|call| call.caller != call.callee));
    let (mut entries, mut lines) = (vec![0; functions.len()], String::new());
    for call in &calls {
        let (caller, callee) = (call.caller.index(), call.callee.index());
        graph.add_call_at(ids[caller], ids[callee], call.count, 0);
        entries[callee] += call.count;
        writeln!(lines, "{caller} {callee} {} 0", call.count)?;
    }
    let mut input = format!(
        "{} {} {} {} {}\n{} {}\n",
        config.cache_entries,
        config.cache_entry_bytes,
        config.max_chain_len,
        config.distance_power,
        config.frequency_scale,
        functions.len(),
        calls.len()
    );
    for (function, entries) in functions.iter().zip(entries) {
        writeln!(input, "{} {entries}", function.size)?;
    }
    Ok(Race {
        name: "cdsort",
        oracle: "cdsort",
        args: Vec::new(),
        input: input + &lines,
        timed_lines: FIRST_LINE,
        ours: Box::new(move || {
            black_box(c3::cdsort(&graph, &config));
            Ok(())
        }),
    })
}

/// For each function: its numbers of blocks and edges, `block` of each block, then each edge with
/// `edge` of its count.
fn graphs(
    functions: &[Function],
    blocks: impl Fn(usize) -> Vec<String>,
    edge: fn(u64) -> u64,
) -> Result<String> {
    let mut input = String::new();
    for (at, function) in functions.iter().enumerate() {
        let (block_count, edge_count) = (function.blocks.len(), function.edges.len());
        writeln!(
            input,
            "{block_count} {edge_count}\n{}",
            blocks(at).join(" ")
        )?;
        for jump in function.jumps() {
            writeln!(input, "{} {} {}", jump.from, jump.to, edge(jump.count))?;
        }
    }
    Ok(input)
}

fn ext_tsp(functions: &[Function]) -> Result<Race<'_>> {
    let shapes = Vec::from_iter(functions.iter().map(|f| (f.sizes(), &f.blocks, f.jumps())));
    let blocks = |at: usize| {
        let pairs = shapes[at].0.iter().zip(shapes[at].1);
        pairs
            .map(|(size, count)| format!("{size} {count}"))
            .collect()
    };
    Ok(Race {
        name: "ext-tsp",
        oracle: "ext_tsp",
        args: Vec::new(),
        input: graphs(functions, blocks, |count| count)?,
        timed_lines: EVERY_LINE,
        ours: Box::new(move || {
            for (sizes, counts, jumps) in &shapes {
                black_box(c3::ext_tsp::order(sizes, counts, jumps)?);
            }
            Ok(())
        }),
    })
}

fn inference<'a>(functions: &'a [Function], samples: &'a [Vec<Option<u64>>]) -> Result<Race<'a>> {
    let sample = |sample: &Option<u64>| sample.map_or("-1".into(), |count| count.to_string());
    let blocks = |at: usize| samples[at].iter().map(sample).collect();
    Ok(Race {
        name: "flowinfer",
        oracle: "profi",
        args: Vec::new(),
        input: graphs(functions, blocks, |_| 0)?,
        timed_lines: EVERY_LINE,
        ours: Box::new(move || {
            let config = flowinfer::Config::llvm();
            for (function, samples) in functions.iter().zip(samples) {
                black_box(flowinfer::infer(&function.graph, samples, &config)?);
            }
            Ok(())
        }),
    })
}

/// Against LLVM's iterative inference.
fn frequencies(functions: &[Function]) -> Result<Race<'_>> {
    let weights = Vec::from_iter(functions.iter().map(Function::weights));
    Ok(Race {
        name: "bfi",
        oracle: "bfi",
        args: Vec::new(),
        input: graphs(functions, |_| Vec::new(), |count| count)?,
        timed_lines: (3, 4),
        ours: Box::new(move || {
            for (function, weights) in functions.iter().zip(&weights) {
                black_box(bfi::frequencies(&function.graph, weights)?);
            }
            Ok(())
        }),
    })
}

/// Both sides start from a module that has been read, and from nothing else.
#[cfg(feature = "llvm")]
fn inline_features(ir: super::ir::Ir) -> Race<'static> {
    let file = ir.file.path().to_string_lossy();
    Race {
        name: "inlinefeat",
        oracle: super::ir::ORACLE,
        args: ["time", &file, "1"].map(String::from).into(),
        input: String::new(),
        timed_lines: FIRST_LINE,
        ours: Box::new(move || {
            black_box(ir.analyse());
            Ok(())
        }),
    }
}

fn page(results: &Results) -> Result<Page> {
    claim::require(results, &[(RATIO, &[])])?;
    let grid = results.all().grid(&[By::Strategy], &[By::Metric])?;
    let is_faster = |row: &&report::Row| row.value.is_some_and(|ratio| ratio < 1.0);
    let (faster, all) = (
        results.all().rows().filter(is_faster).count(),
        grid.rows().len(),
    );
    let mut page = Page::new("Speed of the algorithms", results);
    page.verdict(format!(
        "On made-up inputs, {faster} of {all} algorithms take less time than LLVM's."
    ))
    .grid("Our time over LLVM's, taken in turns; the median", &grid);
    Ok(page)
}
