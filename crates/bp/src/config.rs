//! The settings of a run.

/// Settings shared by every entry point. Start from [`Config::default`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Config {
    /// Decides ties and sampling. One seed gives one order, at any thread count.
    pub seed: u64,
    /// The most rounds of moves in one cut. A cut stops sooner once a round gains little.
    pub max_rounds: u32,
    /// The most levels of cuts; the parts that are left keep the order of their items, or its
    /// reverse. No limit by default. [`order_for_startup`](crate::order_for_startup) ignores it.
    pub max_depth: u32,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            seed: 0,
            max_rounds: 40,
            max_depth: u32::MAX,
        }
    }
}
