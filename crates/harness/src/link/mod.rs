//! The final link of a build: catching it, replaying it, and telling the user how to change it.

pub(crate) mod advice;
mod capture;
mod hidden;
mod likeness;
mod replay;
mod sections;

pub(crate) use capture::build_and_capture;
pub(crate) use replay::Link;
pub(crate) use sections::SectionSharing;
