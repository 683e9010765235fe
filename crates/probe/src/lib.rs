//! Runs a child and observes it: breakpoints, counters and the page cache.
//!
//! | to learn | call | by means of |
//! |---|---|---|
//! | how a program ends | [`run`] | a keeper process that leaves no descendant behind |
//! | the order in which functions are first entered | [`trace_entries`] | one-shot breakpoints |
//! | where the time goes | [`sample`], [`read_perf_data`] | `perf_event_open` |
//! | both, in one run | [`trace_and_sample`] | |
//! | wall time, faults and misses | [`measure()`] | `perf_event_open`, or else what `wait4` reports |
//! | which of several long runs is the fastest | `Lockstep` | short turns on one core |
//! | how much code ends up in memory | [`resident_code`] | `smaps`, read at exit |
//! | which files it loads | `loads` | `smaps`, read after each `mmap` of code |
//! | its phases, and where it faults | `watch_startup` | debug registers, `perf_event_open` and `pagemap` |
//! | what touching some pages costs | `Touches` | a mapping of our own |
//! | how it starts from disk | [`evict`], [`read_ahead_bytes`] | `posix_fadvise` and `mincore` |
//!
//! Every call takes a prepared [`Command`](std::process::Command), needs no privilege, and may run
//! beside others in other threads: none waits for a child that is not its own. A call returns when
//! the program has ended, so give it files or pipes of your own rather than `Stdio::piped()`.
//!
//! `launch` starts a program and holds it just before `exec`, where an observer can attach.
//! `attach`, `ptrace`, `procfs` and `image` are what the observers `trace`, `resident`, `loads`, `startup` and
//! `commands` share.
//! `trace` is built only for x86-64, so its public face is apart, in `recording`, `entries` and `pauses`.
//!
//! Each place that this crate takes or gives is a file offset, except in a paused thread.

// fork, ptrace, signal handlers and mincore have no safe wrappers that cover what is needed here.
#![allow(unsafe_code)]
// Much of the ptrace plumbing serves only the breakpoint tracer.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code, unused_imports))]

mod attach;
mod commands;
mod counter;
mod descriptors;
mod entries;
mod error;
mod image;
mod launch;
mod loads;
mod lockstep;
mod measure;
mod page_cache;
mod pauses;
mod procfs;
mod ptrace;
mod recording;
mod resident;
mod sampling;
mod signals;
mod startup;
mod touches;
#[cfg(target_arch = "x86_64")]
mod trace;

pub use attach::check_ptrace;
pub use counter::{Counter, Reading, check_counter};
pub use entries::Entries;
pub use error::{Denial, Error, Flaw, Obstacle};
pub use launch::{Mode, run};
pub use measure::{Measurement, measure};
pub use page_cache::{evict, read_ahead_bytes};
pub use recording::{trace_and_sample, trace_entries};
pub use resident::{Resident, resident_code};
pub use sampling::{Event, Rate, Sampled, Samples, Stack, check_sampling, read_perf_data, sample};
pub use signals::{interrupted, stop_on_signals};

// For our own crates. They may change in any release.
#[doc(hidden)]
pub use {
    commands::{CommandWatcher, Process, watch_commands},
    image::IMAGE_SPAN,
    launch::{Running, accompanied, limit_captured_output},
    loads::{Mapped, loads},
    lockstep::Lockstep,
    measure::release_freed_memory,
    page_cache::cached_pages,
    pauses::{Paused, Pauses},
    recording::{trace_again, trace_with},
    resident::{InImage, resident_images},
    sampling::{Faults, InMemory},
    startup::{Area, Marks, Passed, Startup, watch_startup},
    touches::Touches,
};
