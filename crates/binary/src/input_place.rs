//! A place in the order in which a linker was given its functions.

/// Where a function stood in the linker's input.
///
/// Linkers leave unwind entries in input order even when they move the code, but may gather them
/// into groups, such as those with and without exception handlers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InputPlace {
    pub(crate) group: u32,
    pub(crate) rank: u32,
}

impl InputPlace {
    /// How many places later than `other` this one is: 1 if it came next, and negative if it came
    /// earlier. `None` if the two are in different groups.
    pub fn after(self, other: Self) -> Option<i64> {
        (self.group == other.group).then(|| i64::from(self.rank) - i64::from(other.rank))
    }
}
