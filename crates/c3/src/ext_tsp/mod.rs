//! Ext-TSP (Newell and Pupyrev, 2020): an order for the blocks of one function.
//!
//! A jump earns its count if it falls through, and up to a tenth of it if it is short.
//!
//! ```
//! use c3::ext_tsp::{self, Jump};
//!
//! // Block 0 nearly always skips block 1.
//! let sizes = [16, 200, 32];
//! let jumps = [(0, 1, 1), (0, 2, 99), (1, 2, 1)].map(|(from, to, count)| Jump { from, to, count });
//! let order = ext_tsp::order(&sizes, &[100, 1, 100], &jumps)?;
//! assert_eq!(order, [0, 2, 1]);
//! assert!(ext_tsp::score(&order, &sizes, &jumps)? > ext_tsp::score(&[0, 1, 2], &sizes, &jumps)?);
//! # Ok::<(), ext_tsp::Error>(())
//! ```
//!
//! The score is LLVM's, but the search is not. `chains` links blocks along their heaviest jumps,
//! and `search` then exchanges pieces of the whole `layout` for as long as that gains. The
//! `shortlist` picks the few exchanges that are worth rating exactly.

mod chains;
mod layout;
mod search;
mod shortlist;

use layout::Layout;

const ONLY_FALL_THROUGH: f64 = 1.05;
const NEAR_JUMP: f64 = 0.1;
const FORWARD_REACH: u64 = 1024;
const BACKWARD_REACH: u64 = 640;

/// An edge of the control-flow graph, and how often it was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Jump {
    /// The block that it leaves.
    pub from: usize,
    /// The block that it enters.
    pub to: usize,
    /// How often. List those never taken too: they make the block's other jump conditional.
    pub count: u64,
}

/// Why blocks cannot be ordered or scored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The counts or the order do not have one item for each block.
    #[error("{given} blocks are listed, but {blocks} have a size")]
    Length {
        /// The length of the counts or of the order.
        given: usize,
        /// The length of the sizes.
        blocks: usize,
    },
    /// A jump starts or ends outside the function.
    #[error("jump {jump} names block {block}, which has no size")]
    NoSuchBlock {
        /// The position of the jump.
        jump: usize,
        /// The block that does not exist.
        block: usize,
    },
    /// The order leaves this block out.
    #[error("the order leaves out block {0}; list each block once")]
    Missing(usize),
}

/// An order of all blocks with a high [`score`]. Block 0, the entry, stays first, and the
/// blocks that never ran come last.
///
/// `sizes` are in bytes. `counts` say how often each block ran, and rank the parts of the
/// function that no counted jump connects.
pub fn order(sizes: &[u64], counts: &[u64], jumps: &[Jump]) -> Result<Vec<usize>, Error> {
    validate(sizes, counts.len(), jumps)?;
    if sizes.len() < 3 {
        return Ok((0..sizes.len()).collect());
    }
    let mut layout = Layout::new(sizes, jumps);
    let (hot, cold) = chains::first_order(&layout, sizes, counts, jumps);
    layout.place(hot);
    search::improve(&mut layout);
    Ok([layout.order(), &cold].concat())
}

/// The Ext-TSP score of `order`, as LLVM's `calcExtTspScore` gives it. Higher is better.
///
/// | a jump that | earns, times its count |
/// |---|---|
/// | falls through, and is its block's only one | 1.05 |
/// | falls through | 1 |
/// | goes `d` bytes forward | 0.1 (1 - d / 1024), or 0 |
/// | goes `d` bytes back | 0.1 (1 - d / 640), or 0 |
///
/// It shares no code with the search, and checks that `order` lists each block once.
pub fn score(order: &[usize], sizes: &[u64], jumps: &[Jump]) -> Result<f64, Error> {
    validate(sizes, order.len(), jumps)?;
    let mut starts = vec![None; sizes.len()];
    let mut address = 0;
    for &block in order.iter().filter(|&&block| block < sizes.len()) {
        starts[block] = Some(address);
        address += u128::from(sizes[block]);
    }
    let start = |(block, start): (usize, Option<u128>)| start.ok_or(Error::Missing(block));
    let starts: Vec<u128> = starts
        .into_iter()
        .enumerate()
        .map(start)
        .collect::<Result<_, _>>()?;
    let mut ways_out = vec![0usize; sizes.len()];
    jumps.iter().for_each(|jump| ways_out[jump.from] += 1);

    let worth = |jump: &Jump| {
        let (end, target) = (
            starts[jump.from] + u128::from(sizes[jump.from]),
            starts[jump.to],
        );
        if end == target {
            return if ways_out[jump.from] == 1 {
                ONLY_FALL_THROUGH
            } else {
                1.0
            };
        }
        let reach = if end < target {
            FORWARD_REACH
        } else {
            BACKWARD_REACH
        };
        NEAR_JUMP * (1.0 - end.abs_diff(target) as f64 / reach as f64).max(0.0)
    };
    Ok(jumps
        .iter()
        .fold(0.0, |sum, jump| sum + worth(jump) * jump.count as f64))
}

fn validate(sizes: &[u64], given: usize, jumps: &[Jump]) -> Result<(), Error> {
    let blocks = sizes.len();
    if given != blocks {
        return Err(Error::Length { given, blocks });
    }
    match jumps
        .iter()
        .position(|jump| jump.from.max(jump.to) >= blocks)
    {
        Some(jump) => Err(Error::NoSuchBlock {
            jump,
            block: jumps[jump].from.max(jumps[jump].to),
        }),
        None => Ok(()),
    }
}
