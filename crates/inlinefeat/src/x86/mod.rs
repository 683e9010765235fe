//! What depends on the target: which instructions cost nothing on x86-64, which floating
//! point is a library call, and how a switch is lowered.
//!
//! These rules were found by running `opt-22 -passes='print<cost-model>'` and the oracle on
//! small functions. `tests/inlinefeat/target.rs` repeats those experiments.

mod addressing;
mod casts;
mod cpu;
mod switches;
mod vectors;

use std::ffi::CStr;

pub(crate) use addressing::Addressing;
pub(crate) use casts::is_cast_free;
pub(crate) use cpu::{Cpu, Cpus};
pub(crate) use switches::Lowering;

pub(crate) const POINTER_BITS: u32 = 64;

pub(crate) const DATA_LAYOUT: &CStr =
    c"e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";

pub(crate) fn is_our_triple(triple: &str) -> bool {
    matches!(
        triple.split('-').next(),
        Some("" | "x86_64" | "x86_64h" | "amd64")
    )
}
