//! Non-negative numbers with the precision of `f64` and no limit on their range.
//!
//! A nest of 400 loops of ten trips each runs its core 10^400 times, and still leaves
//! exactly once. In `f64` that is infinity times zero.
//!
//! There is no subtraction, so every result has a small relative error.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul};

const fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// So coarse that nearly every number has scale 0, and costs little more than an `f64`.
const STEP: f64 = power_of_two(512);
const LOW: f64 = power_of_two(-256);
const HIGH: f64 = power_of_two(256);

/// `digits * STEP^scale`, where `digits` is 0 or lies in `LOW..HIGH`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Wide {
    digits: f64,
    scale: i64,
}

impl Wide {
    pub(crate) const ZERO: Self = Self {
        digits: 0.0,
        scale: 0,
    };
    pub(crate) const ONE: Self = Self {
        digits: 1.0,
        scale: 0,
    };

    /// `value` must be finite and not negative.
    #[inline]
    pub(crate) fn new(value: f64) -> Self {
        Self::scaled(value, 0)
    }

    #[inline]
    fn scaled(digits: f64, scale: i64) -> Self {
        if (LOW..HIGH).contains(&digits) {
            Self { digits, scale }
        } else if digits == 0.0 {
            Self::ZERO
        } else {
            Self { digits, scale }.rescaled()
        }
    }

    #[cold]
    fn rescaled(mut self) -> Self {
        assert!(self.digits.is_finite() && self.digits > 0.0);
        while self.digits < LOW {
            self.digits *= STEP;
            self.scale -= 1;
        }
        while self.digits >= HIGH {
            self.digits /= STEP;
            self.scale += 1;
        }
        self
    }

    #[inline]
    pub(crate) fn is_zero(self) -> bool {
        self.digits == 0.0
    }

    /// The nearest finite `f64`.
    #[inline]
    pub(crate) fn to_f64(self) -> f64 {
        match self.scale {
            0 => self.digits,
            1.. => (0..self.scale.min(3))
                .fold(self.digits, |x, _| x * STEP)
                .min(f64::MAX),
            _ => (self.scale.max(-3)..0).fold(self.digits, |x, _| x / STEP),
        }
    }

    #[cold]
    fn add_across_scales(self, other: Self) -> Self {
        let rank = |number: Self| (!number.is_zero(), number.scale);
        let (large, small) = if rank(self) > rank(other) {
            (self, other)
        } else {
            (other, self)
        };
        if large.scale == small.scale + 1 {
            Self::scaled(large.digits + small.digits / STEP, large.scale)
        } else {
            large
        }
    }
}

impl Add for Wide {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        if self.scale == other.scale {
            Self::scaled(self.digits + other.digits, self.scale)
        } else {
            self.add_across_scales(other)
        }
    }
}

impl AddAssign for Wide {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul for Wide {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        Self::scaled(self.digits * other.digits, self.scale + other.scale)
    }
}

impl Div for Wide {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        Self::scaled(self.digits / other.digits, self.scale - other.scale)
    }
}

impl Sum for Wide {
    #[inline]
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_f64_across_its_range() {
        let values = || {
            (-1070..1023)
                .step_by(17)
                .map(|exponent| 1.5 * f64::from(exponent).exp2())
        };
        for (a, b) in values().flat_map(|a| values().chain([0.0]).map(move |b| (a, b))) {
            assert_eq!(
                (Wide::new(a) + Wide::new(b)).to_f64(),
                (a + b).min(f64::MAX)
            );
            assert_eq!(
                (Wide::new(b) * Wide::new(a)).to_f64(),
                (a * b).min(f64::MAX)
            );
            assert_eq!(
                (Wide::new(b) / Wide::new(a)).to_f64(),
                (b / a).min(f64::MAX)
            );
        }
    }
}
