//! Where a program spends its time in user mode, by `perf_event_open`.
//!
//! | module | its job |
//! |---|---|
//! | `rings` | the event, and the kernel's buffer for it on each CPU |
//! | `reader` | a thread that empties the buffers while the program runs |
//! | `sampler`, `faults` | what it makes of timer samples; of page faults |
//! | `perf_file`, `import` | the same records, from a `perf.data` |
//! | `records` | what a record says |
//! | `tally` | follows mappings, forks and execs, and so turns addresses into file offsets |
//! | `split` | one image's part of the samples |

mod faults;
mod import;
mod perf_file;
mod reader;
mod records;
mod rings;
mod sampler;
mod split;
mod tally;

use std::fmt;
use std::path::Path;
use std::process::{Command, ExitStatus};

use crate::{Error, Mode, launch};
pub(crate) use faults::FaultLog;
pub use faults::{Faults, InMemory};
pub use import::read_perf_data;
pub(crate) use sampler::{Sampler, now};
pub(crate) use tally::Trap;

/// What passes between two samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// CPU cycles, from a hardware counter.
    Cycles,
    /// Nanoseconds on a CPU, from a timer. Every machine has it.
    CpuClock,
    /// Any other event of a `perf.data`, such as instructions or page faults.
    Other,
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cycles => "cycles",
            Self::CpuClock => "cpu-clock",
            Self::Other => "another event",
        })
    }
}

/// How many samples a thread gets in a second of CPU time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rate {
    /// So many throughout, or as many as the kernel allows.
    Fixed(u32),
    /// 20,000 at first, and in the end 1,000. A sample can cost 30 µs in a virtual machine, so no
    /// fixed rate gives a short run enough samples and leaves a long one its speed.
    Falling,
}

/// The samples of one run, over all its threads and processes. Offsets are into the image's file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Samples {
    /// What was sampled.
    pub event: Event,
    /// The cycles or nanoseconds that a hit stands for. Where the rate varied, hits are weighted.
    pub period: u64,
    /// Each offset that was hit and how often, in the order of their first hits.
    pub hits: Vec<(u64, u64)>,
    /// The stacks of all samples or, in a long run, of every second, fourth and so on.
    pub stacks: Vec<Stack>,
    /// From `perf record -b`: the source and the target of each branch inside the image and how
    /// often it was seen, in the order of first sight.
    pub branches: Vec<(u64, u64, u64)>,
    /// From the same: the code that ran between two branches. Each stretch has its first and its last
    /// instruction, where that jumped to if inside the image, and how often it was seen.
    pub stretches: Vec<(u64, u64, Option<u64>, u64)>,
    /// Samples in other programs and libraries.
    pub elsewhere: u64,
    /// Records that the kernel dropped because a buffer was full.
    pub lost: u64,
    /// How often the kernel paused sampling because it took too much time.
    pub throttled: u64,
}

/// What the top of a sample's stack held.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stack {
    /// The offset that was hit.
    pub hit: u64,
    /// Each word that points into the image's code: its distance in bytes from the stack pointer,
    /// and the offset. Return addresses are among them, and so are stale ones and function pointers.
    pub words: Vec<(u32, u64)>,
    /// From `perf record -g`: the offsets that frame pointers led to, until one was outside the image.
    pub chain: Vec<u64>,
}

/// What [`sample`] saw.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sampled {
    /// How the first process ended.
    pub status: ExitStatus,
    /// Until then.
    pub samples: Samples,
}

/// Runs `command`, and samples each of its threads about `hertz` times in a second of CPU time.
///
/// The image may be the program itself, one that a descendant runs, or a shared library. A rate
/// above what the kernel allows is lowered, as [`Samples::period`] then shows.
pub fn sample(command: Command, image: &Path, hertz: u32, mode: Mode) -> Result<Sampled, Error> {
    let (status, sampler) = launch::observe(command, mode, |held| {
        let sampler = Sampler::attach(held.pid(), &[image], Rate::Fixed(hertz))?;
        held.release().map(|()| (None, sampler))
    })?;
    let samples = sampler.finish(&[])?;
    Ok(Sampled { status, samples })
}

/// Tries sampling on this thread, and tells which event [`sample`] would use.
pub fn check_sampling() -> Result<Event, Error> {
    rings::Rings::open(nix::unistd::gettid(), Rate::Falling).map(|rings| rings.event)
}
