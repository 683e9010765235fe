//! Keeps the tracer and a lone thread on one core through a burst of breakpoints.
//!
//! The two never run at once, so on separate cores each must wake an idle one at every stop. In a
//! virtual machine that costs several times as much as the stop itself. The program cannot tell:
//! its own mask is back before its next system call, and it has no other thread to look.

use nix::sched::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
use nix::unistd::Pid;

const THIS_THREAD: Pid = Pid::from_raw(0);

/// Gives both threads their own masks back when dropped.
pub(super) struct OneCore([(Pid, CpuSet); 2]);

impl OneCore {
    /// `None` if the thread may not run on our core, which only costs time.
    pub(super) fn share_with(thread: Pid) -> Option<Self> {
        let core = sched_getcpu().ok()?;
        let (theirs, ours) = (
            sched_getaffinity(thread).ok()?,
            sched_getaffinity(THIS_THREAD).ok()?,
        );
        if !theirs.is_set(core).ok()? {
            return None;
        }
        let mut only = CpuSet::new();
        only.set(core).ok()?;
        let shared = Self([(thread, theirs), (THIS_THREAD, ours)]);
        shared
            .0
            .iter()
            .try_for_each(|&(id, _)| sched_setaffinity(id, &only))
            .ok()?;
        Some(shared)
    }
}

impl Drop for OneCore {
    fn drop(&mut self) {
        for (id, mask) in &self.0 {
            // This fails only if the thread has been killed.
            let _ = sched_setaffinity(*id, mask);
        }
    }
}
