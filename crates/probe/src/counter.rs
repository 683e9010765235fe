//! The events that we count, and what a counter really said.

use std::path::Path;
use std::{fmt, fs, io};

use nix::errno::Errno;
use perf_event::Builder;
use perf_event::events::{Cache, CacheId, CacheOp, CacheResult, Hardware, Software};

pub(crate) const EVENT_SOURCES: &str = "/sys/bus/event_source/devices";
/// The events of two kinds of core start and stop at slightly different instants.
const WHOLE_RUN_ON_HYBRID: f64 = 0.995;

/// An event that [`measure`](crate::measure()) counts.
///
/// All but the task clock cover user mode alone, whoever runs us, since that is all an ordinary
/// user may count. A fault that the kernel takes for the program, say in `read`, is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Counter {
    /// Page faults served from memory.
    MinorFaults,
    /// Page faults that waited for the disk.
    MajorFaults,
    /// Nanoseconds on a CPU, in user and kernel mode.
    TaskClock,
    /// Instruction fetches that missed every level of the TLB, and so walked the page tables.
    ItlbMisses,
    /// Misses of the first-level instruction cache.
    L1iMisses,
    /// Instructions retired.
    Instructions,
    /// CPU cycles.
    Cycles,
}

impl Counter {
    /// Every counter, in the order of a [`Measurement`](crate::Measurement).
    pub const ALL: &[Self] = &[
        Self::MinorFaults,
        Self::MajorFaults,
        Self::TaskClock,
        Self::ItlbMisses,
        Self::L1iMisses,
        Self::Instructions,
        Self::Cycles,
    ];

    /// Its name as a metric, such as `itlb_misses`.
    pub fn name(self) -> &'static str {
        match self {
            Self::MinorFaults => "faults_minor",
            Self::MajorFaults => "faults_major",
            Self::TaskClock => "task_clock",
            Self::ItlbMisses => "itlb_misses",
            Self::L1iMisses => "l1i_misses",
            Self::Instructions => "instructions",
            Self::Cycles => "cycles",
        }
    }

    /// Whether the CPU counts it, rather than the kernel. Most virtual machines cannot.
    pub fn is_hardware(self) -> bool {
        !matches!(
            self,
            Self::MinorFaults | Self::MajorFaults | Self::TaskClock
        )
    }

    /// One counter or, for a hardware event on a hybrid CPU, one for each of `kinds_of_core`.
    pub(crate) fn builders(self, kinds_of_core: &[u32]) -> Vec<Builder<'static>> {
        let on_kind = |&kind: &u32| {
            let mut builder = self.builder();
            builder.attrs_mut().config |= u64::from(kind) << 32;
            builder
        };
        match kinds_of_core {
            [_, ..] if self.is_hardware() => kinds_of_core.iter().map(on_kind).collect(),
            _ => vec![self.builder()],
        }
    }

    /// A disabled counter of this event on the calling thread.
    fn builder(self) -> Builder<'static> {
        let misses = |which| Cache {
            which,
            operation: CacheOp::READ,
            result: CacheResult::MISS,
        };
        let mut builder = match self {
            Self::MinorFaults => Builder::new(Software::PAGE_FAULTS_MIN),
            Self::MajorFaults => Builder::new(Software::PAGE_FAULTS_MAJ),
            Self::TaskClock => Builder::new(Software::TASK_CLOCK),
            Self::ItlbMisses => Builder::new(misses(CacheId::ITLB)),
            Self::L1iMisses => Builder::new(misses(CacheId::L1I)),
            Self::Instructions => Builder::new(Hardware::INSTRUCTIONS),
            Self::Cycles => Builder::new(Hardware::CPU_CYCLES),
        };
        builder.exclude_kernel(true).exclude_hv(true);
        builder
    }
}

/// The kernel's number for the counters of each kind of core. None unless the CPU is a hybrid one.
pub(crate) fn kinds_of_core(event_sources: &Path) -> Vec<u32> {
    let number = |name| {
        fs::read_to_string(event_sources.join(name).join("type"))
            .ok()?
            .trim()
            .parse()
            .ok()
    };
    ["cpu_core", "cpu_atom", "cpu_lowpower"]
        .into_iter()
        .filter_map(number)
        .collect()
}

/// What one open event says.
#[derive(Clone, Copy)]
pub(crate) struct Count {
    pub events: u64,
    pub enabled_ns: u64,
    pub running_ns: u64,
}

impl Count {
    pub(crate) fn of(mut counter: perf_event::Counter) -> io::Result<Self> {
        let read = counter.read_count_and_time()?;
        Ok(Self {
            events: read.count,
            enabled_ns: read.time_enabled,
            running_ns: read.time_running,
        })
    }
}

/// A count, or why there is none. A missing count is never 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Reading {
    /// Counted throughout the run.
    Exact(u64),
    /// The kernel shared the hardware counter, or the program ran partly on cores without it.
    Partial {
        /// Events seen, not scaled up.
        count: u64,
        /// The part of the run that was observed, between 0 and 1.
        share: f64,
    },
    /// The event exists, but was never given a hardware counter.
    NeverScheduled,
    /// This CPU, hypervisor or kernel lacks the event.
    Unsupported,
    /// We may not count it.
    Denied,
    /// The hardware counter opened and ran, but counted nothing, as under some hypervisors.
    StoodStill,
}

impl Reading {
    /// Adds up the kinds of core. One that lacks the event matters only if the program ran there.
    pub(crate) fn of(parts: Vec<io::Result<Count>>) -> io::Result<Self> {
        let is_hybrid = parts.len() > 1;
        let (mut counts, mut refusal) = (Vec::new(), Self::Unsupported);
        for part in parts {
            match part {
                Ok(count) => counts.push(count),
                Err(error) => refusal = Self::from_refusal(error)?,
            }
        }
        let Some(enabled_ns) = counts.iter().map(|it| it.enabled_ns).max() else {
            return Ok(refusal);
        };
        let events = counts.iter().map(|it| it.events).sum();
        let running_ns = counts.iter().map(|it| it.running_ns).sum();
        Ok(match Self::from_times(events, enabled_ns, running_ns) {
            Self::Partial { share, .. } if is_hybrid && share >= WHOLE_RUN_ON_HYBRID => {
                Self::Exact(events)
            }
            reading => reading,
        })
    }

    /// For a hardware event that cannot truly have been absent.
    pub(crate) fn unless_zero(self) -> Self {
        match self {
            Self::Exact(0) | Self::Partial { count: 0, .. } => Self::StoodStill,
            reading => reading,
        }
    }

    fn from_times(count: u64, enabled_ns: u64, running_ns: u64) -> Self {
        match running_ns {
            0 => Self::NeverScheduled,
            ns if ns >= enabled_ns => Self::Exact(count),
            ns => Self::Partial {
                count,
                share: ns as f64 / enabled_ns as f64,
            },
        }
    }

    /// What an error of perf_event_open(2) says about the event. Errors that say nothing about
    /// it, such as a lack of descriptors, stay errors.
    pub(crate) fn from_refusal(error: io::Error) -> io::Result<Self> {
        use Errno::{EACCES, EBUSY, EINVAL, ENODEV, ENOENT, ENOSYS, ENXIO, EOPNOTSUPP, EPERM};
        match error.raw_os_error().map(Errno::from_raw) {
            Some(EACCES | EPERM) => Ok(Self::Denied),
            // x86 answers EINVAL for a cache event that the CPU's table marks as meaningless.
            Some(ENOENT | ENODEV | ENXIO | EOPNOTSUPP | EINVAL | ENOSYS) => Ok(Self::Unsupported),
            Some(EBUSY) => Ok(Self::NeverScheduled),
            _ => Err(error),
        }
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const FREE_A_COUNTER: &str =
            "stop other profilers, and run `sudo sysctl kernel.nmi_watchdog=0`";
        match self {
            Self::Exact(count) => write!(f, "{count}"),
            Self::Partial { count, share } => {
                let percent = (share * 100.0).floor();
                write!(
                    f,
                    "multiplexed: {count} in {percent}% of the run; {FREE_A_COUNTER}"
                )
            }
            Self::NeverScheduled => write!(f, "never given a hardware counter; {FREE_A_COUNTER}"),
            Self::Unsupported => f.write_str(
                "not supported by this CPU or hypervisor; \
                 use bare metal, or a virtual machine that exposes the counters",
            ),
            Self::StoodStill => f.write_str(
                "the counter opens but stands still; \
                 use bare metal, or a virtual machine that exposes the counters",
            ),
            Self::Denied => f.write_str(
                "denied; run `sudo sysctl kernel.perf_event_paranoid=2`, \
                 or start the container with `--cap-add=PERFMON`",
            ),
        }
    }
}

/// Tries `counter` on this thread for a moment. Only the state of the reading means anything.
pub fn check_counter(counter: Counter) -> Reading {
    let builders = counter.builders(&kinds_of_core(EVENT_SOURCES.as_ref()));
    let opened = Vec::from_iter(builders.into_iter().map(|mut it| it.enabled(true).build()));
    let counts = opened.into_iter().map(|opened| opened.and_then(Count::of));
    let reading = Reading::of(counts.collect()).unwrap_or(Reading::NeverScheduled);
    match counter {
        // A moment may well pass without a miss, but not without these.
        Counter::Cycles | Counter::Instructions => reading.unless_zero(),
        _ => reading,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_tell_exact_from_multiplexed_and_never_scheduled() {
        assert_eq!(Reading::from_times(0, 800, 800), Reading::Exact(0));
        assert_eq!(
            Reading::from_times(9, 800, 200),
            Reading::Partial {
                count: 9,
                share: 0.25
            }
        );
        assert_eq!(Reading::from_times(0, 800, 0), Reading::NeverScheduled);
        assert_eq!(Reading::from_times(0, 0, 0), Reading::NeverScheduled);
        assert!(
            Reading::from_times(9, 1000, 999)
                .to_string()
                .contains("9 in 99% of the run")
        );
    }

    /// The numbers are those of perf_event_open(2). A cache event is `id | op << 8 | result << 16`.
    #[test]
    fn events_are_encoded_as_the_manual_says() {
        let expected = [
            (1, 5),
            (1, 6),
            (1, 1),
            (3, 0x1_0004),
            (3, 0x1_0001),
            (0, 1),
            (0, 0),
        ];
        assert_eq!(Counter::ALL.len(), expected.len());
        for (counter, (kind, config)) in Counter::ALL.iter().zip(expected) {
            let builder = counter.builder();
            let attrs = builder.attrs();
            assert_eq!((attrs.type_, attrs.config), (kind, config), "{counter:?}");
            assert_eq!(counter.is_hardware(), kind != 1);
            assert_eq!(
                (
                    attrs.disabled(),
                    attrs.exclude_kernel(),
                    attrs.exclude_user()
                ),
                (1, 1, 0)
            );
            assert_eq!(
                attrs.read_format, 0b11,
                "times enabled and running, and no group"
            );
        }
    }
}
