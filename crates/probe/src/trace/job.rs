//! Suspends us when the program is suspended, so that the shell sees its job stop.
//!
//! We cannot simply stop on Ctrl-Z. The program's signals pass through us, so an editor's handler
//! would tidy the terminal only after `fg`. Instead we wait until the first process has stopped
//! and the others have fallen quiet.

use std::ffi::c_int;
use std::fs::File;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::signals;

const QUIET: Duration = Duration::from_millis(50);
const PATIENCE: Duration = Duration::from_secs(1);

/// A stop of the first process that we have yet to follow.
pub(super) struct Suspension {
    signal: Signal,
    began: Instant,
    last_event: Instant,
}

impl Suspension {
    pub(super) fn new(signal: c_int) -> Option<Self> {
        let now = Instant::now();
        Some(Self {
            signal: Signal::try_from(signal).ok()?,
            began: now,
            last_event: now,
        })
    }

    pub(super) fn note_event(&mut self) {
        self.last_event = Instant::now();
    }

    pub(super) fn is_due(&self) -> bool {
        self.last_event.elapsed() >= QUIET || self.began.elapsed() >= PATIENCE
    }

    /// Stops until we are continued, if this stop is job control. Otherwise whoever stopped the
    /// program will continue it alone, and it cannot run unless we do.
    pub(super) fn follow(self, program: Pid) {
        let by_terminal = self.signal != Signal::SIGSTOP && File::open("/dev/tty").is_ok();
        if signals::take_suspension_request() || by_terminal {
            signals::suspend(self.signal);
            // After `fg` this merges with the program's own SIGCONT, which is still pending.
            let _ = kill(program, Signal::SIGCONT);
        }
    }
}
