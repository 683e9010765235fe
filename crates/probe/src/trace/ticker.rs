//! Wakes the tracer from its wait at regular times.

use std::ffi::c_int;
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{io, mem, ptr};

use nix::errno::Errno;
use nix::libc;
use nix::unistd::gettid;

/// A real-time signal that had its default action, which `exec` gives back to any child.
static SIGNAL: LazyLock<Option<c_int>> =
    LazyLock::new(|| (libc::SIGRTMIN()..libc::SIGRTMAX()).find(claim));

/// What a stop costs the program beyond our own work: two switches, and a trap.
const STOP_OVERHEAD: Duration = Duration::from_micros(4);

/// It signals the thread that made it.
pub(super) struct Ticker {
    timer: libc::timer_t,
    pub period: Duration,
    due: Instant,
    stopped_since: Instant,
}

fn claim(&signal: &c_int) -> bool {
    extern "C" fn wake(_: c_int) {}
    // SAFETY: all zeros is a valid `sigaction`, both pointers are valid, and the handler does nothing.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &raw mut action);
        let is_free = action.sa_sigaction == libc::SIG_DFL;
        (action.sa_sigaction, action.sa_flags) = (wake as extern "C" fn(c_int) as usize, 0);
        is_free && libc::sigaction(signal, &raw const action, ptr::null_mut()) == 0
    }
}

impl Ticker {
    pub(super) fn start(period: Duration) -> io::Result<Self> {
        let signal = SIGNAL.ok_or_else(|| io::Error::other("every real-time signal is in use"))?;
        let mut timer = ptr::null_mut();
        // SAFETY: all zeros is valid for both structures, and every pointer is to a live value.
        Errno::result(unsafe {
            let (mut set, mut event): (libc::sigset_t, libc::sigevent) = mem::zeroed();
            libc::sigaddset(&raw mut set, signal);
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &raw const set, ptr::null_mut());
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, signal);
            event.sigev_notify_thread_id = gettid().as_raw();
            libc::timer_create(libc::CLOCK_MONOTONIC, &raw mut event, &raw mut timer)
        })?;
        let mut ticker = Self {
            timer,
            period,
            due: Instant::now(),
            stopped_since: Instant::now(),
        };
        ticker.restart();
        Ok(ticker)
    }

    /// It goes on ticking, since a tick just before a wait does not end that.
    pub(super) fn restart(&mut self) {
        let spec = |time| *nix::sys::time::TimeSpec::from(time).as_ref();
        // A little late, so that the stop which is ending does not make it come too early.
        let times = libc::itimerspec {
            it_interval: spec(self.period),
            it_value: spec(self.period + self.period / 8),
        };
        self.note_stop();
        self.due = self.stopped_since + self.period;
        // SAFETY: the timer is ours, and `times` is valid for reading.
        unsafe { libc::timer_settime(self.timer, 0, &raw const times, ptr::null_mut()) };
    }

    pub(super) fn note_stop(&mut self) {
        self.stopped_since = Instant::now();
    }

    /// The time of a stop is not the program's. Code that runs for the first time, from one
    /// breakpoint to the next, would otherwise pass for the busiest.
    pub(super) fn note_resumption(&mut self) {
        self.due += self.stopped_since.elapsed() + STOP_OVERHEAD;
    }

    pub(super) fn is_due(&self) -> bool {
        Instant::now() >= self.due
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        // SAFETY: the timer is ours, and is not used again.
        unsafe { libc::timer_delete(self.timer) };
    }
}
