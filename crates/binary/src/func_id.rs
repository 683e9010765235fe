//! The number by which a function is known.

/// A function of one [`Binary`](crate::Binary). Ids are dense and rise with the address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FuncId(pub(crate) u32);

impl FuncId {
    /// Its place in [`Binary::functions`](crate::Binary::functions).
    pub fn index(self) -> usize {
        self.0 as usize
    }
}
