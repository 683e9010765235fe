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

use crate::ptrace::{self, Event};

#[derive(Clone, Copy)]
pub(super) struct Keeper {
    pub owner: Pid,
    pub timeout: Duration,
    /// The pipe that takes the [`Report`].
    pub reporter: RawFd,
}

#[derive(Clone, Copy)]
pub(super) enum Ending {
    Finished,
    TimedOut,
    Dismissed,
}

pub(super) struct Report {
    pub ending: Ending,
    pub status: ExitStatus,
    pub wall: Duration,
}

impl Report {
    pub(super) const BYTES: usize = 16;

    fn to_bytes(&self) -> [u8; Self::BYTES] {
        let status = u128::from(self.status.into_raw().cast_unsigned());
        ((self.ending as u128) << 96 | status << 64 | self.wall.as_nanos()).to_ne_bytes()
    }

    pub(super) fn from_bytes(bytes: [u8; Self::BYTES]) -> Self {
        let packed = u128::from_ne_bytes(bytes);
        Self {
            ending: [Ending::Finished, Ending::TimedOut, Ending::Dismissed]
                [(packed >> 96) as usize],
            status: ExitStatus::from_raw((packed >> 64) as i32),
            wall: Duration::from_nanos(packed as u64),
        }
    }
}

/// The moment of `exec`, in memory that the program shares with its keeper until then.
pub(super) struct Stopwatch(&'static AtomicU64);

impl Stopwatch {
    fn new() -> io::Result<Self> {
        let page = map_anonymous(size_of::<AtomicU64>(), libc::MAP_SHARED)?;
        // SAFETY: the page is zeroed, aligned, and never unmapped.
        Ok(Self(unsafe { &*page.cast() }))
    }

    pub(super) fn start(&self) {
        // The first reading takes the page faults, so that the second is right.
        for _ in 0..2 {
            self.0.store(now().as_nanos() as u64, SeqCst);
        }
    }

    fn elapsed_at(&self, end: Duration) -> Duration {
        end.saturating_sub(Duration::from_nanos(self.0.load(SeqCst)))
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
        close_all_but(self.reporter);
        let report = self.await_ending(program, stopwatch).to_bytes();
        let _ = killpg(program, Signal::SIGKILL);
        kill_descendants();
        // SAFETY: the pointer and the length describe `report`; `_exit` runs no exit handlers.
        unsafe {
            libc::write(self.reporter, report.as_ptr().cast(), report.len());
            libc::_exit(0)
        }
    }

    fn await_ending(self, program: Pid, stopwatch: &Stopwatch) -> Report {
        let cut_short = |ending| Report {
            ending,
            status: ExitStatus::default(),
            wall: Duration::ZERO,
        };
        let awaited = Signal::SIGCHLD | Signal::SIGTERM;
        let deadline = now().saturating_add(self.timeout);
        loop {
            let left = deadline.saturating_sub(now());
            let nap = TimeSpec::from_duration(left.min(Duration::from_secs(3600)));
            // SAFETY: the set and the time are valid, and the signal's details may be null.
            let signal =
                unsafe { libc::sigtimedwait(awaited.as_ref(), ptr::null_mut(), nap.as_ref()) };
            let mut woken = now();
            if signal == libc::SIGTERM {
                return cut_short(Ending::Dismissed);
            }
            while let Ok((child, Event::Ended(status))) = ptrace::wait(-1, libc::WNOHANG) {
                if child.id() == program {
                    let wall = stopwatch.elapsed_at(woken);
                    return Report {
                        ending: Ending::Finished,
                        status,
                        wall,
                    };
                }
                // An orphan woke us, and the program may have ended only since.
                woken = now();
            }
            if woken >= deadline {
                return cut_short(Ending::TimedOut);
            }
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
        close_all_but(-1);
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
fn close_all_but(kept: RawFd) {
    for (first, last) in [(0, kept - 1), (kept + 1, RawFd::MAX)] {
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
fn now() -> Duration {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is valid for writing.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    TimeSpec::from(time).into()
}
