//! The input of every method: functions and calls, kept as they were given.

/// A function of one [`CallGraph`]. Ids are dense and follow [`CallGraph::add_function`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FuncId(u32);

impl FuncId {
    /// How many functions were added before this one.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    pub(crate) caller: FuncId,
    pub(crate) callee: FuncId,
    pub(crate) count: u64,
    /// Bytes from the caller's start to the call.
    pub(crate) offset: u64,
}

/// Functions with sizes, and counted calls between them.
///
/// Repeats of a call add their counts and keep the place of the first. Such a sum
/// stops at `u64::MAX`, where lld's wraps around.
///
/// # Panics
///
/// As with a slice, an id beyond this graph's functions is a bug in the caller and
/// panics. So does adding more than `u32::MAX` functions or calls.
#[derive(Clone, Debug, Default)]
pub struct CallGraph {
    pub(crate) sizes: Vec<u64>,
    pub(crate) calls: Vec<Call>,
}

/// Indices are 32 bits wide, and `u32::MAX` is left free to mean "none".
const CAPACITY: usize = u32::MAX as usize;

impl CallGraph {
    /// An empty graph.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a function of `size` bytes, not counting alignment padding.
    pub fn add_function(&mut self, size: u64) -> FuncId {
        assert!(self.sizes.len() < CAPACITY, "too many functions");
        let id = FuncId(self.sizes.len() as u32);
        self.sizes.push(size);
        id
    }

    /// Adds `count` calls from an unknown place, taken to be the middle of the caller.
    pub fn add_call(&mut self, caller: FuncId, callee: FuncId, count: u64) {
        let middle = self.size(caller).div_ceil(2);
        self.add_call_at(caller, callee, count, middle);
    }

    /// Adds `count` calls made `offset` bytes into the caller. Only CDSort uses the offset.
    pub fn add_call_at(&mut self, caller: FuncId, callee: FuncId, count: u64, offset: u64) {
        assert!(self.calls.len() < CAPACITY, "too many calls");
        let last = caller.max(callee);
        assert!(
            last.index() < self.sizes.len(),
            "{last:?} belongs to another graph"
        );
        self.calls.push(Call {
            caller,
            callee,
            count,
            offset,
        });
    }

    /// The size that the function was added with.
    pub fn size(&self, id: FuncId) -> u64 {
        self.sizes[id.index()]
    }

    /// Every function, in the order of addition.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = FuncId> + ExactSizeIterator + use<> {
        (0..self.sizes.len() as u32).map(FuncId)
    }
}
