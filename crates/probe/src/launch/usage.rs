//! What the kernel accounts to every process, and `wait4` reports, with no need for perf_event.

use std::ffi::c_int;
use std::time::Duration;

use nix::libc;

/// The unit of `ru_inblock`.
const SECTOR_BYTES: u64 = 512;

/// Unlike perf_event's counts, the faults include those that the kernel takes for the program.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    pub wall: Duration,
    pub cpu: Duration,
    pub minor_faults: u64,
    pub major_faults: u64,
    pub bytes_read: u64,
}

impl Usage {
    pub(super) const WORDS: usize = 5;

    /// `who` is as for getrusage(2). The clock is read last.
    pub(crate) fn of(who: c_int, clock: impl FnOnce() -> Duration) -> Self {
        // SAFETY: all zeros is a valid `rusage`.
        let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
        // SAFETY: `usage` is valid for writing, and with a valid `who` the call cannot fail.
        unsafe { libc::getrusage(who, &raw mut usage) };
        let time = |it: libc::timeval| Duration::new(it.tv_sec as u64, it.tv_usec as u32 * 1000);
        Self {
            cpu: time(usage.ru_utime) + time(usage.ru_stime),
            minor_faults: usage.ru_minflt as u64,
            major_faults: usage.ru_majflt as u64,
            bytes_read: usage.ru_inblock as u64 * SECTOR_BYTES,
            wall: clock(),
        }
    }

    pub(super) fn since(self, start: Self) -> Self {
        let (end, start) = (self.to_words(), start.to_words());
        Self::from_words(std::array::from_fn(|at| end[at].saturating_sub(start[at])))
    }

    pub(super) fn to_words(self) -> [u64; Self::WORDS] {
        let [wall, cpu] = [self.wall, self.cpu].map(|time| time.as_nanos() as u64);
        [
            wall,
            cpu,
            self.minor_faults,
            self.major_faults,
            self.bytes_read,
        ]
    }

    pub(super) fn from_words(
        [wall, cpu, minor_faults, major_faults, bytes_read]: [u64; Self::WORDS],
    ) -> Self {
        Self {
            wall: Duration::from_nanos(wall),
            cpu: Duration::from_nanos(cpu),
            minor_faults,
            major_faults,
            bytes_read,
        }
    }
}
