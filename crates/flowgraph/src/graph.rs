//! The graph, held as compressed rows in both directions.

/// Indices are held in 32 bits, and one value is left over to mean "none".
const MAX_ITEMS: usize = u32::MAX as usize - 1;

/// Why a list of edges is not a graph.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no block to be the entry.
    #[error("the graph has no blocks; it needs at least the entry, block 0")]
    NoBlocks,
    /// An edge starts or ends outside the graph.
    #[error("edge {edge} names block {block}, but blocks are numbered from 0 to {last}")]
    NoSuchBlock {
        /// The position of the edge in the input.
        edge: usize,
        /// The block that does not exist.
        block: usize,
        /// The last block that does.
        last: usize,
    },
    /// The indices do not fit in 32 bits.
    #[error("the graph has more than {MAX_ITEMS} blocks or edges")]
    TooLarge,
}

/// A directed graph whose block 0 is the entry.
///
/// Methods that take a block or an edge panic if it is out of range, as indexing does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Graph {
    sources: Vec<u32>,
    targets: Vec<u32>,
    outgoing: Rows,
    incoming: Rows,
}

impl Graph {
    /// A graph of `blocks` blocks, with each edge given as `(source, target)`.
    pub fn new(
        blocks: usize,
        edges: impl IntoIterator<Item = (usize, usize)>,
    ) -> Result<Self, Error> {
        let last = blocks.checked_sub(1).ok_or(Error::NoBlocks)?;
        if blocks > MAX_ITEMS {
            return Err(Error::TooLarge);
        }
        let edges = edges.into_iter();
        let expected = edges.size_hint().0;
        if expected > MAX_ITEMS {
            return Err(Error::TooLarge);
        }
        let mut sources = Vec::with_capacity(expected);
        let mut targets = Vec::with_capacity(expected);
        for (edge, (source, target)) in edges.enumerate() {
            if edge == MAX_ITEMS {
                return Err(Error::TooLarge);
            }
            if let Some(block) = [source, target].into_iter().find(|&block| block > last) {
                return Err(Error::NoSuchBlock { edge, block, last });
            }
            sources.push(source as u32);
            targets.push(target as u32);
        }
        Ok(Self {
            outgoing: Rows::group(blocks, &sources),
            incoming: Rows::group(blocks, &targets),
            sources,
            targets,
        })
    }

    /// The number of blocks, which is at least 1.
    #[inline]
    pub fn blocks(&self) -> usize {
        self.outgoing.starts.len() - 1
    }

    /// The number of edges.
    #[inline]
    pub fn edges(&self) -> usize {
        self.sources.len()
    }

    /// The block that `edge` leaves.
    #[inline]
    pub fn source(&self, edge: usize) -> usize {
        self.sources[edge] as usize
    }

    /// The block that `edge` enters.
    #[inline]
    pub fn target(&self, edge: usize) -> usize {
        self.targets[edge] as usize
    }

    /// Whether no edge leaves `block`.
    #[inline]
    pub fn is_exit(&self, block: usize) -> bool {
        self.outgoing.row(block).is_empty()
    }

    /// The edges that leave `block`, in input order.
    #[inline]
    pub fn out_edges(
        &self,
        block: usize,
    ) -> impl ExactSizeIterator<Item = usize> + DoubleEndedIterator + Clone {
        self.outgoing.row(block).iter().map(|&edge| edge as usize)
    }

    /// The edges that enter `block`, in input order.
    #[inline]
    pub fn in_edges(
        &self,
        block: usize,
    ) -> impl ExactSizeIterator<Item = usize> + DoubleEndedIterator + Clone {
        self.incoming.row(block).iter().map(|&edge| edge as usize)
    }

    /// The target of each of [`out_edges`](Self::out_edges); parallel edges repeat it.
    #[inline]
    pub fn successors(
        &self,
        block: usize,
    ) -> impl ExactSizeIterator<Item = usize> + DoubleEndedIterator + Clone {
        self.out_edges(block).map(|edge| self.target(edge))
    }

    /// The source of each of [`in_edges`](Self::in_edges); parallel edges repeat it.
    #[inline]
    pub fn predecessors(
        &self,
        block: usize,
    ) -> impl ExactSizeIterator<Item = usize> + DoubleEndedIterator + Clone {
        self.in_edges(block).map(|edge| self.source(edge))
    }
}

/// Edges grouped by one of their ends.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Rows {
    starts: Vec<u32>,
    edges: Vec<u32>,
}

impl Rows {
    /// A counting sort. Filling each row from its end leaves `starts` at the beginnings.
    fn group(blocks: usize, ends: &[u32]) -> Self {
        let mut starts = vec![0; blocks + 1];
        for &block in ends {
            starts[block as usize] += 1;
        }
        for block in 0..blocks {
            starts[block + 1] += starts[block];
        }
        let mut edges = vec![0; ends.len()];
        for (edge, &block) in ends.iter().enumerate().rev() {
            starts[block as usize] -= 1;
            edges[starts[block as usize] as usize] = edge as u32;
        }
        Self { starts, edges }
    }

    #[inline]
    fn row(&self, block: usize) -> &[u32] {
        &self.edges[self.starts[block] as usize..self.starts[block + 1] as usize]
    }
}
