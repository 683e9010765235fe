//! The settings of a plan.

/// Settings of [`plan`](crate::plan()) and [`order`](crate::order()). Start from [`Options::default`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// One seed gives one order, at any thread count.
    pub seed: u64,
    /// Moves `joint` from the fewest i-TLB misses, at 0, to the fewest page faults, at 1.
    pub startup_weight: f64,
    /// Has `joint` order the functions that never ran for compression, not by their chance to run.
    pub compress_rest: bool,
    /// How much the disk that the program starts from reads ahead: 512 KiB. `joint` arranges for
    /// one fault to read that much, unless it is under 256 KiB.
    pub read_ahead_bytes: u64,
    /// Plans for a tool that moves away the blocks that never ran, as BOLT does. A function of
    /// which the runs have block counts then takes only the room of the others.
    pub splits_functions: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seed: 0,
            startup_weight: 0.5,
            compress_rest: false,
            read_ahead_bytes: 512 << 10,
            splits_functions: false,
        }
    }
}
