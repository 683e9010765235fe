//! The input in full: what each count costs, and the branch weights.

use std::fmt;
use std::ops::Range;

use crate::{Costs, Error, Graph};

/// LLVM's price for one run along an unlikely edge.
const UNLIKELY: i32 = 1 << 30;

/// Something that has a count, and so may have a cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Counted {
    /// The runs of a block.
    Block(usize),
    /// The runs along an edge.
    Edge(usize),
    /// The calls of the function: the entry's count, less what its incoming edges carry.
    Calls,
}

impl fmt::Display for Counted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Block(block) => write!(f, "block {block}"),
            Self::Edge(edge) => write!(f, "edge {edge}"),
            Self::Calls => write!(f, "the calls"),
        }
    }
}

/// One straight stretch of a cost, which lasts until the next begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    /// The count at which the stretch begins.
    pub from: u64,
    /// What each further run adds to the cost: negative while the count is too low.
    pub slope: i32,
}

/// A graph with a convex cost for each block and edge, for callers who model their own noise.
///
/// ```
/// use flowinfer::{Config, Graph, Piece, Problem};
///
/// let diamond = Graph::new(4, [(0, 1), (0, 2), (1, 3), (2, 3)])?;
/// let mut problem = Problem::new(&diamond);
/// // The entry is best at 100, and a count above that is three times as bad as one below.
/// problem.set_cost(0, [Piece { from: 0, slope: -1 }, Piece { from: 100, slope: 3 }])?;
/// problem.set_weights(&[9.0, 1.0, 1.0, 1.0])?;
///
/// assert_eq!(flowinfer::solve(&problem, &Config::default())?.blocks, [100, 90, 10, 100]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Problem<'g> {
    pub(crate) graph: &'g Graph,
    pieces: Vec<Piece>,
    /// Of the blocks, the edges and the calls.
    costs: Vec<Range<usize>>,
    /// Scaled so that the heaviest edge out of each block has 1.
    pub(crate) weights: Vec<f64>,
    pub(crate) least_entry: u64,
}

impl<'g> Problem<'g> {
    /// Every block is unknown, every edge is free, and all branch weights are equal.
    pub fn new(graph: &'g Graph) -> Self {
        Self {
            graph,
            pieces: Vec::with_capacity(2 * graph.blocks()),
            costs: vec![0..0; graph.blocks() + graph.edges() + 1],
            weights: vec![1.0; graph.edges()],
            least_entry: 0,
        }
    }

    /// The problem that [`infer`](crate::infer) solves.
    pub fn from_samples(
        graph: &'g Graph,
        samples: &[Option<u64>],
        costs: Costs,
    ) -> Result<Self, Error> {
        if samples.len() != graph.blocks() {
            return Err(Error::SampleCount {
                samples: samples.len(),
                blocks: graph.blocks(),
            });
        }
        let mut problem = Self::new(graph);
        for (block, samples) in samples.iter().enumerate() {
            if let Some(samples) = *samples {
                costs.price(&mut problem, block, samples)?;
            }
        }
        Ok(problem)
    }

    /// Replaces a block's cost. The first piece is from 0, neither `from` nor `slope` ever falls,
    /// and the last slope is not negative. Of pieces with the same `from`, the last one holds.
    /// No pieces, or none with a slope, make the block unknown.
    pub fn set_cost(
        &mut self,
        block: usize,
        pieces: impl IntoIterator<Item = Piece>,
    ) -> Result<(), Error> {
        let blocks = self.graph.blocks();
        if block >= blocks {
            return Err(Error::NoSuchBlock { block, blocks });
        }
        self.replace_cost(Counted::Block(block), pieces)
    }

    /// Replaces an edge's cost, by the rules of [`set_cost`](Self::set_cost). One piece is a toll.
    pub fn set_edge_cost(
        &mut self,
        edge: usize,
        pieces: impl IntoIterator<Item = Piece>,
    ) -> Result<(), Error> {
        let edges = self.graph.edges();
        if edge >= edges {
            return Err(Error::NoSuchEdge { edge, edges });
        }
        self.replace_cost(Counted::Edge(edge), pieces)
    }

    /// Replaces the cost of the [calls](Counted::Calls), by the rules of [`set_cost`](Self::set_cost).
    pub fn set_call_cost(&mut self, pieces: impl IntoIterator<Item = Piece>) -> Result<(), Error> {
        self.replace_cost(Counted::Calls, pieces)
    }

    /// Sets the branch weights: one for each edge, relative to the others out of its block.
    /// They cost nothing, and only split flow that the costs leave open.
    pub fn set_weights(&mut self, weights: &[f64]) -> Result<(), Error> {
        if weights.len() != self.graph.edges() {
            return Err(Error::WeightCount {
                weights: weights.len(),
                edges: self.graph.edges(),
            });
        }
        if let Some(edge) = weights.iter().position(|w| !w.is_finite() || *w < 0.0) {
            let weight = weights[edge];
            return Err(Error::BadWeight { edge, weight });
        }
        for block in 0..self.graph.blocks() {
            let edges = self.graph.out_edges(block);
            let heaviest = (edges.clone()).fold(f64::MIN_POSITIVE, |most, e| most.max(weights[e]));
            for edge in edges {
                // An edge of weight 0 must still be able to take flow that has no other way.
                self.weights[edge] = (weights[edge] / heaviest).max(1e-12);
            }
        }
        Ok(())
    }

    /// Makes LLVM's price for an unlikely jump the edge's cost: 2<sup>30</sup> for each run.
    /// That overrides any samples; a modest [cost](Self::set_edge_cost) yields to them.
    pub fn set_unlikely(&mut self, edge: usize) -> Result<(), Error> {
        self.set_edge_cost(
            edge,
            [Piece {
                from: 0,
                slope: UNLIKELY,
            }],
        )
    }

    /// Demands that the function was called at least `calls` times, whatever that costs.
    pub fn set_least_entry(&mut self, calls: u64) {
        self.least_entry = calls;
    }

    /// Whether nothing asks for a single run, as in the many functions that caught no sample.
    pub(crate) fn is_cold(&self) -> bool {
        self.least_entry == 0 && self.pieces.iter().all(|piece| piece.slope >= 0)
    }

    /// Empty if and only if every count is free.
    pub(crate) fn cost(&self, of: Counted) -> &[Piece] {
        &self.pieces[self.costs[self.slot(of)].clone()]
    }

    fn slot(&self, of: Counted) -> usize {
        match of {
            Counted::Block(block) => block,
            Counted::Edge(edge) => self.graph.blocks() + edge,
            Counted::Calls => self.costs.len() - 1,
        }
    }

    fn replace_cost(
        &mut self,
        of: Counted,
        pieces: impl IntoIterator<Item = Piece>,
    ) -> Result<(), Error> {
        let start = self.pieces.len();
        for (index, piece) in pieces.into_iter().enumerate() {
            match self.pieces[start..].last_mut() {
                None if piece.from == 0 => self.pieces.push(piece),
                Some(last) if piece.from == last.from && piece.slope >= last.slope => *last = piece,
                Some(last) if piece.from > last.from && piece.slope >= last.slope => {
                    self.pieces.push(piece);
                }
                _ => return Err(Error::NotConvex { of, piece: index }),
            }
        }
        let added = &self.pieces[start..];
        if added.last().is_some_and(|last| last.slope < 0) {
            return Err(Error::Unbounded { of });
        }
        if added.iter().all(|piece| piece.slope == 0) {
            self.pieces.truncate(start);
        }
        let slot = self.slot(of);
        self.costs[slot] = start..self.pieces.len();
        Ok(())
    }
}
