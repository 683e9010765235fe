//! What the start-up ordering learns from.

/// One run of a program.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    /// How much this run matters beside the others: finite, and 0 or more.
    pub weight: f64,
    /// Indices into the sizes, in the order of first use. Repeats are ignored.
    pub items: Vec<u32>,
}
