//! From weights to a Markov chain in which every call ends.

use std::borrow::Cow;

use flowgraph::{Components, Graph};

use crate::ENDLESS_TRIPS;
use crate::error::{Error, validate};
use crate::wide::Wide;

/// The probability of each edge: its share of the weights out of its block, or an equal share
/// if they are all 0.
pub fn probabilities(graph: &Graph, weights: &[f64]) -> Result<Vec<f64>, Error> {
    Ok(shares(graph, weights)?
        .into_iter()
        .map(Wide::to_f64)
        .collect())
}

fn shares(graph: &Graph, weights: &[f64]) -> Result<Vec<Wide>, Error> {
    validate(graph, weights)?;
    let mut shares = vec![Wide::ZERO; graph.edges()];
    for edges in (0..graph.blocks()).map(|block| graph.out_edges(block)) {
        let total: Wide = edges.clone().map(|edge| Wide::new(weights[edge])).sum();
        for edge in edges.clone() {
            shares[edge] = if total.is_zero() {
                Wide::new(1.0 / edges.len() as f64)
            } else {
                Wide::new(weights[edge]) / total
            };
        }
    }
    Ok(shares)
}

pub(crate) struct Chain<'a> {
    /// The same blocks, with only the edges that can be taken.
    pub(crate) graph: Cow<'a, Graph>,
    /// Per edge of `graph`; never zero.
    pub(crate) probability: Vec<Wide>,
    /// Per block, the probability that the call ends there.
    pub(crate) ending: Vec<Wide>,
    pub(crate) components: Components,
}

impl<'a> Chain<'a> {
    pub(crate) fn new(graph: &'a Graph, weights: &[f64]) -> Result<Self, Error> {
        let mut probability = shares(graph, weights)?;
        let ending = |block| {
            if graph.is_exit(block) {
                Wide::ONE
            } else {
                Wide::ZERO
            }
        };
        let ending = (0..graph.blocks()).map(ending).collect();
        let mut graph = Cow::Borrowed(graph);
        if probability.contains(&Wide::ZERO) {
            let taken = (0..graph.edges()).filter(|&edge| !probability[edge].is_zero());
            let taken = taken.map(|edge| (graph.source(edge), graph.target(edge)));
            graph = Cow::Owned(Graph::new(graph.blocks(), taken).expect("part of a valid graph"));
            probability.retain(|probability| !probability.is_zero());
        }
        let mut chain = Self {
            components: graph.components(),
            graph,
            probability,
            ending,
        };
        chain.end_endless_loops();
        Ok(chain)
    }

    pub(crate) fn is_reached(&self, block: usize) -> bool {
        self.components.of(block) >= self.components.of(0)
    }

    /// The components that a call can reach, in topological order.
    pub(crate) fn reached_components(&self) -> impl Iterator<Item = &[usize]> {
        self.components.iter().skip(self.components.of(0))
    }

    fn end_endless_loops(&mut self) {
        let heads: Vec<usize> = self
            .reached_components()
            .filter_map(|blocks| self.endless_head(blocks))
            .collect();
        for head in heads {
            for edge in self.graph.in_edges(head) {
                let source = self.graph.source(edge);
                if self.components.of(source) == self.components.of(head) {
                    let probability = &mut self.probability[edge];
                    self.ending[source] += *probability * Wide::new(1.0 / ENDLESS_TRIPS);
                    *probability = *probability * Wide::new(1.0 - 1.0 / ENDLESS_TRIPS);
                }
            }
        }
    }

    /// If nothing leaves this component, the lowest-numbered block at which it is entered.
    fn endless_head(&self, blocks: &[usize]) -> Option<usize> {
        let graph = &*self.graph;
        let is_outside = |block| self.components.of(block) != self.components.of(blocks[0]);
        let leaves =
            |&block: &usize| graph.is_exit(block) || graph.successors(block).any(is_outside);
        if blocks.iter().any(leaves) {
            return None;
        }
        let is_entered = |&block: &usize| {
            block == 0
                || graph
                    .predecessors(block)
                    .any(|from| is_outside(from) && self.is_reached(from))
        };
        blocks.iter().copied().filter(is_entered).min()
    }
}
