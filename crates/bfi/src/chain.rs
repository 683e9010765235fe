//! From weights to a Markov chain in which every call ends.

use std::borrow::Cow;

use flowgraph::{Components, Graph};

use crate::ENDLESS_TRIPS;
use crate::error::{Error, validate};
use crate::wide::Wide;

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
        validate(graph, weights)?;
        let mut probability = vec![Wide::ZERO; graph.edges()];
        let mut ending = vec![Wide::ZERO; graph.blocks()];
        for (block, ending) in ending.iter_mut().enumerate() {
            let edges = graph.out_edges(block);
            if edges.len() == 0 {
                *ending = Wide::ONE;
            }
            let total: Wide = edges.clone().map(|edge| Wide::new(weights[edge])).sum();
            for edge in edges.clone() {
                probability[edge] = if total.is_zero() {
                    Wide::new(1.0 / edges.len() as f64)
                } else {
                    Wide::new(weights[edge]) / total
                };
            }
        }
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
