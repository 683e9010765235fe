//! A control-flow graph, as the inference crates take it.
//!
//! Blocks and edges are dense indices in input order, and block 0 is the entry. Any shape
//! is allowed: parallel edges, self-loops, no exit, unreachable blocks, and an entry with
//! predecessors.
//!
//! ```
//! // 0 → 1 ⇄ 2 → 3
//! let graph = flowgraph::Graph::new(4, [(0, 1), (1, 2), (2, 1), (2, 3)])?;
//! assert!(graph.successors(2).eq([1, 3]));
//! assert!(graph.is_exit(3));
//!
//! let components = graph.components();
//! assert!(components.iter().eq([&[0][..], &[1, 2], &[3]]));
//! # Ok::<(), flowgraph::Error>(())
//! ```
//!
//! | item | its job |
//! |---|---|
//! | [`Graph`] | the edges into and out of each block |
//! | [`Components`] | strongly connected components, in topological order |
//!
//! Everything takes linear time, and nothing recurses.

#![forbid(unsafe_code)]

mod components;
mod graph;

pub use components::Components;
pub use graph::{Error, Graph};
