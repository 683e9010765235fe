//! Running a stock clang, and reading what it made.

pub(crate) mod channel;
pub(crate) mod job;
pub(crate) mod module;
pub(crate) mod object;
mod observer;
mod protocol;
pub(crate) mod rehearsal;
mod remarks;
