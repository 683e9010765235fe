//! The events and requests of ptrace(2).
//!
//! Signals are plain numbers here, because nix's type cannot hold the real-time ones.

use std::ffi::{c_int, c_long, c_uint};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::{io, mem};

use nix::errno::Errno;
use nix::libc;
use nix::sys::ptrace;
use nix::unistd::Pid;

/// Tracees and children of every kind, but only this thread's.
const OURS_ALONE: c_int = libc::__WALL | libc::__WNOTHREAD;

/// One traced thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tracee(Pid);

/// What `wait` has to say about a thread. After all but `Ended` and `Nothing`, it is stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Event {
    /// Only with `WNOHANG`.
    Nothing,
    Ended(ExitStatus),
    /// At the entry to a system call or the exit from it.
    Syscall,
    /// About to receive this signal.
    Signal(c_int),
    /// Suspended by this signal, along with its whole process.
    GroupStop(c_int),
    /// Newly born, interrupted by us, or continued after a group-stop.
    Paused,
    /// Has made a thread or a process.
    Spawned,
    Exec,
    /// About to exit, with its memory still in place.
    Exiting,
}

impl Event {
    fn from_status(status: c_int) -> Self {
        if !libc::WIFSTOPPED(status) {
            return Self::Ended(ExitStatus::from_raw(status));
        }
        match (status >> 16, libc::WSTOPSIG(status)) {
            (0, signal) if signal == libc::SIGTRAP | 0x80 => Self::Syscall,
            (0, signal) => Self::Signal(signal),
            (libc::PTRACE_EVENT_STOP, libc::SIGTRAP) => Self::Paused,
            (libc::PTRACE_EVENT_STOP, signal) => Self::GroupStop(signal),
            (libc::PTRACE_EVENT_EXEC, _) => Self::Exec,
            (libc::PTRACE_EVENT_EXIT, _) => Self::Exiting,
            _ => Self::Spawned,
        }
    }
}

/// The next event of `pid`, or with -1 of any child or tracee of this thread.
pub(crate) fn wait(pid: c_int, flags: c_int) -> nix::Result<(Tracee, Event)> {
    loop {
        match wait_once(pid, flags) {
            Err(Errno::EINTR) => {}
            news => return news,
        }
    }
}

/// The same, failing if one of our signal handlers runs first.
pub(crate) fn wait_once(pid: c_int, flags: c_int) -> nix::Result<(Tracee, Event)> {
    let mut status = 0;
    // SAFETY: `status` is valid for writing.
    let id = Errno::result(unsafe { libc::waitpid(pid, &mut status, flags | OURS_ALONE) })?;
    let event = if id == 0 {
        Event::Nothing
    } else {
        Event::from_status(status)
    };
    Ok((Tracee(Pid::from_raw(id)), event))
}

/// Whether an error means only that the thread was killed under our hands, as it may be at any
/// time. Its death is then still to be reported.
pub(crate) fn vanished(error: &io::Error) -> bool {
    use io::ErrorKind::{NotFound, UnexpectedEof, WriteZero};
    error.raw_os_error() == Some(libc::ESRCH)
        || matches!(error.kind(), NotFound | UnexpectedEof | WriteZero)
}

/// Passes over the errors of [`vanished`].
pub(crate) fn unless_vanished(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if vanished(&error) { Ok(()) } else { Err(error) })
}

impl Tracee {
    pub(crate) fn seized(thread: Pid) -> Self {
        Self(thread)
    }

    pub(crate) fn id(self) -> Pid {
        self.0
    }

    /// The `CLD_` code of this thread's next event, which stays there to be waited for.
    pub(crate) fn peek(self, flags: c_int) -> Option<c_int> {
        let flags = flags | libc::WEXITED | libc::WNOWAIT | OURS_ALONE;
        let id = self.0.as_raw().cast_unsigned();
        // SAFETY: all zeros is a valid siginfo_t.
        let mut info: libc::siginfo_t = unsafe { mem::zeroed() };
        // SAFETY: `info` is valid for writing.
        while Errno::result(unsafe { libc::waitid(libc::P_PID, id, &mut info, flags) })
            == Err(Errno::EINTR)
        {}
        (info.si_signo != 0).then_some(info.si_code)
    }

    /// Lets the thread go on after `event` as if nobody had looked.
    pub(crate) fn pass(self, event: Event) -> io::Result<()> {
        match event {
            Event::Nothing | Event::Ended(_) => Ok(()),
            Event::GroupStop(_) => self.restart(libc::PTRACE_LISTEN, 0),
            Event::Signal(signal) => self.restart(libc::PTRACE_CONT, signal),
            _ => self.restart(libc::PTRACE_CONT, 0),
        }
    }

    /// Delivers `signal`, unless it is 0, and runs to the next event or system call.
    pub(crate) fn resume(self, signal: c_int) -> io::Result<()> {
        self.restart(libc::PTRACE_SYSCALL, signal)
    }

    pub(crate) fn detach(self, signal: c_int) -> io::Result<()> {
        self.restart(libc::PTRACE_DETACH, signal)
    }

    /// Has the thread stop before it runs another instruction, even if it is stopped now.
    pub(crate) fn interrupt(self) -> io::Result<()> {
        Ok(ptrace::interrupt(self.0)?)
    }

    /// After `Spawned` the new thread; after `Exec` this one, under the id that it had before.
    pub(crate) fn named_by_event(self) -> io::Result<Self> {
        Ok(Self(Pid::from_raw(ptrace::getevent(self.0)? as i32)))
    }

    /// The blocked signals: see [`signal_bit`].
    pub(crate) fn signal_mask(self) -> io::Result<u64> {
        let mut mask = 0_u64;
        // SAFETY: the kernel writes the 8 bytes that it is told of.
        unsafe {
            self.request(
                libc::PTRACE_GETSIGMASK,
                8,
                (&raw mut mask).expose_provenance(),
            )
        }?;
        Ok(mask)
    }

    pub(crate) fn set_signal_mask(self, mask: u64) -> io::Result<()> {
        // SAFETY: the kernel reads the 8 bytes that it is told of.
        unsafe {
            self.request(
                libc::PTRACE_SETSIGMASK,
                8,
                (&raw const mask).expose_provenance(),
            )
        }
    }

    fn restart(self, request: c_uint, signal: c_int) -> io::Result<()> {
        // SAFETY: the requests that restart a thread take a signal number and no pointer.
        unsafe { self.request(request, 0, signal as usize) }
    }

    /// # Safety
    /// If `request` takes `data` for a pointer, it must be valid for what the kernel does with it.
    pub(crate) unsafe fn request(
        self,
        request: c_uint,
        size: usize,
        data: usize,
    ) -> io::Result<()> {
        let (request, id) = (c_long::from(request), c_long::from(self.0.as_raw()));
        // SAFETY: the caller's promise.
        Errno::result(unsafe { libc::syscall(libc::SYS_ptrace, request, id, size, data) })?;
        Ok(())
    }
}

/// The place of `signal` in the kernel's sets of signals.
pub(crate) const fn signal_bit(signal: c_int) -> u64 {
    1 << (signal - 1)
}
