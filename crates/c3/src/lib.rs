//! Code orders from a weighted graph: Pettis-Hansen, C3 and CDSort for functions, Ext-TSP for blocks.
//!
//! Describe the functions and the calls between them, and get back an order that
//! packs hot code together and keeps callers near their callees.
//!
//! ```
//! let mut graph = c3::CallGraph::new();
//! let parse = graph.add_function(900);
//! let unused = graph.add_function(4000);
//! let next_token = graph.add_function(120);
//! let main = graph.add_function(300);
//! graph.add_call(main, parse, 10);
//! graph.add_call(parse, next_token, 5000);
//!
//! assert_eq!(c3::c3(&graph), [main, parse, next_token]);
//!
//! let config = c3::CdsortConfig::default();
//! let order = c3::cdsort(&graph, &config);
//! assert!(!order.contains(&unused));
//!
//! c3::check_order(&graph, &order)?;
//! let as_compiled = [parse, unused, next_token, main];
//! assert!(c3::call_score(&graph, &order, &config)? > c3::call_score(&graph, &as_compiled, &config)?);
//! # Ok::<(), c3::OrderError>(())
//! ```
//!
//! | item | its job |
//! |---|---|
//! | [`CallGraph`] | the input: sizes, calls and, optionally, call offsets |
//! | [`pettis_hansen()`] | joins the chains that call each other most |
//! | [`c3()`] | appends each function to its main caller: lld's `hfsort` order |
//! | [`cdsort()`] | joins chains by a model of cache and distance: lld's `cdsort` order |
//! | [`check_order`], [`call_score`] | judge any order, sharing no code with the three methods |
//! | [`ext_tsp`] | orders the blocks inside one function, and scores such an order |
//!
//! | module | its job |
//! |---|---|
//! | `graph`, `numbering` | the input as it was given, and as lld numbers it |
//! | `pettis_hansen`, `hfsort`, `cdsort`, `ext_tsp` | one method each |
//! | `check` | the judges |
//!
//! An order lists only functions that the profile mentions; a linker puts the others
//! after them. Ties go to what appears first in the calls, as in lld, so the sequence of
//! calls is part of the input and the sequence of [`CallGraph::add_function`] is not.
//! The crate does no I/O and starts no thread, and no size or count can overflow it.

#![forbid(unsafe_code)]

mod cdsort;
mod check;
pub mod ext_tsp;
mod graph;
mod hfsort;
mod numbering;
mod pettis_hansen;

pub use cdsort::{CdsortConfig, cdsort};
pub use check::{OrderError, call_score, check_order};
pub use graph::{CallGraph, FuncId};
pub use hfsort::c3;
pub use pettis_hansen::pettis_hansen;
