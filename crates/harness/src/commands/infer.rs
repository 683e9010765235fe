//! `layoutlab infer`

use std::path::PathBuf;

use anyhow::{Context, Result};
use flowinfer::Config;
use serde::Serialize;
use terminal::output;

use crate::cfg_file::{self, CfgFile};

/// Infer block and edge counts that add up, from the noisy samples of a graph's blocks
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  layoutlab infer cfg.json
  layoutlab infer --costs llvm --dot cfg.json | dot -Tsvg > cfg.svg

Prints {\"blocks\": [counts], \"edges\": [counts]}.
Samples of null are no evidence; 0 is evidence that a block is cold. Edge weights are not read.
Runs start at block 0, and end at an exit or in a loop that has no way out.")]
pub(crate) struct Args {
    /// How a departure from the samples is priced
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    costs: Costs,
    /// Do not split flow evenly between equally cheap routes
    #[arg(long)]
    no_even_distribution: bool,
    /// Do not lead a run through each hot loop that nothing enters
    #[arg(long)]
    no_join_components: bool,
    /// Do not split flow evenly between routes of unknown blocks
    #[arg(long)]
    no_rebalance_unknown: bool,
    /// Print the graph with its counts and samples in Graphviz's DOT
    #[arg(long)]
    dot: bool,
    #[arg(value_name = "CFG.json", help = cfg_file::HELP)]
    cfg: PathBuf,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Costs {
    /// By its size relative to the samples
    #[default]
    Default,
    /// At LLVM's fixed prices for each run
    Llvm,
}

#[derive(Serialize)]
struct Counts {
    blocks: Vec<u64>,
    edges: Vec<u64>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let file = CfgFile::read(&args.cfg)?;
    let mut config = match args.costs {
        Costs::Default => Config::default(),
        Costs::Llvm => Config::llvm(),
    };
    config.even_distribution = !args.no_even_distribution;
    config.join_components = !args.no_join_components;
    config.rebalance_unknown = !args.no_rebalance_unknown;
    let flowinfer::Flow { blocks, edges } =
        flowinfer::infer(&file.graph, &file.samples, &config)
            .with_context(|| format!("cannot infer the counts of {}", args.cfg.display()))?;

    // This order puts the blocks that the entry cannot reach before it.
    let order = file.graph.reverse_post_order();
    let unreachable = order.into_iter().take_while(|&block| block != 0);
    if let Some(block) = unreachable
        .filter(|&block| file.samples[block] > Some(0))
        .min()
    {
        output::note(format!(
            "block {block} has samples but gets 0, as no path leads to it from block 0; \
             is an edge missing?"
        ));
    }
    if !args.dot {
        return output::data(serde_json::to_string(&Counts { blocks, edges })? + "\n");
    }
    output::data(file.dot(
        |block| {
            let count = blocks[block];
            let text = match file.samples[block] {
                Some(samples) => format!("{count}\nsampled {samples}"),
                None => format!("{count}\nnot sampled"),
            };
            (count as f64, text)
        },
        |edge| (edges[edge] as f64, edges[edge].to_string()),
    ))
}
