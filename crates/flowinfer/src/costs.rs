//! What it costs to give a block another count than its samples.

use crate::{Error, Piece, Problem};

/// A model of the noise in samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Costs {
    /// A departure is priced by its size relative to the samples.
    #[default]
    Relative,
    /// LLVM's: 10 for each run added to a block and 20 for each taken away; 40 and 10 at the
    /// entry; 11 for each run added to any other block with no samples.
    Llvm,
}

impl Costs {
    pub(crate) fn price(
        self,
        problem: &mut Problem,
        block: usize,
        samples: u64,
    ) -> Result<(), Error> {
        problem.set_cost(block, llvm(block, samples))
    }
}

fn llvm(block: usize, samples: u64) -> [Piece; 2] {
    let (below, above) = match (block, samples) {
        (0, _) => (-10, 40),
        (_, 0) => (0, 11),
        _ => (-20, 10),
    };
    [(0, below), (samples, above)].map(|(from, slope)| Piece { from, slope })
}
