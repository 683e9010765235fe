//! The input in full: what each count of each block costs, and what is known of the edges.

use std::ops::Range;

use crate::{Costs, Error, Graph};

/// LLVM's price for one run along an unlikely edge.
const UNLIKELY_TOLL: u32 = 1 << 30;

/// One straight stretch of a block's cost, which lasts until the next begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    /// The count at which the stretch begins.
    pub from: u64,
    /// What each further run adds to the cost: negative while the count is too low.
    pub slope: i32,
}

/// A graph with a convex cost for each block, for callers who model their own noise.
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
    costs: Vec<Range<usize>>,
    /// Scaled so that the heaviest edge out of each block has 1.
    pub(crate) weights: Vec<f64>,
    pub(crate) tolls: Vec<u32>,
    pub(crate) least_entry: u64,
}

impl<'g> Problem<'g> {
    /// Every block is unknown, every edge is free, and all branch weights are equal.
    pub fn new(graph: &'g Graph) -> Self {
        Self {
            graph,
            pieces: Vec::with_capacity(2 * graph.blocks()),
            costs: vec![0..0; graph.blocks()],
            weights: vec![1.0; graph.edges()],
            tolls: vec![0; graph.edges()],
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
        let start = self.pieces.len();
        for (index, piece) in pieces.into_iter().enumerate() {
            match self.pieces[start..].last_mut() {
                None if piece.from == 0 => self.pieces.push(piece),
                Some(last) if piece.from == last.from && piece.slope >= last.slope => *last = piece,
                Some(last) if piece.from > last.from && piece.slope >= last.slope => {
                    self.pieces.push(piece);
                }
                _ => {
                    return Err(Error::NotConvex {
                        block,
                        piece: index,
                    });
                }
            }
        }
        if self.pieces[start..]
            .last()
            .is_some_and(|last| last.slope < 0)
        {
            return Err(Error::Unbounded { block });
        }
        self.costs[block] = start..self.pieces.len();
        Ok(())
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

    /// Charges `toll` for each run along `edge`, in the unit of [`Piece::slope`].
    /// Unlike an unlikely edge, one with a modest toll yields to enough samples.
    pub fn set_toll(&mut self, edge: usize, toll: u32) -> Result<(), Error> {
        let edges = self.graph.edges();
        let slot = self.tolls.get_mut(edge);
        *slot.ok_or(Error::NoSuchEdge { edge, edges })? = toll;
        Ok(())
    }

    /// Gives `edge` LLVM's toll for an unlikely jump, 2<sup>30</sup>.
    pub fn set_unlikely(&mut self, edge: usize) -> Result<(), Error> {
        self.set_toll(edge, UNLIKELY_TOLL)
    }

    /// Demands that the function was called at least `calls` times, whatever that costs.
    pub fn set_least_entry(&mut self, calls: u64) {
        self.least_entry = calls;
    }

    pub(crate) fn cost(&self, block: usize) -> &[Piece] {
        &self.pieces[self.costs[block].clone()]
    }

    pub(crate) fn is_unknown(&self, block: usize) -> bool {
        self.cost(block).iter().all(|piece| piece.slope == 0)
    }
}
