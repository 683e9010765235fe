//! The first-entry trace of one run, and the counts that its samples give.

use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};
use binary::{Binary, FuncId};
use counts::{FirstEntry, Stack};
use globset::{Glob, GlobSet, GlobSetBuilder};
use host::Watcher;
use host::text::describe;
use probe::{IMAGE_SPAN, Mode};
use profile::{Counts, Run};

use super::blocks::BlockWatcher;

/// Losing a smaller share of the samples changes nothing.
const NOTABLE_LOSS: f64 = 0.01;

/// How often to sample.
#[derive(Clone, Copy, Default, Hash)]
pub struct Rate {
    /// For each second of CPU time. `None` for a rate that falls as the run goes on.
    pub hertz: Option<u32>,
}

/// The functions of some images that get a breakpoint.
pub struct Breakpoints<'a> {
    images: Vec<(&'a Binary, Vec<FuncId>)>,
    wants_blocks: bool,
}

pub struct Recording {
    /// For each image.
    pub runs: Vec<Run>,
    /// Whether any process mapped one of them as code.
    pub is_loaded: bool,
}

impl<'a> Breakpoints<'a> {
    pub fn new(images: impl IntoIterator<Item = &'a Binary>, skip: &Skip) -> Self {
        let with_functions = |binary: &'a Binary| {
            let functions = binary
                .ids()
                .filter(|&id| binary.is_breakable(id) && !skip.covers(binary, id));
            (binary, functions.collect())
        };
        Self {
            images: images.into_iter().map(with_functions).collect(),
            wants_blocks: false,
        }
    }

    /// Also on their blocks, so that the run gets counts of those.
    pub fn with_blocks(self) -> Self {
        Self {
            wants_blocks: true,
            ..self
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
        let paths = Vec::from_iter(self.images.iter().map(|(binary, _)| binary.path()));
        let mut offsets = Vec::new();
        for (number, (binary, functions)) in (0..).zip(&self.images) {
            offsets.extend(
                functions
                    .iter()
                    .map(|&id| number * IMAGE_SPAN + binary.file_offset(id)),
            );
        }
        let (functions, images) = (offsets.len(), self.images.iter());
        let mut blocks = (self.wants_blocks)
            .then(|| BlockWatcher::new(images.map(|(binary, ids)| (*binary, &ids[..]))));
        offsets.extend(blocks.iter().flat_map(BlockWatcher::file_offsets));
        let rate = rate.map(|it| it.hertz.map_or(probe::Rate::Falling, probe::Rate::Fixed));
        let trace = |pauses: Option<probe::Pauses>| {
            probe::trace_with(command, &paths, &offsets, mode, rate, pauses)
        };
        let (entries, samples) = match &mut blocks {
            Some(blocks) => blocks.during(1.0, |pauses| trace(Some(pauses))),
            None => trace(None),
        }?;
        let explain = |error: probe::Error| {
            let why = describe(&error.into());
            watcher.note(&format!(
                "the profile has the trace but no call counts: {why}"
            ));
        };
        let samples = samples.and_then(|it| it.map_err(explain).ok());
        if entries.outlived {
            watcher.note(
                "a process outlived the program and runs on unrecorded; to record a daemon, keep it in the foreground",
            );
        }
        note_gaps(&entries, watcher);
        let observed = blocks.map(|mut blocks| {
            blocks.note_reached(
                entries
                    .order
                    .iter()
                    .filter_map(|it| it.checked_sub(functions)),
            );
            blocks.finish(1)
        });
        let run = |(image, (binary, _)): (usize, &(&Binary, _))| {
            let trace = self.trace_of(image, &entries);
            let mut run = Run::traced(trace.iter().map(|entry| entry.function).collect());
            run.blocks = observed
                .as_ref()
                .map(|it| it[image].estimate(binary, &run.trace, true));
            run.counts = samples
                .as_ref()
                .map(|it| estimate(binary, &trace, it.of_image(image), watcher));
            run
        };
        let runs = self.images.iter().enumerate().map(run).collect();
        probe::release_freed_memory();
        let is_loaded = entries.image_loaded;
        Ok((entries.status, Recording { runs, is_loaded }))
    }

    fn trace_of(&self, image: usize, entries: &probe::Entries) -> Vec<FirstEntry> {
        let (binary, functions) = &self.images[image];
        let before = self.images[..image].iter().map(|it| it.1.len()).sum();
        let first_entry = |(&index, returns): (&usize, &Option<u64>)| {
            let own = returns.filter(|offset| offset / IMAGE_SPAN == image as u64);
            let return_address = own.and_then(|offset| binary.address_at(offset % IMAGE_SPAN));
            Some(FirstEntry::new(
                *functions.get(index.checked_sub(before)?)?,
                return_address,
            ))
        };
        let trace = entries.order.iter().zip(&entries.return_offsets);
        trace.filter_map(first_entry).collect()
    }
}

pub(super) fn note_gaps(entries: &probe::Entries, watcher: &dyn Watcher) {
    if entries.lost_breakpoints {
        watcher.note(
            "some breakpoints were lost for a while or for good, so the trace may lack functions; \
             the program drops or rewrites its own code, or handles SIGTRAP under a strict seccomp filter",
        );
    }
    if entries.missed_pauses {
        watcher.note(
            "the program's seccomp filter forbids getpid, so from there on its block counts rest \
             only on which blocks ran; allow that call while recording",
        );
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
