//! What it costs to give a block another count than its samples.

use crate::{Error, Piece, Problem};

/// A model of the noise in samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Costs {
    /// Small counts have a Poisson error, and larger ones an error that grows faster than that.
    /// Blocks that disagree meet in between, nearer to those that are more certain.
    #[default]
    Relative,
    /// LLVM's: 10 for each run added to a block and 20 for each taken away; 40 and 10 at the
    /// entry; 11 for each run added to any other block that was sampled at 0.
    Llvm,
}

impl Costs {
    pub(crate) fn price(
        self,
        problem: &mut Problem,
        block: usize,
        samples: u64,
    ) -> Result<(), Error> {
        match self {
            Self::Relative => problem.set_cost(block, relative(samples)),
            Self::Llvm => problem.set_cost(block, llvm(block, samples)),
        }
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

/// The slope of a block that was sampled at 0: a 64th of an unlikely edge's.
const STEEPEST: f64 = (1 << 24) as f64;
/// From about this many samples on, other errors outweigh the Poisson error.
const KNEE: f64 = 100.0;
/// Pieces end where the count is 1 + 1/n times the samples, or the samples that times the count.
const FINENESSES: [u64; 5] = [1, 3, 9, 27, 81];

/// The Poisson likelihood of `samples` has the slope 1 - samples / count. It is cut off at -1, so
/// that one wild sample cannot drag many blocks along, and flattened beyond the [`KNEE`].
fn relative(samples: u64) -> impl Iterator<Item = Piece> {
    // A piece much narrower than the Poisson error would only cost time.
    let finenesses = FINENESSES.into_iter().filter(move |n| n * n / 4 <= samples);
    let below = finenesses.clone().map(move |n| samples - samples / (n + 1));
    let above = finenesses
        .rev()
        .map(move |n| samples.saturating_add(samples.div_ceil(n)));
    let corners = [0].into_iter().chain(below).chain([samples]).chain(above);
    let ends = corners.clone().skip(1).map(Some).chain([None]);

    let sampled = samples as f64;
    let steepness = STEEPEST / (1.0 + sampled / KNEE).sqrt().sqrt();
    corners.zip(ends).map(move |(from, end)| {
        let middle = end.map_or(2.0 * from as f64, |end| {
            f64::midpoint(from as f64, end as f64)
        });
        let pull = if samples == 0 {
            1.0
        } else {
            (1.0 - sampled / middle).max(-1.0)
        };
        Piece {
            from,
            slope: (steepness * pull) as i32,
        }
    })
}
