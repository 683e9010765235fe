//! Block frequencies from branch probabilities, on any control-flow graph.
//!
//! A block's frequency is how often it runs per call: 1 if it is the entry, plus what each edge
//! into it brings.
//!
//! ```
//! // The loop of blocks 1 and 2 is irreducible: it is entered at both.
//! let graph = flowgraph::Graph::new(4, [(0, 1), (0, 2), (1, 2), (2, 1), (2, 3)])?;
//! let weights = [1.0, 3.0, 1.0, 3.0, 1.0];
//!
//! let visits = bfi::frequencies(&graph, &weights)?;
//! assert_eq!(visits, [1.0, 3.25, 4.0, 1.0]);
//! bfi::check(&graph, &weights, &visits, 1e-12)?;
//!
//! let iterated = bfi::iterate(&graph, &weights, &bfi::Budget::default())?;
//! assert!(iterated.converged && (iterated.frequencies[1] - 3.25).abs() < 1e-9);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | item | its job |
//! |---|---|
//! | [`frequencies`] | solves the equations directly, to a relative error of at most 1e-9 |
//! | [`iterate`] | LLVM's iterative inference, which here says whether it converged |
//! | [`static_weights`] | guesses weights from loops and cold ends, when there is no profile |
//! | [`probabilities`] | turns weights into probabilities, as the solvers do |
//! | [`check()`] | judges any frequencies, sharing no code with the solvers |
//! | `exact_frequencies` | the answer in rational arithmetic, with the cargo feature `exact` |
//!
//! | module | its job |
//! |---|---|
//! | `chain` | turns weights into a Markov chain in which every call ends |
//! | `direct` | eliminates blocks, and iterates on what is too dense for that |
//! | `iterative` | relaxes with a work list, from an estimate made loop by loop |
//! | `loops`, `heuristics` | the nesting of loops in any graph, and the weights guessed from it |
//! | `wide` | numbers with no limit on their range |
//! | `check`, `exact` | the two judges |
//!
//! The crate is deterministic, does no I/O, starts no thread and never recurses.

#![forbid(unsafe_code)]

mod chain;
mod check;
mod direct;
mod error;
#[cfg(feature = "exact")]
mod exact;
mod heuristics;
mod iterative;
mod loops;
mod wide;

pub use chain::probabilities;
pub use check::{CheckError, check};
pub use direct::frequencies;
pub use error::Error;
#[cfg(feature = "exact")]
pub use exact::exact_frequencies;
pub use heuristics::static_weights;
pub use iterative::{Budget, Iterated, iterate};

/// The mean number of trips through an endless loop, as in LLVM's usual method.
///
/// A loop is endless if no edge of positive probability leaves it. Its head is the
/// lowest-numbered block at which it is entered, and each return to the head ends the call with
/// probability 1/4096. Loops inside it keep their own trip counts.
const ENDLESS_TRIPS: f64 = 4096.0;
