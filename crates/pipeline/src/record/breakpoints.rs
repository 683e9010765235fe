//! The first-entry trace of one run, and the counts that its samples give.

use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};
use binary::{Binary, FuncId};
use counts::{FirstEntry, Stack};
use globset::{Glob, GlobSet, GlobSetBuilder};
use host::Watcher;
use host::text::describe;
use probe::Mode;
use profile::{Counts, Run};

/// Losing a smaller share of the samples changes nothing.
const NOTABLE_LOSS: f64 = 0.01;

/// How often to sample.
#[derive(Clone, Copy, Default, Hash)]
pub struct Rate {
    /// For each second of CPU time. `None` for a rate that falls as the run goes on.
    pub hertz: Option<u32>,
}

/// The functions of a binary that get a breakpoint.
pub struct Breakpoints<'a> {
    binary: &'a Binary,
    functions: Vec<FuncId>,
}

pub struct Recording {
    pub run: Run,
    /// Whether any process mapped the binary as code.
    pub is_loaded: bool,
}

impl<'a> Breakpoints<'a> {
    pub fn new(binary: &'a Binary, skip: &Skip) -> Self {
        let functions = binary
            .ids()
            .filter(|&id| binary.is_breakable(id) && !skip.covers(binary, id));
        Self {
            binary,
            functions: functions.collect(),
        }
    }

    /// With a rate, the run has counts too, or else a note has said why not.
    pub fn record(
        &self,
        command: Command,
        rate: Option<Rate>,
        mode: Mode,
        watcher: &dyn Watcher,
    ) -> Result<(ExitStatus, Recording), probe::Error> {
        let (binary, image) = (self.binary, self.binary.path());
        let offsets = Vec::from_iter(self.functions.iter().map(|&id| binary.file_offset(id)));
        let (entries, samples) = match rate {
            None => (probe::trace_entries(command, image, &offsets, mode)?, None),
            Some(Rate { hertz }) => {
                let rate = hertz.map_or(probe::Rate::Falling, probe::Rate::Fixed);
                let (entries, samples) =
                    probe::trace_and_sample(command, image, &offsets, rate, mode)?;
                let explain = |error: probe::Error| {
                    let why = describe(&error.into());
                    watcher.note(&format!(
                        "the profile has the trace but no call counts: {why}"
                    ));
                };
                (entries, samples.map_err(explain).ok())
            }
        };
        if entries.outlived {
            watcher.note(
                "a process outlived the program and runs on unrecorded; to record a daemon, keep it in the foreground",
            );
        }
        if entries.lost_breakpoints {
            watcher.note(
                "some breakpoints were lost for a while or for good, so the trace may lack functions; \
                 the program drops or rewrites its own code, or handles SIGTRAP under a strict seccomp filter",
            );
        }
        let first_entry = |(&index, returns): (&usize, &Option<u64>)| {
            let return_address = returns.and_then(|offset| binary.address_at(offset));
            FirstEntry::new(self.functions[index], return_address)
        };
        let trace = entries.order.iter().zip(&entries.return_offsets);
        let trace: Vec<_> = trace.map(first_entry).collect();
        let run = Run::traced(trace.iter().map(|entry| entry.function).collect())
            .with_counts(samples.map(|samples| estimate(binary, &trace, samples, watcher)));
        let is_loaded = entries.image_loaded;
        Ok((entries.status, Recording { run, is_loaded }))
    }
}

pub(super) fn estimate(
    binary: &Binary,
    trace: &[FirstEntry],
    samples: probe::Samples,
    watcher: &dyn Watcher,
) -> Counts {
    let taken = samples.hits.iter().map(|hit| hit.1 as f64).sum::<f64>() + samples.elsewhere as f64;
    if samples.lost as f64 > NOTABLE_LOSS * taken {
        watcher.note(&format!(
            "{} samples were lost and {taken} kept; a lower rate or a higher `ulimit -l` would lose fewer",
            samples.lost
        ));
    }
    if samples.throttled as f64 > NOTABLE_LOSS * taken {
        watcher.note(
            "the kernel often paused sampling; choose a lower rate, or raise kernel.perf_event_max_sample_rate",
        );
    }
    let event = match samples.event {
        probe::Event::CpuClock => counts::Event::CpuClock,
        _ => counts::Event::Cycles,
    };
    let address = |offset| binary.address_at(offset);
    let hits = (samples.hits.iter()).filter_map(|&(offset, times)| Some((address(offset)?, times)));
    let stack = |stack: probe::Stack| {
        let words = stack.words.into_iter();
        Some(Stack::new(
            address(stack.hit)?,
            words
                .filter_map(|(depth, word)| Some((depth, address(word)?)))
                .collect(),
            stack.chain.into_iter().map_while(address).collect(),
        ))
    };
    let hits = counts::Samples::new(event, samples.period, hits);
    let stacks: Vec<_> = samples.stacks.into_iter().filter_map(stack).collect();
    counts::estimate_calls(binary, trace, &hits, &stacks)
}

/// Patterns for the functions that a recording leaves alone.
pub struct Skip(GlobSet);

impl Skip {
    pub fn new(patterns: &[String]) -> Result<Self> {
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            set.add(Glob::new(pattern).context("cannot use a pattern of functions to skip")?);
        }
        Ok(Self(set.build()?))
    }

    pub fn covers(&self, binary: &Binary, id: FuncId) -> bool {
        binary
            .function(id)
            .names()
            .any(|name| self.0.is_match(name))
    }
}
