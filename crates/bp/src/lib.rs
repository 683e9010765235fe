//! Recursive balanced partitioning: orders items so that those which share *utilities* are near
//! each other (Dhulipala et al., KDD 2016).
//!
//! A linker can use it to order functions. If a utility is "runs early in this trace", the program
//! touches fewer pages as it starts; if it is "contains this string", the program compresses
//! better. The crate does no I/O and runs on the current [rayon] pool. A seed gives the same order
//! at any thread count.
//!
//! ```
//! use bp::{Config, Graph, Trace, check};
//!
//! // Even items share utility 7, and odd ones utility 9.
//! let mut graph = Graph::new();
//! for utility in [7, 9, 7, 9, 7, 9] {
//!     graph.add_item([utility])?;
//! }
//! let config = Config::default();
//! let order = bp::order(&graph, &config);
//! assert_eq!(check::log_gap_cost(&graph, &[0, 1, 2, 3, 4, 5])?, 4.0);
//! assert_eq!(check::log_gap_cost(&graph, &order)?, 0.0);
//!
//! // Function 3 starts both runs, and function 1 never runs.
//! let traces = [
//!     Trace { weight: 1.0, items: vec![3, 0] },
//!     Trace { weight: 2.0, items: vec![3, 2] },
//! ];
//! assert_eq!(bp::order_for_startup(&[64; 4], &traces, &config)?, [3, 2, 0]);
//!
//! let contents: [&[u8]; 4] = [b"push rbp; ret", b"0123456789", b"push rbp; jmp", b"0123456700"];
//! let order = bp::order_for_compression(&contents, &config)?;
//! assert_eq!(order[0] % 2, order[1] % 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | order any [`Graph`] | [`order`] |
//! | order functions by [`Trace`]s | [`order_for_startup`] |
//! | order functions or data by their bytes | [`order_for_compression`] |
//! | judge an order | [`check`] |
//!
//! # Map of the source
//!
//! | File | Job |
//! |---|---|
//! | `bisect` | the recursion and its threads |
//! | `part` | a subproblem, without useless and repeated utilities |
//! | `members` | who has a utility, in one word; finds the useless and the repeated |
//! | `cut` | two sides, and the gain of each move |
//! | `exchange`, `drift` | improve a cut: by pairs if it must stay even, else by single items |
//! | `join` | turns two ordered halves to face each other |
//! | `startup`, `compression` | make utilities from traces and from bytes |
//! | `check` | the costs, computed apart from the solver |
//! | `lists`, `logs`, `mix` | flat lists, logarithms, hashing |
//! | `x86_64` | the page size that `startup` assumes |

#![forbid(unsafe_code)]

mod bisect;
pub mod check;
mod compression;
mod config;
mod cut;
mod drift;
mod error;
mod exchange;
mod graph;
mod join;
mod lists;
mod logs;
mod members;
mod mix;
mod part;
mod startup;
mod x86_64;

pub use compression::order_for_compression;
pub use config::Config;
pub use error::Error;
pub use graph::Graph;
pub use startup::{Trace, order_for_startup};

use bisect::{Balance, Bisector};
use part::Part;

/// Orders the items of `graph` so that those with shared utilities are near each other.
///
/// Returns each item's number once. The cuts start from the order in which the items were added,
/// and a graph without shared utilities keeps that order.
pub fn order(graph: &Graph, config: &Config) -> Vec<u32> {
    let sizes = std::iter::repeat_n(1, graph.len());
    let part = Part::from_labels(graph.labels.clone(), |label| graph.weight(label), sizes);
    Bisector::new(part.len(), Balance::Even, config).order(&part)
}
