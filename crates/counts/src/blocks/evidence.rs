//! What is known of one count, in a form that can be added up and priced.

use std::ops::{Add, AddAssign};

use flowinfer::Piece;

/// Less says nothing of where the count lies, and only that it is not high.
const LEAST_HITS: f64 = 0.003;

/// `hits` were seen where a count of 1 would give `exposure`. So the likeliest count is their
/// ratio, and a count `c` costs `exposure * c - hits * ln(c)`, as for a Poisson variable.
#[derive(Clone, Copy, Default)]
pub(super) struct Evidence {
    pub(super) hits: f64,
    pub(super) exposure: f64,
}

/// Turns counts and costs into the solver's whole numbers.
#[derive(Clone, Copy)]
pub(super) struct Units {
    /// The count that the solver's 1 stands for.
    pub(super) count: f64,
    slope: f64,
}

impl Units {
    const GREATEST: f64 = 1e9;

    pub(super) fn up_to(greatest_count: f64) -> Self {
        Self {
            count: greatest_count / Self::GREATEST,
            slope: greatest_count * 1e3,
        }
    }
}

impl Evidence {
    /// A belief that the count is `count`, as firm as so many `hits`.
    pub(super) fn towards(count: f64, hits: f64) -> Self {
        Self {
            hits,
            exposure: hits / count.max(1e-30),
        }
    }

    pub(super) fn count(self) -> f64 {
        self.hits / self.exposure
    }

    pub(super) fn times(self, weight: f64) -> Self {
        Self {
            hits: self.hits * weight,
            exposure: self.exposure * weight,
        }
    }

    /// After an error of this relative variance, which no number of samples averages away.
    pub(super) fn blurred(self, variance: f64) -> Self {
        self.times(1.0 / (1.0 + variance * self.hits))
    }

    /// The cost as straight pieces, which are short near the likeliest count.
    pub(super) fn pieces(self, units: Units) -> impl Iterator<Item = Piece> {
        // The bends are logarithms of the count over the likeliest one.
        let spread = self.hits.sqrt().recip();
        let (bends, used) = match self.hits {
            hits if hits < LEAST_HITS || self.exposure <= 0.0 => ([0.0; 5], 0),
            ..1.5 => ([-3.0, -1.2, -0.3, 0.6, 0.0], 4),
            _ => (
                [
                    -3.0,
                    -1.8 * spread,
                    -0.5 * spread,
                    0.5 * spread,
                    1.8 * spread,
                ],
                5,
            ),
        };
        (0..=used).map(move |piece| {
            let (from, middle) = match piece {
                0 if used == 0 => (0.0, f64::INFINITY),
                0 => (0.0, bends[0] - 1.5),
                _ => {
                    let start: f64 = bends[piece - 1];
                    let end = if piece == used {
                        start + 1.6
                    } else {
                        bends[piece]
                    };
                    (start.exp() * self.count(), start.midpoint(end))
                }
            };
            let slope = self.exposure * (1.0 - (-middle).exp()) * units.slope;
            Piece {
                from: (from / units.count).min(1e4 * Units::GREATEST) as u64,
                slope: slope.clamp(-Units::GREATEST, Units::GREATEST) as i32,
            }
        })
    }
}

impl Add for Evidence {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            hits: self.hits + other.hits,
            exposure: self.exposure + other.exposure,
        }
    }
}

impl AddAssign for Evidence {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}
