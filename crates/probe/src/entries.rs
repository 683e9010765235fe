//! The public face of the breakpoint tracer, on every machine.

use std::path::Path;
use std::process::{Command, ExitStatus};

use crate::{Error, Mode};

/// What [`trace_entries`] saw.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entries {
    /// Indices into the offsets, in the order of first entry by any thread of any process.
    pub order: Vec<usize>,
    /// Whether any process mapped the image as code. If none did, it is probably the wrong file.
    pub image_loaded: bool,
    /// Whether a daemon or a background job was let go, and ran on unrecorded.
    pub outlived: bool,
    /// How the first process ended. The order is complete even if a signal killed it.
    pub status: ExitStatus,
}

/// Runs `command`, and records the order in which it first reaches `file_offsets` of `image`.
///
/// The image may be the program itself, one that a descendant runs, or a shared library. Each
/// offset must be the start of an instruction: its byte is replaced by a trap, in memory only,
/// until it is first reached. Recording ends with the first process.
pub fn trace_entries(
    command: Command,
    image: &Path,
    file_offsets: &[u64],
    mode: Mode,
) -> Result<Entries, Error> {
    #[cfg(target_arch = "x86_64")]
    return crate::trace::record(command, image, file_offsets, mode);
    #[cfg(not(target_arch = "x86_64"))]
    {
        let _ = (command, image, file_offsets, mode);
        Err(Error::UnsupportedMachine)
    }
}
