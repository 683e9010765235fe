//! The names of a question's caller and callee, which the channel does not carry.
//!
//! When asked to send its own verdict as a further input, LLVM works that out just before each
//! question, and reports a refusal on standard error with both names. A threshold that nothing
//! meets makes it refuse every call. The other inputs do not depend on the threshold.

use std::fs::File;
use std::io::Read;

use crate::Error;

pub(super) const FLAGS: [&str; 11] = [
    "-Rpass-missed=^inline$",
    "-fno-caret-diagnostics",
    "-fmessage-length=0",
    "-mllvm",
    "-inliner-interactive-include-default",
    "-mllvm",
    "-inline-threshold=-1000000",
    "-mllvm",
    "-inlinehint-threshold=-1000000",
    "-mllvm",
    "-hot-callsite-threshold=-1000000",
];

/// The caller and callee of the last refusal that was added to `stderr` since the previous call.
pub(super) fn pending_call(stderr: &mut File) -> Result<Option<(String, String)>, Error> {
    let mut added = Vec::new();
    stderr
        .read_to_end(&mut added)
        .map_err(|error| Error::Protocol(format!("left remarks that cannot be read: {error}")))?;
    let added = String::from_utf8_lossy(&added);
    let names = added.lines().rev().find_map(|line| {
        let (before, after) = line.split_once("' not inlined into '")?;
        let (_, callee) = before.rsplit_once('\'')?;
        let (caller, _) = after.split_once("' because ")?;
        Some((caller.to_owned(), callee.to_owned()))
    });
    Ok(names)
}
