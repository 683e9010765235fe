//! What can be wrong with the input.

use flowgraph::Graph;

/// Why there are no frequencies.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The weights do not belong to this graph.
    #[error("there are {weights} weights for {edges} edges; give one for each edge")]
    WeightCount {
        /// How many weights were given.
        weights: usize,
        /// How many edges the graph has.
        edges: usize,
    },
    /// A weight is negative, infinite or not a number.
    #[error("edge {edge} has the weight {weight}; a weight is a finite number, 0 or more")]
    BadWeight {
        /// The edge.
        edge: usize,
        /// Its weight.
        weight: f64,
    },
    /// Neither elimination nor iteration solved a loop within the limits on time and memory.
    #[error(
        "the loop of {blocks} blocks around block {block} is too densely linked to eliminate and \
         mixes too slowly to iterate on; the iterative method gives an estimate"
    )]
    Intractable {
        /// The block at which the loop is first entered.
        block: usize,
        /// The size of the loop.
        blocks: usize,
    },
}

pub(crate) fn validate(graph: &Graph, weights: &[f64]) -> Result<(), Error> {
    if weights.len() != graph.edges() {
        return Err(Error::WeightCount {
            weights: weights.len(),
            edges: graph.edges(),
        });
    }
    match weights
        .iter()
        .position(|weight| !(0.0..=f64::MAX).contains(weight))
    {
        Some(edge) => Err(Error::BadWeight {
            edge,
            weight: weights[edge],
        }),
        None => Ok(()),
    }
}
