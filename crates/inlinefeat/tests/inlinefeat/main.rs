//! `inlinefeat` against LLVM 22, against its checker, and on bad input.

mod definitions;
mod generated;
mod generator;
mod inputs;
mod reading;
// These compile against the headers and libraries of this machine.
#[cfg(target_arch = "x86_64")]
mod real;
mod rules;
#[path = "../support/mod.rs"]
mod support;
mod target;
