//! The sizes that hold for Linux on x86-64, and might not on another machine.

/// What one fault maps, if the pages around it are in memory: sixteen pages of 4 KiB.
pub(crate) const FAULT_AROUND_BYTES: u32 = 64 << 10;
