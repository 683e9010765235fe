//! The four methods. All of them, and the reference, get the probabilities as LLVM rounded them.

use std::fmt::Write;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use flowgraph::Graph;
use serde::{Deserialize, Serialize};

use super::graphs::Weighted;
use crate::oracles;

pub(super) const USUAL: &str = catalog::Method::LLVM.name;
pub(super) const LLVM_ITERATION: &str = "llvm iterative";
pub(super) const OUR_ITERATION: &str = "ours iterative";
pub(super) const DIRECT: &str = catalog::Method::OURS.name;
pub(super) const METHODS: [&str; 4] = [USUAL, LLVM_ITERATION, OUR_ITERATION, DIRECT];

/// LLVM's integers cannot resolve blocks much below this share of the hottest one.
const RESOLUTION: f64 = 1e-9;

#[derive(Serialize, Deserialize)]
pub(super) struct Verdict {
    /// The greatest relative error of any block.
    pub error: f64,
    pub has_warned: bool,
}

struct Solution {
    frequencies: Vec<f64>,
    nanoseconds: f64,
    has_warned: bool,
}

/// A graph with what the oracle said about it.
struct Asked {
    graph: Graph,
    is_irreducible: bool,
    weights: Vec<f64>,
    llvm: [Solution; 2],
}

fn ask_llvm(oracle: &Path, graphs: &[Weighted]) -> Result<Vec<Asked>> {
    let mut input = String::new();
    for graph in graphs {
        writeln!(input, "{} {}", graph.blocks, graph.edges.len())?;
        for (from, to, weight) in &graph.edges {
            writeln!(input, "{from} {to} {weight}")?;
        }
    }
    let output = oracles::ask(oracle, &[], &input)?;
    let mut lines = output.lines();
    let mut numbers = |count: usize| -> Result<Vec<f64>> {
        let words = lines.next().unwrap_or_default().split_whitespace();
        let numbers: Vec<f64> = words.map(str::parse).collect::<Result<_, _>>()?;
        ensure!(
            numbers.len() == count,
            "the oracle bfi gave an incomplete answer"
        );
        Ok(numbers)
    };
    let solution = |mut numbers: Vec<f64>| Solution {
        nanoseconds: numbers.remove(0),
        frequencies: numbers,
        has_warned: false,
    };
    let asked = |graph: &Weighted| {
        Ok(Asked {
            graph: graph.graph()?,
            is_irreducible: numbers(1)? == [1.0],
            weights: numbers(graph.edges.len())?,
            llvm: [numbers(graph.blocks + 1)?, numbers(graph.blocks + 1)?].map(solution),
        })
    };
    graphs.iter().map(asked).collect()
}

/// Each block's visits per call, with `-use-iterative-bfi-inference`.
pub(crate) fn iterated_by_llvm(oracle: &Path, graphs: &[Weighted]) -> Result<Vec<Vec<f64>>> {
    let answers = ask_llvm(oracle, graphs)?.into_iter();
    Ok(answers
        .map(
            |Asked {
                 llvm: [_, iterated],
                 ..
             }| iterated.frequencies,
        )
        .collect())
}

impl Asked {
    /// In the order of [`METHODS`].
    fn solutions(self) -> Result<[Solution; METHODS.len()]> {
        let timed = |solve: &dyn Fn() -> Result<(Vec<f64>, bool)>| -> Result<Solution> {
            let start = Instant::now();
            let (frequencies, has_warned) = solve()?;
            Ok(Solution {
                nanoseconds: start.elapsed().as_nanos() as f64,
                frequencies,
                has_warned,
            })
        };
        let iterated = timed(&|| {
            let iterated = bfi::iterate(&self.graph, &self.weights, &bfi::Budget::default())?;
            Ok((iterated.frequencies, !iterated.converged))
        })?;
        let direct = timed(&|| Ok((bfi::frequencies(&self.graph, &self.weights)?, false)))?;
        let [usual, llvm_iterated] = self.llvm;
        Ok([usual, llvm_iterated, iterated, direct])
    }
}

/// The position and the verdicts of each irreducible graph. One that enters an endless loop is
/// left out, since the methods differ there by design.
pub(super) fn judge(
    oracle: &Path,
    graphs: &[Weighted],
) -> Result<Vec<(usize, [Verdict; METHODS.len()])>> {
    let mut judged = Vec::new();
    for (index, asked) in ask_llvm(oracle, graphs)?.into_iter().enumerate() {
        if !asked.is_irreducible {
            continue;
        }
        let exact = bfi::exact_frequencies(&asked.graph, &asked.weights)?;
        let exits = (0..exact.len()).filter(|&block| asked.graph.is_exit(block));
        if exits.map(|block| exact[block]).sum::<f64>() < 1.0 - 1e-12 {
            continue;
        }
        let resolved = RESOLUTION * exact.iter().copied().fold(0.0, f64::max);
        let verdict = |solution: Solution, least: f64| {
            let blocks = solution.frequencies.iter().zip(&exact);
            let errors = blocks
                .filter(|&(_, &exact)| exact > least)
                .map(|(value, exact)| (value - exact).abs() / exact);
            Verdict {
                error: errors.fold(0.0, f64::max),
                has_warned: solution.has_warned,
            }
        };
        let [usual, llvm_iterated, iterated, direct] = asked.solutions()?;
        let [first, second, third] =
            [usual, llvm_iterated, iterated].map(|one| verdict(one, resolved));
        judged.push((index, [first, second, third, verdict(direct, 0.0)]));
    }
    Ok(judged)
}

/// The time that each method takes for all the graphs.
pub(super) fn milliseconds(oracle: &Path, graphs: &[Weighted]) -> Result<[f64; METHODS.len()]> {
    let mut totals = [0.0; METHODS.len()];
    for asked in ask_llvm(oracle, graphs)? {
        for (total, solution) in totals.iter_mut().zip(asked.solutions()?) {
            *total += solution.nanoseconds / 1e6;
        }
    }
    Ok(totals)
}
