//! The signals that this process receives while a child runs, and those that the child inherits.

use std::ffi::c_int;
use std::io;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32};
use std::sync::{Mutex, OnceLock, PoisonError};

use nix::errno::Errno;
use nix::libc;
use nix::sys::signal::{self, SaFlags, SigAction, SigHandler, SigSet, Signal};
use nix::unistd::{Pid, getpid};

use crate::Error;

/// The signals that would end us before a foreground program.
pub(crate) const ENDING: [Signal; 4] = [
    Signal::SIGINT,
    Signal::SIGQUIT,
    Signal::SIGTERM,
    Signal::SIGHUP,
];
/// The signals by which a terminal suspends a job.
pub(crate) const SUSPENDING: [Signal; 3] = [Signal::SIGTSTP, Signal::SIGTTIN, Signal::SIGTTOU];

static STOP_ON_SIGNALS: AtomicBool = AtomicBool::new(false);
static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static SUSPENSION_ASKED: AtomicBool = AtomicBool::new(false);
/// Tells us from a forked child, which has our handler until it calls `exec`.
static OUR_PID: AtomicI32 = AtomicI32::new(0);
/// An eventfd that is never read, so that one write wakes every call, present and future.
static ALARM: AtomicI32 = AtomicI32::new(-1);
/// The running foreground programs; 0 is a free slot. A handler cannot take a lock.
static FOREGROUND: [AtomicI32; 256] = [const { AtomicI32::new(0) }; 256];
/// For each signal number, how many [`Caught`] hold it and the action to put back.
static HOLDERS: Mutex<[(usize, Option<SigAction>); 32]> = Mutex::new([(0, None); 32]);

/// From now on SIGINT, SIGTERM and SIGHUP no longer end this process. Instead they make
/// [`interrupted`] true, and every supervised call kills its processes and returns
/// [`Error::Interrupted`]. A signal that is ignored, as under `nohup`, stays ignored.
pub fn stop_on_signals() {
    if STOP_ON_SIGNALS.swap(true, SeqCst) {
        return;
    }
    // SAFETY: eventfd takes no pointer.
    ALARM.store(
        unsafe { libc::eventfd(0, libc::EFD_CLOEXEC | libc::EFD_NONBLOCK) },
        SeqCst,
    );
    std::mem::forget(Caught::new(&[
        Signal::SIGINT,
        Signal::SIGTERM,
        Signal::SIGHUP,
    ]));
}

/// Whether one of the signals of [`stop_on_signals`] has arrived. Long computations should ask.
pub fn interrupted() -> bool {
    INTERRUPTED.load(SeqCst)
}

/// A descriptor that is readable once we are [`interrupted`], or -1, which `poll` passes over.
pub(crate) fn alarm() -> c_int {
    ALARM.load(SeqCst)
}

/// Whether we were sent one of [`SUSPENDING`] since the last call.
pub(crate) fn take_suspension_request() -> bool {
    SUSPENSION_ASKED.swap(false, SeqCst)
}

extern "C" fn on_signal(number: c_int) {
    let Ok(received) = Signal::try_from(number) else {
        return;
    };
    let errno = Errno::last_raw();
    if getpid().as_raw() != OUR_PID.load(SeqCst) {
        set_ignored(received, false);
        let _ = signal::raise(received);
    } else if SUSPENDING.contains(&received) {
        SUSPENSION_ASKED.store(true, SeqCst);
    } else if received != Signal::SIGQUIT {
        if STOP_ON_SIGNALS.load(SeqCst) {
            INTERRUPTED.store(true, SeqCst);
            // SAFETY: takes no pointer, and the descriptor is never closed.
            unsafe { libc::eventfd_write(alarm(), 1) };
        }
        // The terminal sends SIGINT to the whole job, so the program already has its own.
        if received != Signal::SIGINT {
            for pid in FOREGROUND
                .iter()
                .map(|slot| slot.load(SeqCst))
                .filter(|&pid| pid != 0)
            {
                let _ = signal::kill(Pid::from_raw(pid), received);
            }
        }
    }
    Errno::set_raw(errno);
}

/// While this lives, its signals go to our handler. They are caught rather than ignored because
/// `exec` resets a handler, whereas a child would go on ignoring.
pub(crate) struct Caught(&'static [Signal]);

impl Caught {
    pub(crate) fn new(signals: &'static [Signal]) -> Self {
        OUR_PID.store(getpid().as_raw(), SeqCst);
        let ours = SigAction::new(
            SigHandler::Handler(on_signal),
            SaFlags::SA_RESTART,
            SigSet::empty(),
        );
        let mut holders = HOLDERS.lock().unwrap_or_else(PoisonError::into_inner);
        for &signal in signals {
            let (count, former) = &mut holders[signal as usize];
            if *count == 0 && !is_ignored(signal) {
                // SAFETY: the handler uses only atomics and async-signal-safe calls.
                *former = unsafe { signal::sigaction(signal, &ours) }.ok();
            }
            *count += 1;
        }
        Self(signals)
    }
}

impl Drop for Caught {
    fn drop(&mut self) {
        let mut holders = HOLDERS.lock().unwrap_or_else(PoisonError::into_inner);
        for &signal in self.0 {
            let (count, former) = &mut holders[signal as usize];
            *count -= 1;
            if let Some(action) = former.take_if(|_| *count == 0) {
                // The Ctrl-C that ended the program may still wait for one of our threads to wake.
                discard_pending(signal);
                // SAFETY: this action was installed before ours.
                let _ = unsafe { signal::sigaction(signal, &action) };
            }
        }
    }
}

/// While this lives, SIGTERM and SIGHUP are passed on to one foreground program.
pub(crate) struct Forwarding(&'static AtomicI32);

impl Forwarding {
    pub(crate) fn to(pid: Pid) -> Result<Self, Error> {
        FOREGROUND
            .iter()
            .find(|slot| {
                slot.compare_exchange(0, pid.as_raw(), SeqCst, SeqCst)
                    .is_ok()
            })
            .map(Self)
            .ok_or_else(|| io::Error::other("too many run at once"))
            .map_err(Error::system("start another foreground program"))
    }
}

impl Drop for Forwarding {
    fn drop(&mut self) {
        self.0.store(0, SeqCst);
    }
}

/// Stops this process as `stop` does by default, and returns when it is continued.
pub(crate) fn suspend(stop: Signal) {
    let _actions_stay_put = HOLDERS.lock().unwrap_or_else(PoisonError::into_inner);
    let default = SigAction::new(SigHandler::SigDfl, SaFlags::empty(), SigSet::empty());
    // SAFETY: the default action runs no code of ours. SIGSTOP has no other, and fails here.
    let former = unsafe { signal::sigaction(stop, &default) };
    let _ = signal::raise(stop);
    if let Ok(former) = former {
        // SAFETY: this action was installed a moment ago.
        let _ = unsafe { signal::sigaction(stop, &former) };
    }
}

fn discard_pending(signal: Signal) {
    let at_once = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the set and the time are valid, and the signal's details may be null.
    unsafe {
        libc::sigtimedwait(
            SigSet::from(signal).as_ref(),
            std::ptr::null_mut(),
            &at_once,
        )
    };
}

fn is_ignored(signal: Signal) -> bool {
    // SAFETY: all zeros is a valid sigaction, and without a new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal as c_int, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

fn set_ignored(signal: Signal, ignored: bool) {
    let handler = if ignored {
        SigHandler::SigIgn
    } else {
        SigHandler::SigDfl
    };
    // SAFETY: neither action runs code of ours.
    let _ = unsafe { signal::signal(signal, handler) };
}

static SIGPIPE_WAS_IGNORED: AtomicBool = AtomicBool::new(false);

// Rust's runtime ignores SIGPIPE before `main`, so only an initialiser sees what we inherited.
#[used]
#[unsafe(link_section = ".init_array")]
static NOTE_SIGPIPE: extern "C" fn() = {
    extern "C" fn note() {
        SIGPIPE_WAS_IGNORED.store(is_ignored(Signal::SIGPIPE), SeqCst);
    }
    note
};

/// The inherited dispositions that this process cannot keep for itself, but owes to its children.
#[derive(Clone, Copy)]
pub(crate) struct Inherited {
    sigchld_ignored: bool,
}

impl Inherited {
    /// Also stops ignoring SIGCHLD, which would have the kernel discard every exit status.
    pub(crate) fn take() -> Self {
        static INHERITED: OnceLock<Inherited> = OnceLock::new();
        *INHERITED.get_or_init(|| {
            let sigchld_ignored = is_ignored(Signal::SIGCHLD);
            if sigchld_ignored {
                set_ignored(Signal::SIGCHLD, false);
            }
            Self { sigchld_ignored }
        })
    }

    /// For the child, between `fork` and `exec`.
    pub(crate) fn restore(self) {
        set_ignored(Signal::SIGCHLD, self.sigchld_ignored);
        set_ignored(Signal::SIGPIPE, SIGPIPE_WAS_IGNORED.load(SeqCst));
    }
}
