//! What can be wrong with an input.

/// An input that cannot be ordered.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Indices are 32 bits wide, and the input needs more.
    #[error("the input has more than {limit} {what}; order it in several parts")]
    TooLarge {
        /// What there is too much of.
        what: &'static str,
        /// The most that is accepted.
        limit: usize,
    },
    /// A utility's weight is negative, infinite or not a number.
    #[error("utility {label} has weight {weight}; give it a finite weight of 0 or more")]
    UtilityWeight {
        /// The utility's label.
        label: u32,
        /// The refused weight.
        weight: f64,
    },
    /// A trace's weight is negative, infinite or not a number.
    #[error("trace {trace} has weight {weight}; give it a finite weight of 0 or more")]
    TraceWeight {
        /// The trace's index.
        trace: usize,
        /// The refused weight.
        weight: f64,
    },
    /// A trace names an item that has no size.
    #[error(
        "trace {trace} names item {item}, but only {items} sizes were given; give one for every item"
    )]
    UnknownItem {
        /// The trace's index.
        trace: usize,
        /// The item it names.
        item: u32,
        /// The number of sizes.
        items: usize,
    },
}

/// Leaves room for a sentinel and a one-past-the-end index in 32 bits.
const LIMIT: usize = u32::MAX as usize - 2;

pub(crate) fn check_count(count: usize, what: &'static str) -> Result<(), Error> {
    if count > LIMIT {
        return Err(Error::TooLarge { what, limit: LIMIT });
    }
    Ok(())
}

pub(crate) fn is_weight(weight: f64) -> bool {
    weight.is_finite() && weight >= 0.0
}
