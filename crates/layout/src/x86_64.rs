//! The sizes that hold for Linux on x86-64, and might not on another machine.

/// What one entry of the i-TLB maps, and the least that the kernel reads from a file.
pub const PAGE_BYTES: u64 = 4 << 10;
/// What one fault maps, if the pages around it are in memory.
pub const FAULT_AROUND_BYTES: u64 = 16 * PAGE_BYTES;
/// A huge page. The kernel reads two of them for a fault in a range that is hinted so.
pub const HUGE_PAGE_BYTES: u64 = 512 * PAGE_BYTES;
/// What the 64 entries of a first-level i-TLB map together.
pub(crate) const ITLB_REACH_BYTES: u64 = 64 * PAGE_BYTES;
pub(crate) const CACHE_LINE_BYTES: u64 = 64;
/// Compilers start a function on such a boundary.
pub(crate) const FUNCTION_ALIGNMENT: u64 = 16;
