//! The process that stands between us and a supervised program.
//!
//! The keeper is the program's parent and a subreaper, so every orphan falls to it, even one that
//! called `setsid`. When the program ends, when time is up, or on SIGTERM (which the kernel sends
//! if we die), it kills its children until none is left, reports, and exits. One keeper a call
//! keeps the orphans of concurrent calls apart.
//!
//! All of this runs in a fork of a threaded process: nothing here may allocate or take a lock.

use std::ffi::{c_int, c_void};
use std::io;
use std::os::fd::RawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use nix::errno::Errno;
use nix::fcntl::{OFlag, open};
use nix::libc;
use nix::sys::prctl;
use nix::sys::resource::{Resource, getrlimit};
use nix::sys::signal::{SigSet, SigmaskHow, Signal, kill, killpg};
use nix::sys::stat::Mode;
use nix::sys::time::TimeSpec;
use nix::unistd::{ForkResult, Pid, fork, getppid, read, setpgid};

use super::allowance::Allowance;
use super::usage::Usage;
use crate::ptrace::{self, Event};

#[derive(Clone, Copy)]
pub(super) struct Keeper {
    pub owner: Pid,
    pub timeout: Duration,
    /// The most bytes that may be written to each standard stream that is a file without a name.
    pub most_output: Option<u64>,
    /// The pipe that takes the [`Report`].
    pub reporter: RawFd,
}

#[derive(Clone, Copy)]
pub(super) enum Ending {
    Finished,
    TimedOut,
    Dismissed,
    Flooded,
}

pub(super) struct Report {
    pub ending: Ending,
    pub status: ExitStatus,
    pub usage: Usage,
}

impl Report {
    pub(super) const WORDS: usize = 2 + Usage::WORDS;

    fn to_words(&self) -> [u64; Self::WORDS] {
        let [a, b, c, d, e] = self.usage.to_words();
        [
            self.ending as u64,
            self.status.into_raw() as u64,
            a,
            b,
            c,
            d,
            e,
        ]
    }

    pub(super) fn from_words([ending, status, usage @ ..]: [u64; Self::WORDS]) -> Self {
        use Ending::{Dismissed, Finished, Flooded, TimedOut};
        Self {
            ending: [Finished, TimedOut, Dismissed, Flooded][ending as usize],
            status: ExitStatus::from_raw(status as i32),
            usage: Usage::from_words(usage),
        }
    }
}

/// The moment of `exec` and what was used up to it, in memory that the program shares with its
/// keeper until then.
pub(super) struct Stopwatch(&'static [AtomicU64; Usage::WORDS]);

impl Stopwatch {
    fn new() -> io::Result<Self> {
        let page = map_anonymous(size_of::<[AtomicU64; Usage::WORDS]>(), libc::MAP_SHARED)?;
        // SAFETY: the page is zeroed, aligned, and never unmapped.
        Ok(Self(unsafe { &*page.cast() }))
    }

    pub(super) fn start(&self) {
        // The first reading takes the page faults, so that the second is right.
        for _ in 0..2 {
            let words = Usage::of(libc::RUSAGE_SELF, now).to_words();
            (self.0.iter().zip(words)).for_each(|(slot, word)| slot.store(word, SeqCst));
        }
    }

    /// To be called once the program has been waited for.
    fn used_until(&self, end: Duration) -> Usage {
        let start = Usage::from_words(self.0.each_ref().map(|slot| slot.load(SeqCst)));
        Usage::of(libc::RUSAGE_CHILDREN, || end).since(start)
    }
}

impl Keeper {
    /// Turns this process into the keeper. Returns only in its child, the program-to-be.
    pub(super) fn fork_program(self) -> io::Result<Stopwatch> {
        let programs_mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
        prctl::set_child_subreaper(true)?;
        prctl::set_pdeathsig(Signal::SIGTERM)?;
        if getppid() != self.owner {
            return Err(Errno::ESRCH.into());
        }
        let stopwatch = Stopwatch::new()?;
        // SAFETY: this process has one thread, and both sides go on to make only system calls.
        if let ForkResult::Parent { child } = unsafe { fork() }? {
            self.keep(child, &stopwatch);
        }
        setpgid(Pid::from_raw(0), Pid::from_raw(0))?;
        pin_address_space()?;
        programs_mask.thread_set_mask()?;
        Ok(stopwatch)
    }

    fn keep(self, program: Pid, stopwatch: &Stopwatch) -> ! {
        // Under a name of its own it is not among the victims of a `killall` meant for us.
        let _ = prctl::set_name(c"probe-keeper");
        let streams = self
            .most_output
            .map_or([None; 2], |_| Allowance::captured_streams());
        close_all_but(&mut [Some(self.reporter), streams[0], streams[1]]);
        let allowance = Allowance::new(self, streams);
        let report = await_ending(program, stopwatch, allowance).to_words();
        let _ = killpg(program, Signal::SIGKILL);
        kill_descendants();
        // SAFETY: the pointer and the length describe `report`; `_exit` runs no exit handlers.
        unsafe {
            libc::write(self.reporter, report.as_ptr().cast(), size_of_val(&report));
            libc::_exit(0)
        }
    }
}

fn await_ending(program: Pid, stopwatch: &Stopwatch, mut allowance: Allowance) -> Report {
    let cut_short = |ending| Report {
        ending,
        status: ExitStatus::default(),
        usage: Usage::default(),
    };
    let awaited = Signal::SIGCHLD | Signal::SIGTERM;
    loop {
        let nap = TimeSpec::from_duration(allowance.nap());
        // SAFETY: the set and the time are valid, and the signal's details may be null.
        let signal = unsafe { libc::sigtimedwait(awaited.as_ref(), ptr::null_mut(), nap.as_ref()) };
        let mut woken = now();
        if signal == libc::SIGTERM {
            return cut_short(Ending::Dismissed);
        }
        while let Ok((child, Event::Ended(status))) = ptrace::wait(-1, libc::WNOHANG) {
            if child.id() == program {
                return Report {
                    usage: stopwatch.used_until(woken),
                    ending: if allowance.is_flooded() {
                        Ending::Flooded
                    } else {
                        Ending::Finished
                    },
                    status,
                };
            }
            // An orphan woke us, and the program may have ended only since.
            woken = now();
        }
        if let Some(ending) = allowance.exceeded_at(woken) {
            return cut_short(ending);
        }
    }
}

/// Each generation falls to us as its parents die, so killing children is enough.
fn kill_descendants() {
    loop {
        let killed = kill_children();
        // Those we may not kill, having become another user's, are not waited for either.
        if killed == 0 || (0..killed).any(|_| ptrace::wait(-1, 0).is_err()) {
            return;
        }
    }
}

fn kill_children() -> usize {
    let Ok(list) = open(
        c"/proc/thread-self/children",
        OFlag::O_RDONLY,
        Mode::empty(),
    ) else {
        return 0;
    };
    let (mut killed, mut pid) = (0, 0);
    let mut text = [0; 4096];
    while let Ok(length @ 1..) = read(&list, &mut text) {
        for &byte in &text[..length] {
            if byte.is_ascii_digit() {
                pid = pid * 10 + i32::from(byte - b'0');
            } else if pid != 0 {
                killed += usize::from(kill(Pid::from_raw(pid), Signal::SIGKILL).is_ok());
                pid = 0;
            }
        }
    }
    killed
}

/// `exec` frees the forked copy of our address space, which takes milliseconds a gigabyte and
/// would count as the program's time. An idle sibling that shares it puts that off until the
/// keeper kills it.
fn pin_address_space() -> io::Result<()> {
    const STACK_BYTES: usize = 64 << 10;

    extern "C" fn idle(keeper: *mut c_void) -> c_int {
        let _ = prctl::set_pdeathsig(Signal::SIGKILL);
        close_all_but(&mut []);
        while getppid().as_raw() as usize == keeper.addr() {
            nix::unistd::pause();
        }
        0
    }

    let stack = map_anonymous(STACK_BYTES, libc::MAP_PRIVATE)?;
    let keeper = ptr::without_provenance_mut(getppid().as_raw() as usize);
    let flags = libc::CLONE_VM | libc::CLONE_PARENT | libc::SIGCHLD;
    // SAFETY: the sibling has a stack of its own and every signal blocked, and makes only system
    // calls. If an emulator refuses these flags, the time is merely less exact.
    unsafe { libc::clone(idle, stack.byte_add(STACK_BYTES), flags, keeper) };
    Ok(())
}

fn map_anonymous(bytes: usize, sharing: c_int) -> io::Result<*mut c_void> {
    let (access, flags) = (
        libc::PROT_READ | libc::PROT_WRITE,
        sharing | libc::MAP_ANONYMOUS,
    );
    // SAFETY: a new mapping at an address of the kernel's choice disturbs nothing.
    let address = unsafe { libc::mmap(ptr::null_mut(), bytes, access, flags, -1, 0) };
    if address == libc::MAP_FAILED {
        Err(io::Error::last_os_error())
    } else {
        Ok(address)
    }
}

/// A process that never calls `exec` would otherwise hold every pipe of every thread open.
fn close_all_but(kept: &mut [Option<RawFd>]) {
    kept.sort_unstable();
    let firsts = [0]
        .into_iter()
        .chain(kept.iter().flatten().map(|kept| kept + 1));
    let lasts = kept
        .iter()
        .flatten()
        .map(|kept| kept - 1)
        .chain([RawFd::MAX]);
    for (first, last) in firsts.zip(lasts) {
        // SAFETY: this process never returns to the code that owns the descriptors.
        unsafe {
            if first <= last && libc::syscall(libc::SYS_close_range, first, last, 0) != 0 {
                // Linux has close_range only since 5.9.
                let limit = getrlimit(Resource::RLIMIT_NOFILE).map_or(1024, |(soft, _)| soft);
                for descriptor in first..=last.min(limit.min(1 << 20) as RawFd) {
                    libc::close(descriptor);
                }
            }
        }
    }
}

/// Unlike an `Instant`, this can be handed to another process.
pub(super) fn now() -> Duration {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is valid for writing.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    TimeSpec::from(time).into()
}
