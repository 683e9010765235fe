//! Work that goes on beside a program, whichever call of this crate runs it.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

pub(super) type Herald = Sender<(Pid, Instant)>;

thread_local! {
    /// For the next program that this thread starts.
    pub(super) static HERALD: Cell<Option<Herald>> = const { Cell::new(None) };
}

/// A program, as its companion sees it.
#[derive(Debug)]
pub struct Running<'a> {
    pid: Pid,
    start: Instant,
    has_ended: &'a AtomicBool,
}

impl Running<'_> {
    /// Since just before its `exec`.
    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    /// Whether the call that runs it has returned.
    pub fn has_ended(&self) -> bool {
        self.has_ended.load(SeqCst)
    }

    /// Signals its first process, unless that has gone.
    pub fn signal(&self, signal: Signal) {
        if !self.has_ended() {
            let _ = kill(self.pid, signal);
        }
    }
}

/// Calls `run`, and `companion` in another thread as soon as `run` starts a program, if it does.
pub fn accompanied<T, U: Send>(
    run: impl FnOnce() -> T,
    companion: impl FnOnce(&Running) -> U + Send,
) -> (T, Option<U>) {
    let ((herald, news), has_ended) = (mpsc::channel(), &AtomicBool::new(false));
    thread::scope(|scope| {
        let beside = scope.spawn(move || {
            let (pid, start) = news.recv().ok()?;
            Some(companion(&Running {
                pid,
                start,
                has_ended,
            }))
        });
        HERALD.set(Some(herald));
        let result = run();
        HERALD.set(None);
        has_ended.store(true, SeqCst);
        let beside = beside.join();
        (
            result,
            beside.unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        )
    })
}
