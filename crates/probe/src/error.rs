//! What can go wrong, and what to do about it.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Why a program could not be run or observed. A program that merely fails is not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The program never started.
    #[error("cannot start {}", program.display())]
    Spawn {
        /// As the command names it.
        program: PathBuf,
        /// What the kernel said.
        source: io::Error,
    },
    /// The program and its descendants were killed at their time limit.
    #[error("timed out after {} s and was stopped", timeout.as_secs_f64())]
    TimedOut {
        /// The limit.
        timeout: Duration,
    },
    /// The program and its descendants were killed at the limit of captured output.
    #[error(
        "it printed more than the limit of {} MiB and was stopped; if it asks for input, give it \
         some (`stdin` in a manifest), and if that is its result, have it write a file",
        bytes >> 20
    )]
    TooMuchOutput {
        /// The limit.
        bytes: u64,
    },
    /// A signal told us to stop: see [`stop_on_signals`](crate::stop_on_signals).
    #[error("interrupted")]
    Interrupted,
    /// The kernel does not let us trace our own child.
    #[error("ptrace is denied: {reason}")]
    PtraceDenied {
        /// The cause and its remedy.
        reason: Denial,
    },
    /// The kernel does not let us sample our own child.
    #[error(
        "sampling is denied; run `sudo sysctl kernel.perf_event_paranoid=2`, \
         or start the container with `--cap-add=PERFMON`"
    )]
    SamplingDenied,
    /// The kernel lacks `perf_event_open`, or something that we ask of it.
    #[error(
        "this kernel or sandbox cannot sample; use a Linux kernel built with CONFIG_PERF_EVENTS"
    )]
    SamplingUnsupported,
    /// Buffers for samples count as locked memory.
    #[error(
        "no locked memory is left for samples; stop other profilers, \
         or raise `ulimit -l` or kernel.perf_event_mlock_kb"
    )]
    NoLockedMemory,
    /// A `perf.data` gives no samples of the image.
    #[error("cannot use {}: {flaw}", path.display())]
    PerfData {
        /// The file.
        path: PathBuf,
        /// The cause and its remedy.
        flaw: Flaw,
    },
    /// The file is, or may be, still in the page cache.
    #[error("cannot evict {} from the page cache: {reason}", path.display())]
    NotEvicted {
        /// The file.
        path: PathBuf,
        /// The cause and its remedy.
        reason: Obstacle,
    },
    /// A breakpoint was asked for where the image has no byte.
    #[error("{} ends before offset {offset:#x}; if it was just rebuilt, try again", image.display())]
    OffsetOutsideImage {
        /// The file.
        image: PathBuf,
        /// The largest offset asked for.
        offset: u64,
    },
    /// Breakpoints are implemented for x86-64 alone.
    #[error(
        "recording needs an x86-64 machine, and this one is {}",
        std::env::consts::ARCH
    )]
    UnsupportedMachine,
    /// A file could not be used.
    #[error("cannot read {}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What the kernel said.
        source: io::Error,
    },
    /// A system call failed unexpectedly.
    #[error("cannot {action}")]
    System {
        /// What we were doing.
        action: &'static str,
        /// What the kernel said.
        source: io::Error,
    },
}

impl Error {
    pub(crate) fn system<E: Into<io::Error>>(action: &'static str) -> impl Fn(E) -> Self {
        move |source| Self::System {
            action,
            source: source.into(),
        }
    }

    pub(crate) fn file<E: Into<io::Error>>(path: &Path) -> impl Fn(E) -> Self {
        move |source| Self::File {
            path: path.to_owned(),
            source: source.into(),
        }
    }
}

/// Why ptrace is denied. Each message ends with the remedy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Denial {
    /// A process has one tracer at most. Holds that tracer's id.
    #[error("process {0} already traces the program; run outside the debugger, strace or recorder")]
    AlreadyTraced(i32),
    /// Yama's scope 2.
    #[error(
        "kernel.yama.ptrace_scope is 2, which reserves it for administrators; \
         run `sudo sysctl kernel.yama.ptrace_scope=1`"
    )]
    YamaAdminOnly,
    /// Yama's scope 3.
    #[error(
        "kernel.yama.ptrace_scope is 3, which turns it off until the next boot; \
         set it to 1 in /etc/sysctl.d and reboot"
    )]
    YamaOff,
    /// A system call filter is in force.
    #[error(
        "a seccomp filter is in force, as in a container or sandbox; run outside it, \
         or start the container with `--cap-add=SYS_PTRACE`"
    )]
    Seccomp,
    /// A traced process closed its memory to us.
    #[error(
        "the program closed its memory to debuggers (PR_SET_DUMPABLE, or a change of user); \
         turn that off, or record with CAP_SYS_PTRACE"
    )]
    MemoryClosed,
    /// None of the causes that can be read from `/proc`.
    #[error(
        "a security module or an emulator refuses it; check AppArmor's log and SELinux's \
         `deny_ptrace`, and run on a real x86-64 kernel"
    )]
    Policy,
}

/// Why an eviction was not confirmed. Each message ends with the remedy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Obstacle {
    /// The page cache is the file's only home.
    #[error("it is on tmpfs, which lives in memory; put it on a disk")]
    InMemory,
    /// `mincore` calls every page of such a file resident.
    #[error(
        "the kernel shows what is cached only to those who own a file or may write it; \
         use a copy of your own"
    )]
    NotOurs,
    /// Some pages stayed.
    #[error(
        "{resident} of its {pages} pages stay cached; stop any process that runs or maps it, \
         or use a copy on a local disk (an overlay on tmpfs cannot evict)"
    )]
    InUse {
        /// Pages still cached.
        resident: usize,
        /// Pages in the file.
        pages: usize,
    },
    /// The file system has a cache of its own, which `mincore` does not see.
    #[error(
        "it is on ZFS, whose own cache would keep it in memory unseen; put it on another file system"
    )]
    OwnCache,
}

/// Why a `perf.data` is of no use. Each message ends with the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Flaw {
    /// It does not begin as one.
    #[error("it is not a perf.data of a little-endian machine; make one with `perf record`")]
    OtherFormat,
    /// Its header was never completed.
    #[error("it holds no records, as happens when perf is killed; record again")]
    Unfinished,
    /// The named part cannot be read.
    #[error("its {0} is damaged or cut off; copy or record it again")]
    Table(&'static str),
    /// The record at this offset cannot be read.
    #[error("the record at byte {0} is damaged or cut off; copy or record it again")]
    Record(u64),
    /// This option of `perf record` changes the format.
    #[error("it was recorded with {0}; record without that")]
    Option(&'static str),
    /// It has no event that takes samples.
    #[error("it samples no event; record with `-e cycles:u` or `-e cpu-clock:u`")]
    OtherEvent,
    /// The image was rebuilt since.
    #[error(
        "it was recorded on build id {recorded}, and that of {} is {present}; \
         name the binary that ran, or record again", image.display()
    )]
    OtherBuild {
        /// The file given.
        image: PathBuf,
        /// In hexadecimal.
        recorded: String,
        /// In hexadecimal, or `none`.
        present: String,
    },
    /// The image did not run, or not for long enough.
    #[error(
        "none of its samples is in {}; `perf report --sort dso` shows where they are",
        .0.display()
    )]
    NoSamples(PathBuf),
}
