//! What can be wrong with the input.

use crate::Counted;

/// Why there are no counts.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    #[error("there are {samples} sample counts for {blocks} blocks; give one for each block")]
    SampleCount { samples: usize, blocks: usize },
    #[error("there are {weights} weights for {edges} edges; give one for each edge")]
    WeightCount { weights: usize, edges: usize },
    #[error("edge {edge} has weight {weight}; a weight is finite and not negative")]
    BadWeight { edge: usize, weight: f64 },
    #[error("there is no block {block}: the graph has {blocks}, numbered from 0")]
    NoSuchBlock { block: usize, blocks: usize },
    #[error("there is no edge {edge}: the graph has {edges}, numbered from 0")]
    NoSuchEdge { edge: usize, edges: usize },
    #[error(
        "piece {piece} of the cost of {of} is out of place; \
         pieces start at count 0, and neither their counts nor their slopes may fall"
    )]
    NotConvex { of: Counted, piece: usize },
    #[error("the cost of {of} falls for ever; end it with a slope of 0 or more")]
    Unbounded { of: Counted },
    #[error("block {block}'s count does not fit 64 bits; scale the samples down")]
    Overflow { block: usize },
}
