//! How much memory the machine has to spare, and how much memory and time this process has needed.

use std::fs;
use std::time::Duration;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

/// In bytes, without swapping. A container may have less.
pub fn available_memory() -> Option<u64> {
    bytes_in("/proc/meminfo", "MemAvailable:")
}

/// The result of `work`, and the most bytes that this process held meanwhile.
pub fn peak_memory_during<T>(work: impl FnOnce() -> T) -> (T, Option<u64>) {
    probe::release_freed_memory();
    // As proc_pid_clear_refs(5) has it, this forgets the peak so far.
    let is_reset = fs::write("/proc/self/clear_refs", "5").is_ok();
    let result = work();
    (
        result,
        bytes_in("/proc/self/status", "VmHWM:").filter(|_| is_reset),
    )
}

fn bytes_in(file: &str, key: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    let value = text.lines().find_map(|line| line.strip_prefix(key))?;
    Some(value.trim().strip_suffix(" kB")?.parse::<u64>().ok()? << 10)
}

/// Of this process, and of the children that it has waited for.
pub fn cpu_time() -> Duration {
    let spent = [UsageWho::RUSAGE_SELF, UsageWho::RUSAGE_CHILDREN].map(getrusage);
    let microseconds =
        (spent.iter().flatten()).map(|it| (it.user_time() + it.system_time()).num_microseconds());
    Duration::from_micros(microseconds.sum::<i64>().unsigned_abs())
}
