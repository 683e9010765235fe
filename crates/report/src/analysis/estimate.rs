//! The centre of a noisy sample, and how far off it may be.
//!
//! A virtual machine now and then stalls a run for several times its length, which wrecks a mean.
//! The 20% trimmed mean ignores the fifth of the values at either end. Its standard error comes
//! from the winsorised sample, where those values are pulled in to the nearest one kept (Yuen,
//! 1974). Unlike a rank interval, it exists at any confidence from three rounds on, which the
//! correction for a dozen candidates needs.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// With fewer, rounds that happen to agree say too little about the noise.
const LEAST_ROUNDS: usize = 3;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub(crate) centre: f64,
    /// `None` with too few rounds.
    noise: Option<Noise>,
}

#[derive(Clone, Copy, Debug)]
struct Noise {
    variance: f64,
    freedom: f64,
}

impl Estimate {
    /// `None` for an empty sample.
    pub(crate) fn trimmed_mean(sample: Vec<f64>) -> Option<Self> {
        Self::trimmed_by(sample.len() / 5, sample)
    }

    /// Without the `cut` values at either end.
    pub(crate) fn trimmed_by(cut: usize, mut sample: Vec<f64>) -> Option<Self> {
        sample.sort_by(f64::total_cmp);
        let kept = &sample[cut..sample.len() - cut];
        let (&least, &most) = (kept.first()?, kept.last()?);
        let noise = (sample.len() >= LEAST_ROUNDS).then(|| {
            let winsorised: Vec<f64> = sample
                .iter()
                .map(|value| value.max(least).min(most))
                .collect();
            let middle = mean(&winsorised);
            let squares: f64 = winsorised
                .iter()
                .map(|value| (value - middle).powi(2))
                .sum();
            let freedom = (kept.len() - 1) as f64;
            Noise {
                variance: squares / (kept.len() as f64 * freedom),
                freedom,
            }
        });
        Some(Self {
            centre: mean(kept),
            noise,
        })
    }

    /// The mean of independent estimates, with Welch and Satterthwaite's degrees of freedom.
    pub(crate) fn average(parts: &[Self]) -> Option<Self> {
        let count = parts.len() as f64;
        let noises: Option<Vec<Noise>> = parts.iter().map(|part| part.noise).collect();
        let noise = noises.map(|noises| {
            let total: f64 = noises.iter().map(|noise| noise.variance).sum();
            let spread: f64 = noises
                .iter()
                .map(|noise| (noise.variance / total).powi(2) / noise.freedom)
                .sum();
            Noise {
                variance: total / (count * count),
                freedom: if total > 0.0 { 1.0 / spread } else { 1.0 },
            }
        });
        (!parts.is_empty()).then(|| Self {
            centre: parts.iter().map(|part| part.centre).sum::<f64>() / count,
            noise,
        })
    }

    /// The difference of two independent estimates.
    pub(crate) fn minus(self, other: Self) -> Option<Self> {
        let noise = Self::average(&[self, other])?.noise;
        Some(Self {
            centre: self.centre - other.centre,
            // A difference varies as a sum does, which is twice the average.
            noise: noise.map(|noise| Noise {
                variance: noise.variance * 4.0,
                ..noise
            }),
        })
    }

    /// An interval that misses the true centre with probability `risk`.
    pub(crate) fn interval(&self, risk: f64) -> Option<(f64, f64)> {
        let noise = self.noise?;
        let reach = StudentsT::new(0.0, 1.0, noise.freedom)
            .ok()?
            .inverse_cdf(1.0 - risk / 2.0)
            * noise.variance.sqrt();
        Some((self.centre - reach, self.centre + reach))
    }
}

pub(super) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
