//! Follows mappings, forks and execs, and so turns sampled addresses into file offsets.
//!
//! Memory is bounded by the size of the image and the number of live threads, however long the run.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::{Event, Samples, Stack};
use crate::image::Regions;

/// About 32 MiB. Beyond it, every second stack is dropped.
const MAX_STACK_WORDS: usize = 2 << 20;
/// What a stack costs besides its words.
const STACK_OVERHEAD_WORDS: usize = 3;
/// A thread that ran into a trap is running again within this time, unless the machine is busy.
const TRAP_NANOSECONDS: u64 = 10_000_000;

pub(super) enum Happening {
    Sample {
        process: u32,
        address: u64,
        stack: Vec<u8>,
    },
    /// `offset` is `None` for any code but the image's.
    Mapped {
        process: u32,
        addresses: Range<u64>,
        offset: Option<u64>,
    },
    Exec {
        process: u32,
    },
    /// A thread of `parent` itself, or the first of a new process.
    Spawned {
        parent: u32,
        process: u32,
        thread: u32,
    },
    Exited {
        process: u32,
        thread: u32,
    },
    Lost(u64),
    Throttled,
}

/// A breakpoint that was reached.
#[derive(Clone, Copy)]
pub(crate) struct Trap {
    pub offset: u64,
    pub time: u64,
}

struct Process {
    regions: Regions,
    threads: HashSet<u32>,
}

impl Process {
    fn new(id: u32, regions: Regions) -> Self {
        let threads = HashSet::from([id]);
        Self { regions, threads }
    }
}

struct Hits {
    count: u64,
    first_time: u64,
}

#[derive(Default)]
pub(super) struct Tally {
    processes: HashMap<u32, Process>,
    hits: HashMap<u64, Hits>,
    stacks: Thinned,
    elsewhere: u64,
    lost: u64,
    throttled: u64,
}

impl Tally {
    /// Happenings must come in the order of their times.
    pub(super) fn note(&mut self, time: u64, happening: Happening) {
        match happening {
            Happening::Sample {
                process,
                address,
                stack,
            } => self.sample(time, process, address, &stack),
            Happening::Mapped {
                process,
                addresses,
                offset,
            } => {
                let regions = &mut self.process(process).regions;
                match offset {
                    Some(offset) => regions.insert(addresses, offset),
                    None => regions.forget(&addresses),
                }
            }
            Happening::Exec { process } => {
                let fresh = Process::new(process, Regions::default());
                self.processes.insert(process, fresh);
            }
            Happening::Spawned {
                parent,
                process,
                thread,
            } if parent == process => drop(self.process(process).threads.insert(thread)),
            Happening::Spawned {
                parent, process, ..
            } => {
                let inherited = self.processes.get(&parent).map(|p| p.regions.clone());
                let child = Process::new(process, inherited.unwrap_or_default());
                self.processes.insert(process, child);
            }
            Happening::Exited { process, thread } => {
                let threads = &mut self.process(process).threads;
                threads.remove(&thread);
                if threads.is_empty() {
                    self.processes.remove(&process);
                }
            }
            Happening::Lost(records) => self.lost = self.lost.saturating_add(records),
            Happening::Throttled => self.throttled += 1,
        }
    }

    fn process(&mut self, id: u32) -> &mut Process {
        let unknown = || Process::new(id, Regions::default());
        self.processes.entry(id).or_insert_with(unknown)
    }

    fn sample(&mut self, time: u64, process: u32, address: u64, stack: &[u8]) {
        let regions = self.processes.get(&process).map(|process| &process.regions);
        let Some((regions, hit)) = regions.and_then(|r| Some((r, r.file_offset(address)?))) else {
            self.elsewhere += 1;
            return;
        };
        let first = Hits {
            count: 0,
            first_time: time,
        };
        self.hits.entry(hit).or_insert(first).count += 1;
        self.stacks.offer(|| {
            let words = (0..).step_by(8).zip(stack.as_chunks().0);
            let words = words.filter_map(|(depth, &word)| {
                Some((depth, regions.file_offset(u64::from_ne_bytes(word))?))
            });
            Stack {
                hit,
                words: words.collect(),
            }
        });
    }

    /// An interrupt that falls due while the kernel returns from a trap is taken in user mode, at
    /// the breakpoint. That would make a function that ran once look as if it had run all period.
    pub(super) fn finish(mut self, event: Event, period: u64, traps: &[Trap]) -> Samples {
        for trap in traps {
            if let Some(hits) = self.hits.get_mut(&trap.offset)
                && hits.first_time < trap.time + TRAP_NANOSECONDS
            {
                hits.count = hits.count.saturating_sub(1);
            }
        }
        self.hits.retain(|_, hits| hits.count > 0);
        let mut stacks = self.stacks.kept;
        stacks.retain(|stack| self.hits.contains_key(&stack.hit));
        let mut hits = Vec::from_iter(self.hits.iter().map(|(&offset, hits)| (offset, hits.count)));
        hits.sort_unstable();
        Samples {
            event,
            period,
            hits,
            stacks,
            elsewhere: self.elsewhere,
            lost: self.lost,
            throttled: self.throttled,
        }
    }
}

/// Of all the stacks offered, those whose number is a multiple of `2^halvings`.
#[derive(Default)]
struct Thinned {
    kept: Vec<Stack>,
    words: usize,
    offered: u64,
    halvings: u32,
}

impl Thinned {
    fn offer(&mut self, stack: impl FnOnce() -> Stack) {
        let cost = |stack: &Stack| stack.words.len() + STACK_OVERHEAD_WORDS;
        if self.offered.trailing_zeros() >= self.halvings {
            let mut stack = stack();
            stack.words.shrink_to_fit();
            self.words += cost(&stack);
            self.kept.push(stack);
        }
        self.offered += 1;
        if self.words > MAX_STACK_WORDS {
            self.kept = self.kept.drain(..).step_by(2).collect();
            self.words = self.kept.iter().map(cost).sum();
            self.halvings += 1;
        }
    }
}
