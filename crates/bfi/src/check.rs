//! A judge of frequencies that shares no code with the solvers.

use flowgraph::Graph;

use crate::ENDLESS_TRIPS;
use crate::error::{Error, validate};

/// Why some frequencies are not those of a graph.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum CheckError {
    /// The weights are not valid.
    #[error(transparent)]
    Input(#[from] Error),
    /// The frequencies do not belong to this graph.
    #[error("there are {frequencies} frequencies for {blocks} blocks")]
    Length {
        /// How many frequencies were given.
        frequencies: usize,
        /// How many blocks the graph has.
        blocks: usize,
    },
    /// A block does not run as often as it is entered.
    #[error("block {block} has the frequency {frequency}, but is entered {inflow} times")]
    Imbalance {
        /// The block.
        block: usize,
        /// Its frequency.
        frequency: f64,
        /// What its edges bring, and the call if it is the entry.
        inflow: f64,
    },
    /// Calls appear or vanish on the way.
    #[error("each call ends {0} times")]
    Leak(f64),
}

/// Checks that every block runs as often as it is entered, and that each call ends once, both
/// within the relative `tolerance`. Frequencies beyond the range of `f64` do not pass.
pub fn check(
    graph: &Graph,
    weights: &[f64],
    frequencies: &[f64],
    tolerance: f64,
) -> Result<(), CheckError> {
    validate(graph, weights)?;
    if frequencies.len() != graph.blocks() {
        return Err(CheckError::Length {
            frequencies: frequencies.len(),
            blocks: graph.blocks(),
        });
    }
    let model = Model::of(graph, weights);
    let mut inflow = vec![0.0; graph.blocks()];
    inflow[0] = 1.0;
    let exits = (0..graph.blocks()).filter(|&block| graph.is_exit(block));
    let mut endings: f64 = exits.map(|block| frequencies[block]).sum();
    for block in (0..graph.blocks()).filter(|&block| model.is_reached[block]) {
        let edges = || {
            graph
                .out_edges(block)
                .filter(|&edge| model.weights[edge] > 0.0)
        };
        let largest = edges().map(|edge| model.weights[edge]).fold(0.0, f64::max);
        let total: f64 = edges().map(|edge| model.weights[edge] / largest).sum();
        for edge in edges() {
            let flow = frequencies[block] * (model.weights[edge] / largest / total);
            let lost = if model.repeats_endless_loop[edge] {
                flow / ENDLESS_TRIPS
            } else {
                0.0
            };
            inflow[graph.target(edge)] += flow - lost;
            endings += lost;
        }
    }
    let is_near = |a: f64, b: f64| (a - b).abs() <= tolerance * a.min(b) + f64::MIN_POSITIVE;
    for (block, (&frequency, inflow)) in frequencies.iter().zip(inflow).enumerate() {
        if !is_near(frequency, inflow) {
            return Err(CheckError::Imbalance {
                block,
                frequency,
                inflow,
            });
        }
    }
    if is_near(endings, 1.0) {
        Ok(())
    } else {
        Err(CheckError::Leak(endings))
    }
}

/// The documented meaning of the weights, worked out afresh.
pub(crate) struct Model {
    /// As given, but 1 where all of a block's are 0.
    pub(crate) weights: Vec<f64>,
    pub(crate) is_reached: Vec<bool>,
    /// Per edge: it returns to the head of an endless loop.
    pub(crate) repeats_endless_loop: Vec<bool>,
}

impl Model {
    pub(crate) fn of(graph: &Graph, weights: &[f64]) -> Self {
        let mut weights = weights.to_vec();
        for block in 0..graph.blocks() {
            if graph.out_edges(block).all(|edge| weights[edge] == 0.0) {
                graph.out_edges(block).for_each(|edge| weights[edge] = 1.0);
            }
        }
        let ends = |edge| (graph.source(edge), graph.target(edge));
        let taken = (0..graph.edges())
            .filter(|&edge| weights[edge] > 0.0)
            .map(ends);
        let parts = Graph::new(graph.blocks(), taken.clone())
            .expect("part of a valid graph")
            .components();
        let is_reached: Vec<bool> = (0..graph.blocks())
            .map(|b| parts.of(b) >= parts.of(0))
            .collect();

        let mut is_left = vec![false; graph.blocks()];
        let mut head = vec![usize::MAX; graph.blocks()];
        head[parts.of(0)] = 0;
        for (from, to) in
            taken.filter(|&(from, to)| is_reached[from] && parts.of(from) != parts.of(to))
        {
            is_left[parts.of(from)] = true;
            head[parts.of(to)] = head[parts.of(to)].min(to);
        }
        let repeats = |(from, to)| !is_left[parts.of(from)] && head[parts.of(from)] == to;
        Self {
            repeats_endless_loop: (0..graph.edges()).map(ends).map(repeats).collect(),
            weights,
            is_reached,
        }
    }
}
