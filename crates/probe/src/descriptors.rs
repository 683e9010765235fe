//! The limit on open files. Sampling needs three for each CPU, which on a large machine is more
//! than the usual 1,024.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use nix::sys::resource::{Resource::RLIMIT_NOFILE, getrlimit, setrlimit};

/// The soft limit before we raised it, or 0.
static FORMER: AtomicU64 = AtomicU64::new(0);

/// If this fails, opening an event will say so.
pub(crate) fn raise_limit() {
    if let Ok((soft, hard)) = getrlimit(RLIMIT_NOFILE)
        && soft < hard
    {
        FORMER.store(soft, SeqCst);
        let _ = setrlimit(RLIMIT_NOFILE, hard, hard);
    }
}

/// For a forked child: a program that uses `select` or closes every descriptor depends on its limit.
pub(crate) fn restore_limit() {
    if let (soft @ 1.., Ok((_, hard))) = (FORMER.load(SeqCst), getrlimit(RLIMIT_NOFILE)) {
        let _ = setrlimit(RLIMIT_NOFILE, soft, hard);
    }
}
