//! Consistent block and edge counts from noisy ones, by minimum-cost flow.
//!
//! Samples of a function's blocks never add up: here 100 runs enter a branch, and its arms
//! show 60 and 30. Inference finds the counts that do add up and stray least from the samples.
//!
//! ```
//! use flowinfer::{Config, Graph};
//!
//! let diamond = Graph::new(4, [(0, 1), (0, 2), (1, 3), (2, 3)])?;
//!
//! let flow = flowinfer::infer(&diamond, &[100, 60, 30, 100].map(Some), &Config::llvm())?;
//! assert_eq!(flow.blocks, [100, 65, 35, 100]);
//!
//! // Unknown is not zero: it takes whatever the other blocks leave.
//! let samples = [Some(100), Some(60), None, Some(100)];
//! let flow = flowinfer::infer(&diamond, &samples, &Config::default())?;
//! assert_eq!(flow.edges, [60, 40, 60, 40]);
//! flowinfer::check_conservation(&diamond, &flow)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | item | its job |
//! |---|---|
//! | [`infer`] | counts from samples, priced by one of the [`Costs`] |
//! | [`Problem`], [`solve`] | the same with the caller's own costs, branch weights and unlikely edges |
//! | [`check_conservation`], [`check_reachability`], [`check_optimality`], [`objective`] | judge any flow, sharing no code with the solver |
//!
//! | module | its step |
//! |---|---|
//! | `costs` | prices each count of a block, given its samples |
//! | `network` | turns each straight line of blocks and edges into one arc |
//! | `bundles` | turns the parallel arcs of a large switch into one |
//! | `shortest_paths` | finds a circulation of least cost, where local repairs suffice |
//! | `simplex` | finds it on any network |
//! | `even` | picks, among those of least cost, the one that splits evenly |
//! | `join` | leads a run through each hot loop that nothing enters |
//! | `rebalance` | deals the flow through unknown blocks by the branch weights |
//!
//! Any graph is accepted. Runs start at block 0, and end at an exit or anywhere in a loop that
//! has no way out. Blocks that the entry cannot reach get 0. The crate does no I/O, starts no
//! thread and does not recurse.

#![forbid(unsafe_code)]

mod bundles;
mod check;
mod costs;
mod error;
mod even;
mod groups;
mod join;
mod network;
mod problem;
mod rebalance;
mod shape;
mod shortest_paths;
mod simplex;

pub use check::{Violation, check_conservation, check_optimality, check_reachability, objective};
pub use costs::Costs;
pub use error::Error;
pub use flowgraph::Graph;
pub use problem::{Counted, Piece, Problem};

use network::Network;
use shape::Shape;

/// How often each block and each edge ran.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flow {
    /// One count for each block of the graph.
    pub blocks: Vec<u64>,
    /// One count for each edge of the graph.
    pub edges: Vec<u64>,
}

/// The costs, and the three steps that follow the search for a cheapest flow.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Config {
    /// How [`infer`] prices a departure from the samples. [`solve`] has its [`Problem`] instead.
    pub costs: Costs,
    /// Split flow between equally cheap routes by the branch weights. The cost stays least.
    pub even_distribution: bool,
    /// Add one run through each part that has flow but is not entered. This may raise the cost.
    pub join_components: bool,
    /// Split flow between routes of unknown blocks by the branch weights. The cost stays as it is.
    pub rebalance_unknown: bool,
}

impl Config {
    /// What LLVM's `-sample-profile-use-profi` minimises, with all three steps on.
    pub fn llvm() -> Self {
        Self {
            costs: Costs::Llvm,
            ..Self::default()
        }
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            costs: Costs::default(),
            even_distribution: true,
            join_components: true,
            rebalance_unknown: true,
        }
    }
}

/// Counts that add up and stay close to `samples`, which has one item for each block.
/// `None` is no evidence, whereas `Some(0)` is evidence that the block is cold.
pub fn infer(graph: &Graph, samples: &[Option<u64>], config: &Config) -> Result<Flow, Error> {
    solve(
        &Problem::from_samples(graph, samples, config.costs)?,
        config,
    )
}

/// Counts that add up and cost least. Among those, it takes the fewest calls and loop trips.
///
/// The only error is [`Error::Overflow`].
pub fn solve(problem: &Problem, config: &Config) -> Result<Flow, Error> {
    if problem.is_cold() {
        return Ok(Flow {
            blocks: vec![0; problem.graph.blocks()],
            edges: vec![0; problem.graph.edges()],
        });
    }
    let shape = Shape::of(problem.graph);
    let mut network = Network::new(problem, &shape);
    let supplies = vec![0; network.arcs.nodes];
    let mut optimum = minimise(&mut network.arcs, supplies);
    if config.even_distribution {
        even::distribute(&network, &mut optimum);
    }
    let mut flow = network.counts(&optimum.flows);
    if config.join_components {
        join::join_components(problem, &shape, &mut flow)?;
    }
    if config.rebalance_unknown {
        rebalance::rebalance_unknown(problem, &shape, &mut flow);
    }
    Ok(flow)
}

fn minimise(arcs: &mut simplex::Arcs, supplies: Vec<i128>) -> simplex::Optimum {
    let solve = |arcs: &mut simplex::Arcs| {
        shortest_paths::minimise(arcs, &supplies)
            .unwrap_or_else(|| simplex::minimise(arcs, supplies.clone()))
    };
    bundles::minimise(arcs, solve).unwrap_or_else(|| solve(arcs))
}
