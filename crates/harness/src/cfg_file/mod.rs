//! `CFG.json`, which `infer` and `freq` read, and the DOT drawing that both can print.
//!
//! ```json
//! {"blocks": [{"samples": 100}, {"samples": null}], "edges": [{"from": 0, "to": 1, "weight": 3}]}
//! ```

mod dot;
mod json;

use std::io;
use std::path::Path;

use anyhow::{Context, Result, bail};
use flowgraph::Graph;
use terminal::output;
use textfile::Limit;

const LIMIT: Limit = Limit::new(256, "give one function at a time");

/// The format, for the help of a command that reads it.
pub(crate) const HELP: &str = r#"The graph, or - for standard input:
{"blocks": [{"samples": 9}, {"samples": null}], "edges": [{"from": 0, "to": 1, "weight": 3}]}
Block 0 is the entry. At most 1,000,000 blocks, 4,000,000 edges and 256 MiB"#;

pub(crate) struct CfgFile {
    pub(crate) graph: Graph,
    /// Per block; `None` is unknown.
    pub(crate) samples: Vec<Option<u64>>,
    weights: Vec<Option<f64>>,
    names: Vec<Option<String>>,
}

impl CfgFile {
    /// Reads a file, or standard input for `-`.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let read = || {
            json::parse(&match path == "-" {
                true => textfile::read_from(io::stdin(), LIMIT)?,
                false => textfile::read(path, LIMIT)?,
            })
        };
        let (file, unknown_field) =
            read().with_context(|| format!("cannot read the graph {}", path.display()))?;
        if let Some(field) = unknown_field {
            output::note(host::text::printable(&format!(
                "ignoring unknown fields, such as {field}"
            )));
        }
        Ok(file)
    }

    /// A weight for each edge. A block's edges share equally if none of them has one.
    pub(crate) fn weights(&self) -> Result<Vec<f64>> {
        for block in 0..self.graph.blocks() {
            let mut edges = self.graph.out_edges(block);
            if edges.clone().any(|edge| self.weights[edge].is_some())
                && let Some(edge) = edges.find(|&edge| self.weights[edge].is_none())
            {
                bail!(
                    "edge {edge} has no `weight`, but another edge from block {block} has; \
                     give a weight to all of a block's edges, or to none"
                );
            }
        }
        Ok(self
            .weights
            .iter()
            .map(|weight| weight.unwrap_or(1.0))
            .collect())
    }
}
