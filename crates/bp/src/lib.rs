//! Recursive balanced partitioning of items that share utilities.

mod compression;
mod config;
mod error;
mod graph;
mod lists;
mod part;
mod startup;

pub use compression::order_for_compression;
pub use config::Config;
pub use error::Error;
pub use graph::Graph;
pub use startup::{Trace, order_for_startup};

/// Orders the items of `graph` so that those with shared utilities are near each other.
pub fn order(graph: &Graph, config: &Config) -> Vec<u32> {
    part::order(graph, config.max_rounds)
}
