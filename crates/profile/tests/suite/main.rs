//! The crate against real compilers, linkers and profilers.

mod callgrind;
mod control_flow;
mod file;
#[path = "../../../../scripts/testing/mutation.rs"]
mod mutation;
mod rebuilds;
mod support;
mod text_formats;
mod tools;
