//! Follows mappings, forks and execs, and so turns sampled addresses into file offsets.
//!
//! A process may map its code on one CPU and run it on another, so happenings wait until all
//! earlier ones have arrived.
//!
//! Memory is bounded by the size of the image and the number of live threads, however long the run.

use std::collections::{BTreeMap, HashMap, HashSet};

use address::{FileOffset, RunAddress};

use super::records::{Happening, Hit};
use super::{Event, Samples, Stack};
use crate::image::Regions;

/// About 32 MiB. Beyond it, every second stack is dropped.
const MAX_STACK_WORDS: usize = 2 << 20;
/// What a stack costs besides its words.
const STACK_OVERHEAD_WORDS: usize = 4;
/// A thread that ran into a trap is running again within this time, unless the machine is busy.
const TRAP_NANOSECONDS: u64 = 10_000_000;

/// A breakpoint that was reached.
#[derive(Clone, Copy)]
pub(crate) struct Trap {
    pub offset: FileOffset,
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
    /// Each sample counts with its period, or as 1 if all have the same.
    weight: f64,
    first_weight: f64,
    first_time: u64,
}

#[derive(Default)]
pub(super) struct Tally {
    pending: Vec<(u64, Happening)>,
    processes: HashMap<u32, Process>,
    hits: HashMap<FileOffset, Hits>,
    stacks: Thinned,
    /// Each with its place in the order of first sight, and its count.
    branches: HashMap<[FileOffset; 2], (usize, u64)>,
    stretches: BTreeMap<(FileOffset, FileOffset, Option<FileOffset>), u64>,
    /// Over the samples in the image that carry a period: the sum of those, and of their squares.
    periods: f64,
    squared_periods: f64,
    elsewhere: u64,
    lost: u64,
    throttled: u64,
}

impl Tally {
    pub(super) fn push(&mut self, time: u64, happening: Happening) {
        self.pending.push((time, happening));
    }

    /// Nothing more will arrive from before `time`.
    pub(super) fn settle(&mut self, time: u64) {
        let mut pending = std::mem::take(&mut self.pending);
        pending.sort_by_key(|&(time, _)| time);
        let due = pending.partition_point(|happening| happening.0 <= time);
        for (time, happening) in pending.drain(..due) {
            self.note(time, happening);
        }
        self.pending = pending;
    }

    fn note(&mut self, time: u64, happening: Happening) {
        match happening {
            Happening::Sample(hit) => self.sample(time, &hit),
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

    fn sample(&mut self, time: u64, sample: &Hit) {
        let regions = self.processes.get(&sample.process).map(|p| &p.regions);
        // The sample itself may be in a library, and the branches before it in the image.
        for &[from, to] in &sample.branches {
            let ends = regions.and_then(|it| Some([it.file_offset(from)?, it.file_offset(to)?]));
            let place = self.branches.len();
            ends.into_iter()
                .for_each(|ends| self.branches.entry(ends).or_insert((place, 0)).1 += 1);
        }
        for &[[_, first], [last, next]] in sample.branches.array_windows() {
            let [first, last, next] = [first, last, next].map(|at| regions?.file_offset(at));
            if let Some((first, last)) = first.zip(last) {
                *self.stretches.entry((first, last, next)).or_default() += 1;
            }
        }
        let found = regions.and_then(|r| Some((r, r.file_offset(sample.address)?)));
        let Some((regions, hit)) = found else {
            self.elsewhere += 1;
            return;
        };
        let (period, weight) = (
            sample.period.unwrap_or(0) as f64,
            sample.period.unwrap_or(1) as f64,
        );
        let first = Hits {
            weight: 0.0,
            first_weight: weight,
            first_time: time,
        };
        self.hits.entry(hit).or_insert(first).weight += weight;
        self.periods += period;
        self.squared_periods += period * period;
        self.stacks.offer(weight, || {
            let words = (0..).step_by(8).zip(sample.stack.as_chunks().0);
            let words = words.filter_map(|(depth, &word)| {
                Some((
                    depth,
                    regions.file_offset(RunAddress(u64::from_le_bytes(word)))?.0,
                ))
            });
            let chain = sample.chain.iter().map_while(|&at| regions.file_offset(at));
            Stack {
                hit: hit.0,
                words: words.collect(),
                chain: chain.map(|offset| offset.0).collect(),
            }
        });
    }

    /// `period` is that of samples that carry none.
    pub(super) fn finish(mut self, event: Event, period: u64, traps: &[Trap]) -> Samples {
        self.settle(u64::MAX);
        self.forget_samples_of(traps);
        // As many samples of this period would be as noisy as the unequal ones that we have.
        let common = (self.periods > 0.0).then(|| (self.squared_periods / self.periods).round());
        let unit = common.unwrap_or(1.0);
        let mut hits = Vec::from_iter(self.hits.iter());
        hits.sort_unstable_by_key(|&(offset, hits)| (hits.first_time, offset));
        let mut whole = rounding_without_loss();
        let counted = |(&offset, hits): (&FileOffset, &Hits)| (offset.0, whole(hits.weight / unit));
        let mut is_due = rounding_without_loss();
        let stacks = self.stacks.kept.into_iter();
        let stacks = stacks.filter(|(weight, _)| is_due((weight / unit).min(1.0)) > 0);
        let mut branches = Vec::from_iter(self.branches);
        branches.sort_unstable_by_key(|&(_, (place, _))| place);
        Samples {
            branches: (branches.into_iter())
                .map(|([from, to], (_, count))| (from.0, to.0, count))
                .collect(),
            stretches: (self.stretches.into_iter())
                .map(|((first, last, next), count)| (first.0, last.0, next.map(|it| it.0), count))
                .collect(),
            event,
            period: common.map_or(period, |common| common as u64),
            hits: hits
                .into_iter()
                .map(counted)
                .filter(|hit| hit.1 > 0)
                .collect(),
            stacks: stacks.map(|(_, stack)| stack).collect(),
            elsewhere: self.elsewhere,
            lost: self.lost,
            throttled: self.throttled,
        }
    }

    /// An interrupt that falls due while the kernel returns from a trap is taken in user mode, at
    /// the breakpoint. That would make a function that ran once look as if it had run all period.
    fn forget_samples_of(&mut self, traps: &[Trap]) {
        for trap in traps {
            if let Some(hits) = self.hits.get_mut(&trap.offset)
                && hits.first_time < trap.time + TRAP_NANOSECONDS
            {
                hits.weight -= std::mem::take(&mut hits.first_weight);
            }
        }
        self.hits.retain(|_, hits| hits.weight > 0.0);
        (self.stacks.kept).retain(|(_, stack)| self.hits.contains_key(&FileOffset(stack.hit)));
    }
}

/// Rounds each number that it is given, and carries the remainder over to the next.
fn rounding_without_loss() -> impl FnMut(f64) -> u64 {
    let mut carried = 0.5;
    move |number| {
        let sum: f64 = carried + number;
        carried = sum.fract();
        sum as u64
    }
}

/// Of all the stacks offered, those whose number is a multiple of `2^halvings`.
#[derive(Default)]
struct Thinned {
    /// With their weights.
    kept: Vec<(f64, Stack)>,
    words: usize,
    offered: u64,
    halvings: u32,
}

impl Thinned {
    fn offer(&mut self, weight: f64, stack: impl FnOnce() -> Stack) {
        let cost = |stack: &Stack| stack.words.len() + stack.chain.len() + STACK_OVERHEAD_WORDS;
        if self.offered.trailing_zeros() >= self.halvings {
            let mut stack = stack();
            stack.words.shrink_to_fit();
            self.words += cost(&stack);
            self.kept.push((weight, stack));
        }
        self.offered += 1;
        if self.words > MAX_STACK_WORDS {
            self.kept = self.kept.drain(..).step_by(2).collect();
            self.words = self.kept.iter().map(|(_, stack)| cost(stack)).sum();
            self.halvings += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hit(address: u64, period: Option<u64>, stack: Vec<u8>) -> Happening {
        Happening::Sample(Hit {
            process: 1,
            address: RunAddress(address),
            period,
            stack,
            chain: Vec::new(),
            branches: Vec::new(),
        })
    }

    /// The image lies at 0x1000 in process 1, from time 5 on.
    fn mapped() -> Tally {
        let mut tally = Tally::default();
        let mapping = Happening::Mapped {
            process: 1,
            addresses: RunAddress(0x1000)..RunAddress(0x100_0000),
            offset: Some(FileOffset(0)),
        };
        tally.push(5, mapping);
        tally
    }

    #[test]
    fn happenings_count_in_the_order_of_their_times() {
        let mut tally = mapped();
        tally.push(9, Happening::Exec { process: 1 });
        for time in [10, 7, 3] {
            tally.push(time, hit(0x1000 + time, None, Vec::new()));
        }
        let samples = tally.finish(Event::Cycles, 1000, &[]);
        assert_eq!((samples.hits, samples.elsewhere), (vec![(7, 1)], 2));
    }

    #[test]
    fn the_short_periods_with_which_perf_starts_count_for_little() {
        let mut tally = mapped();
        for (address, period) in [(0x1001, 1), (0x1001, 9), (0x1002, 990), (0x1003, 1000)] {
            tally.push(6, hit(address, Some(period), Vec::new()));
        }
        let samples = tally.finish(Event::Cycles, 0, &[]);
        assert_eq!((samples.hits, samples.period), (vec![(2, 1), (3, 1)], 990));
    }

    #[test]
    fn a_long_run_keeps_every_hit_and_an_even_part_of_the_stacks() {
        let (mut tally, stack) = (mapped(), 0x1000_u64.to_le_bytes().repeat(512));
        for nth in 0..10_000 {
            tally.push(6, hit(0x1000 + nth, None, stack.clone()));
            tally.settle(6);
        }
        let samples = tally.finish(Event::Cycles, 1, &[]);
        assert_eq!(samples.hits.len(), 10_000);
        let kept = samples.stacks.iter().map(|stack| stack.hit);
        assert!(kept.eq((0..10_000).step_by(4)));
    }
}
