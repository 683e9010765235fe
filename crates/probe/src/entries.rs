//! The first entries of one run.

use std::process::ExitStatus;

/// What [`trace_entries`](crate::trace_entries) saw.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entries {
    /// Indices into the offsets, in the order of first entry by any thread of any process.
    pub order: Vec<usize>,
    /// For each of `order`, the file offset that the word on top of the stack pointed to, if that
    /// was in the image's code. At the start of a function it is the return address.
    pub return_offsets: Vec<Option<u64>>,
    /// For each of `order`, the time on the monotonic clock.
    #[doc(hidden)]
    pub times: Vec<std::time::Duration>,
    /// Whether any process mapped the image as code. If none did, it is probably the wrong file.
    pub image_loaded: bool,
    /// Whether a daemon or a background job was let go, and ran on unrecorded.
    pub outlived: bool,
    /// Whether some breakpoints were out of the program's code for a time, so that functions may be
    /// missing.
    pub lost_breakpoints: bool,
    /// Whether a seccomp filter kept some thread from being paused.
    #[doc(hidden)]
    pub missed_pauses: bool,
    /// How the first process ended. The order is complete even if a signal killed it.
    pub status: ExitStatus,
}
