//! The logarithms that cuts and joins need.

pub(crate) struct Logs {
    /// What the `k`-th member on one side adds to `k * log2(k + 1)`.
    pub(crate) step: Vec<f32>,
}

impl Logs {
    /// A table that reaches one past `items`.
    pub(crate) fn new(items: usize) -> Self {
        let exact: Vec<f64> = (0..items + 3).map(|k| (k.max(1) as f64).log2()).collect();
        // The difference cancels most digits, so it is taken in double precision.
        let step = |k: usize| k as f64 * exact[k + 1] - (k as f64 - 1.0) * exact[k];
        Self {
            step: (0..items + 2).map(|k| step(k) as f32).collect(),
        }
    }
}

/// `log2` of a number that is not negative, within 0.01, rising, and finite even for 0.
#[inline]
pub(crate) fn rough_log2(value: f32) -> f32 {
    // The exponent, and a parabola through the mantissa.
    let bits = value.to_bits();
    let fraction = (bits & 0x7f_ffff) as f32 / 8_388_608.0;
    ((bits >> 23) as i32 - 127) as f32 + fraction * (1.3466 - 0.3466 * fraction)
}
