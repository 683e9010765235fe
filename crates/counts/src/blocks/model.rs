//! The constants of the estimate. `scripts/fit-counts.sh` fits them, on programs that
//! `layoutlab table inference` does not score.

use super::noise::{AFTERS, PLACES};
use super::prior::TRAITS;

/// A *pull* is as firm as so many samples. A *variance* is relative to the square of the count.
#[derive(Clone, Debug)]
pub(super) struct Model {
    /// `None` if samples count executions, and not time.
    pub(super) timing: Option<Timing>,
    /// What each trait of an edge adds to the logarithm of its odds.
    pub(super) log_odds: [f64; TRAITS],
    /// Of a branch towards its guessed probabilities.
    pub(super) branch_pull: f64,
    /// Of the entry block alone towards the callers' sum, against the function's other blocks.
    pub(super) entry_pull: f64,
    /// Of a whole function towards the sum of callers that have no samples.
    pub(super) caller_pull: f64,
    /// What each unit of that sum adds to the pull.
    pub(super) site_exposure: f64,
    /// The least part of a function's own estimate that its callers are taken to agree to.
    pub(super) caller_floor: f64,
    /// How much it blurs what a callee says of one call that it has others.
    pub(super) sharing: f64,
    /// Of the speed of a function.
    pub(super) function_variance: f64,
    /// Of a call's count against the rest of its function.
    pub(super) call_variance: f64,
    /// Of a loop's trip count.
    pub(super) trip_variance: f64,
    /// The sum of the guessed counts that are added to each solution.
    pub(super) trickle: f64,
    /// Whether flow is spread evenly over routes that are equally likely.
    pub(super) is_even: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Timing {
    /// Time by [`After`](super::noise::After).
    pub(super) warm: [f64; AFTERS],
    /// Further time in cold code, by [`Place`](super::noise::Place).
    pub(super) cold: [f64; PLACES],
    /// Of the time, between instructions of one class.
    pub(super) variance: [f64; AFTERS],
    /// A factor on those, because neighbours err together.
    pub(super) doubt: f64,
    /// How many times the expected hits make a stall.
    pub(super) stall: f64,
}

impl Model {
    #[rustfmt::skip]
    pub(super) const TIMER: Self = Self {
        timing: Some(Timing {
            warm: [0.42, 0.32, 0.04, 0.74, 6.61, 31.16, 3.33, 3.25, 1.61, 0.81, 0.34, 0.45, 0.82, 0.34, 0.20, 0.02],
            cold: [9.88, 0.48, 1.21, 1.74, 0.77, 0.12],
            variance: [1.03, 1.86, 2.47, 0.85, 1.70, 0.26, 1.59, 1.81, 1.66, 0.99, 0.71, 0.99, 1.09, 1.35, 1.47, 1.00],
            doubt: 2.5,
            stall: 1.6,
        }),
        log_odds: [0.39, -0.59, -0.88, 0.28, -2.60, -0.34, 0.47, -0.07, -0.45, -0.25],
        branch_pull: 0.32,
        entry_pull: 1.1,
        caller_pull: 3.0,
        site_exposure: 0.5,
        caller_floor: 0.125,
        sharing: 2.0,
        function_variance: 0.02,
        call_variance: 0.04,
        trip_variance: 0.5,
        trickle: 0.005,
        is_even: false,
    };

    /// Only the errors of a Poisson process are left.
    pub(super) const RECORDS: Self = Self {
        timing: None,
        function_variance: 0.0,
        call_variance: 0.0,
        site_exposure: 1.0,
        sharing: 8.0,
        ..Self::TIMER
    };

    /// Of the count of a call, as its own function tells it.
    pub(super) fn site_variance(&self, count: f64) -> f64 {
        1.0 / (self.caller_pull + self.site_exposure * count)
    }
}
