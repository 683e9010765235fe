//! The sampling event, and the kernel's ring buffer for it on each CPU.
//!
//! An event that children inherit can be mapped only if it is bound to one CPU.

use std::os::fd::AsRawFd;
use std::path::Path;
use std::{fs, io};

use nix::errno::Errno;
use nix::unistd::{Pid, SysconfVar, sysconf};
use perf_event::data::{Mmap2, Record};
use perf_event::events::{Hardware, Software};
use perf_event::{Builder, Clock, SampleFlag};
use perf_event_open_sys::ioctls;

use super::{Event, Rate};
use crate::counter::{EVENT_SOURCES, kinds_of_core};
use crate::{Counter, Error, Reading, check_counter, image};

/// Enough for the innermost few frames of most stacks.
const STACK_BYTES: u32 = 4096;
/// For each CPU. Anyone may lock 512 KiB, and more within `ulimit -l`.
const LARGEST_RING_BYTES: usize = 4 << 20;
const SMALLEST_RING_BYTES: usize = 16 << 10;
const ALL_RINGS_BYTES: usize = 128 << 20;
/// Turns a rate into a fixed period. The kernel's own frequency mode starts each thread with a
/// burst of samples, and gives them unequal weights.
const NOMINAL_CYCLES_PER_SECOND: u64 = 3_000_000_000;
/// The kernel's timer goes no faster.
const MAX_HERTZ: u32 = 100_000;

/// The stages of [`Rate::Falling`]: a rate, and the number of samples in all at which it ends.
const FALLING: [(u32, u64); 3] = [(20_000, 16_000), (5_000, 22_000), (1_000, u64::MAX)];

/// A rate that is yet to come. The period of an inherited event cannot be changed, so each has
/// events of its own, which write to the same buffers.
struct Stage {
    after_samples: u64,
    per_cpu: Vec<perf_event::Counter>,
}

pub(super) struct Rings {
    pub event: Event,
    /// At the start.
    pub period: u64,
    pub per_cpu: Vec<perf_event::Sampler>,
    later: Vec<Stage>,
    /// How many of `later` have begun.
    begun: usize,
}

impl Rings {
    /// Sampling starts when `program` calls `exec`.
    pub(super) fn open(program: Pid, rate: Rate) -> Result<Self, Error> {
        crate::descriptors::raise_limit();
        let stages = match rate {
            Rate::Fixed(hertz) => &[(hertz, u64::MAX)][..],
            Rate::Falling => &FALLING,
        };
        // Some hypervisors offer a counter that stands still, and a hybrid CPU's cycles are unequal.
        if matches!(check_counter(Counter::Cycles), Reading::Exact(_))
            && kinds_of_core(EVENT_SOURCES.as_ref()).is_empty()
            && let Ok(rings) = Self::of_event(Event::Cycles, program, stages)
        {
            return Ok(rings);
        }
        Self::of_event(Event::CpuClock, program, stages)
    }

    fn of_event(event: Event, program: Pid, stages: &[(u32, u64)]) -> Result<Self, Error> {
        let (mut builder, per_second) = match event {
            Event::Cycles => (
                Builder::new(Hardware::CPU_CYCLES),
                NOMINAL_CYCLES_PER_SECOND,
            ),
            Event::CpuClock | Event::Other => (Builder::new(Software::CPU_CLOCK), 1_000_000_000),
        };
        let allowed = allowed_hertz();
        let period_at = |hertz: u32| per_second / u64::from(hertz.min(allowed).max(1));
        let period = period_at(stages[0].0);
        builder
            .observe_pid(program.as_raw())
            .inherit(true)
            .enable_on_exec(true)
            .exclude_kernel(true)
            .exclude_hv(true)
            .sample_period(period)
            .sample(SampleFlag::IP | SampleFlag::TID | SampleFlag::TIME)
            .sample(SampleFlag::PERIOD | SampleFlag::STACK_USER)
            .sample_stack_user(STACK_BYTES)
            .mmap(true);
        let per_cpu = buffers(following_mappings(&mut builder), LARGEST_RING_BYTES)?;
        let mut later = Vec::new();
        for &[(_, after_samples), (hertz, _)] in stages.array_windows() {
            let counters = on_each_cpu(
                builder
                    .enable_on_exec(false)
                    .sample_period(period_at(hertz)),
            )?;
            for (counter, ring) in counters.iter().zip(&per_cpu) {
                // SAFETY: the argument is a descriptor and no pointer, and both are open.
                let result =
                    unsafe { ioctls::SET_OUTPUT(counter.as_raw_fd(), ring.as_raw_fd() as _) };
                Errno::result(result).map_err(Error::system("share a buffer for samples"))?;
            }
            later.push(Stage {
                after_samples,
                per_cpu: counters,
            });
        }
        Ok(Self {
            event,
            period,
            per_cpu,
            later,
            begun: 0,
        })
    }

    /// Moves on to the next rate, if `samples` in all are enough for that.
    pub(super) fn adjust_rate(&mut self, samples: u64) -> io::Result<()> {
        let (begun, coming) = self.later.split_at_mut(self.begun);
        let Some(next) = coming
            .first_mut()
            .filter(|next| samples >= next.after_samples)
        else {
            return Ok(());
        };
        self.begun += 1;
        // In this order, so that no mapping goes unseen.
        next.per_cpu
            .iter_mut()
            .try_for_each(|event| event.enable())?;
        match begun.last_mut() {
            Some(stage) => stage
                .per_cpu
                .iter_mut()
                .try_for_each(|event| event.disable()),
            None => self
                .per_cpu
                .iter_mut()
                .try_for_each(|event| event.disable()),
        }
    }
}

/// Has the event also tell, with their times, what a process maps, and when it forks or calls `exec`.
pub(super) fn following_mappings<'a, 'b>(builder: &'a mut Builder<'b>) -> &'a mut Builder<'b> {
    builder
        .clockid(Clock::MONOTONIC)
        .sample_id_all(true)
        .mmap2(true)
        .comm(true)
        .comm_exec(true)
        .task(true)
}

fn cpus() -> Result<usize, Error> {
    let cpus = sysconf(SysconfVar::_NPROCESSORS_CONF).map_err(Error::system("count the CPUs"))?;
    Ok(cpus.map_or(1, |cpus| cpus.max(1) as usize))
}

fn on_each_cpu(builder: &mut Builder) -> Result<Vec<perf_event::Counter>, Error> {
    let open = |cpu| builder.one_cpu(cpu).build().map_err(refusal);
    (0..cpus()?).map(open).collect()
}

/// One for each CPU, as large as we may have it.
pub(super) fn buffers(
    builder: &mut Builder,
    most_bytes: usize,
) -> Result<Vec<perf_event::Sampler>, Error> {
    let mut bytes = most_bytes.min(ALL_RINGS_BYTES / cpus()?.next_power_of_two());
    loop {
        let counters = on_each_cpu(builder.wakeup_watermark(bytes / 4))?;
        match counters.into_iter().map(|c| c.sampled(bytes)).collect() {
            Ok(rings) => return Ok(rings),
            Err(_) if bytes > SMALLEST_RING_BYTES => bytes /= 2,
            Err(error) => return Err(no_buffer(error)),
        }
    }
}

/// The kernel lowers its limit when interrupts are slow, and pauses an event that reaches it.
/// Half of it leaves room for a CPU that is faster than the nominal one.
fn allowed_hertz() -> u32 {
    let limit = fs::read_to_string("/proc/sys/kernel/perf_event_max_sample_rate");
    let limit = limit.ok().and_then(|text| text.trim().parse().ok());
    (limit.unwrap_or(MAX_HERTZ) / 2).min(MAX_HERTZ)
}

fn refusal(error: io::Error) -> Error {
    match Reading::from_refusal(error) {
        Ok(Reading::Denied) => Error::SamplingDenied,
        Ok(_) => Error::SamplingUnsupported,
        Err(error) => Error::system("open a sampling event")(error),
    }
}

fn no_buffer(error: io::Error) -> Error {
    match error.raw_os_error().map(Errno::from_raw) {
        Some(Errno::EPERM) => Error::NoLockedMemory,
        _ => Error::system("map a buffer for samples")(error),
    }
}

/// A file, as the kernel's records of mappings identify it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct MappedFile(Option<u32>, Option<u32>, Option<u64>);

impl MappedFile {
    pub(super) fn of(mapping: &Mmap2) -> Self {
        Self(mapping.maj(), mapping.min(), mapping.ino())
    }

    /// On overlayfs this may differ both from `stat` and from `/proc`, so we map the file and look.
    pub(super) fn identify(path: &Path) -> Result<Self, Error> {
        let file = image::open_regular(path).map_err(Error::file(path))?;
        let mut builder = Builder::new(Software::DUMMY);
        builder.mmap_data(true).mmap2(true).enabled(true);
        let counter = builder.build().map_err(refusal)?;
        let mut ring = counter.sampled(SMALLEST_RING_BYTES).map_err(no_buffer)?;
        let view =
            image::View::of(&file, std::num::NonZeroUsize::MIN).map_err(Error::file(path))?;
        let start = view.start.addr().get() as u64;
        while let Some(record) = ring.next_record() {
            if let Ok(Record::Mmap2(mapping)) = record.parse_record()
                && (mapping.addr..mapping.addr + mapping.len).contains(&start)
            {
                return Ok(Self::of(&mapping));
            }
        }
        Err(Error::SamplingUnsupported)
    }
}
