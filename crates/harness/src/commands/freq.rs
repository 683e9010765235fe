//! `layoutlab freq`

use std::path::PathBuf;

use anyhow::{Context, Result};
use flowgraph::Graph;
use serde::Serialize;
use terminal::output;

use crate::cfg_file::{self, CfgFile};

/// Compute how often each block of a graph runs per call, from its branch weights
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  layoutlab freq cfg.json
  layoutlab freq --dot cfg.json | dot -Tsvg > cfg.svg

Prints {\"blocks\": [visits per call]}. The iterative method adds \"converged\".
Weights are relative within a block; its edges share equally if none has a weight above 0.
An endless loop makes 4,096 trips each time that it is entered.")]
pub(crate) struct Args {
    /// How to solve
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    method: Method,
    /// Print the graph with its frequencies in Graphviz's DOT
    #[arg(long)]
    dot: bool,
    #[arg(value_name = "CFG.json", help = cfg_file::HELP)]
    cfg: PathBuf,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Method {
    /// Elimination, to a relative error of at most 1e-9
    #[default]
    Direct,
    /// LLVM's iterative inference, with LLVM's budget
    Iterative,
}

#[derive(Serialize)]
struct Frequencies {
    blocks: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    converged: Option<bool>,
}

impl Method {
    fn solve(self, graph: &Graph, weights: &[f64]) -> Result<Frequencies> {
        if let Self::Direct = self {
            return Ok(Frequencies {
                blocks: bfi::frequencies(graph, weights)?,
                converged: None,
            });
        }
        let iterated = bfi::iterate(graph, weights, &bfi::Budget::default())?;
        if !iterated.converged {
            output::message(format!(
                "warning: the iteration did not converge in {} updates, so the frequencies may \
                 be far off; use --method direct",
                iterated.updates
            ));
        }
        Ok(Frequencies {
            blocks: iterated.frequencies,
            converged: Some(iterated.converged),
        })
    }
}

pub(crate) fn run(args: Args) -> Result<()> {
    let file = CfgFile::read(&args.cfg)?;
    let unsolved = || format!("cannot compute the frequencies of {}", args.cfg.display());
    let weights = file.weights().with_context(unsolved)?;
    let solved = args
        .method
        .solve(&file.graph, &weights)
        .with_context(unsolved)?;
    let visits = &solved.blocks;
    if let Some(block) = visits.iter().position(|&visits| visits == f64::MAX) {
        output::note(format!(
            "frequencies above {:.1e}, such as that of block {block}, are given as that number",
            f64::MAX
        ));
    }
    if !args.dot {
        return output::data(serde_json::to_string(&solved)? + "\n");
    }
    let probabilities = bfi::probabilities(&file.graph, &weights)?;
    output::data(file.dot(
        |block| (visits[block], brief(visits[block])),
        |edge| {
            let probability = probabilities[edge];
            (
                visits[file.graph.source(edge)] * probability,
                format!("{}%", brief(100.0 * probability)),
            )
        },
    ))
}

/// Five significant digits, without trailing zeros.
fn brief(value: f64) -> String {
    let scientific = format!("{value:.4e}");
    match scientific.parse::<f64>() {
        Ok(rounded) if rounded == 0.0 || (1e-3..1e6).contains(&rounded) => rounded.to_string(),
        _ => scientific,
    }
}
