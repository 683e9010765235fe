//! Follows one execution through the caches of many layouts at once.
//!
//! Layouts hold the same instructions at other addresses. Say the tracer reports 20 bytes at offset
//! 8 of `f`, and another layout has `f` 4,096 bytes further on: there the same 20 bytes are fetched
//! from the next page. Code outside the program's images, such as libc's, stays where it was.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use binary::{Binary, FileOffset, Moves};

use super::cache::{Cache, Model};
use super::misses::Tally;

// The tracer's markers. Any lesser word is the number of a stretch of instructions.
const BEGIN: u32 = 0xffff_fffd;
const DEFINE: u32 = 0xffff_fffe;
const END: u32 = 0xffff_ffff;

/// Where a layout has the code of each recorded image. Empty for the recorded layout itself.
pub(super) type Placement<'a> = &'a [Moves];

pub(super) struct Replay<'a> {
    recorded: &'a [Binary],
    layouts: &'a [Placement<'a>],
    caches: &'a [Cache],
    running: HashMap<u32, Process>,
    /// For each layout and cache.
    tallies: Vec<Vec<Tally>>,
    has_met_an_image: bool,
    is_garbled: bool,
    /// The stretches of one packet.
    ran: Vec<u32>,
}

struct Process {
    is_the_program: bool,
    lengths: Vec<u32>,
    /// For each layout: where each stretch starts, and the caches.
    lanes: Vec<(Vec<u64>, Vec<Model>)>,
}

impl<'a> Replay<'a> {
    pub(super) fn new(
        recorded: &'a [Binary],
        layouts: &'a [Placement],
        caches: &'a [Cache],
    ) -> Self {
        Self {
            recorded,
            layouts,
            caches,
            running: HashMap::new(),
            tallies: vec![vec![Tally::default(); caches.len()]; layouts.len()],
            has_met_an_image: false,
            is_garbled: false,
            ran: Vec::new(),
        }
    }

    /// A packet that makes no sense is skipped, since the program must not be left waiting.
    pub(super) fn take(&mut self, process_id: u32, words: &[u32]) {
        self.is_garbled |= self.follow(process_id, words).is_none();
    }

    /// For each layout, the misses in each cache.
    pub(super) fn finish(self) -> Result<Vec<Vec<u64>>> {
        ensure!(!self.is_garbled, "the tracer's packets were garbled");
        ensure!(
            self.has_met_an_image,
            "the tracer saw no code of the program"
        );
        let totals = |tallies: Vec<Tally>| tallies.into_iter().map(Tally::total).collect();
        self.tallies.into_iter().map(totals).collect()
    }

    fn follow(&mut self, process_id: u32, mut words: &[u32]) -> Option<()> {
        let mut process = match *words {
            [BEGIN, is_the_program, ref rest @ ..] => {
                words = rest;
                self.new_process(is_the_program != 0)
            }
            _ => self.running.remove(&process_id)?,
        };
        self.ran.clear();
        loop {
            words = match *words {
                [] | [END] => break,
                [
                    DEFINE,
                    length @ 1..=u32::MAX,
                    image,
                    a,
                    b,
                    c,
                    d,
                    ref rest @ ..,
                ] => {
                    let wide = |low, high| u64::from(low) | u64::from(high) << 32;
                    let source = image
                        .checked_sub(1)
                        .map(|image| (image as usize, FileOffset(wide(c, d))));
                    self.define(&mut process, length, wide(a, b), source);
                    rest
                }
                [stretch, ref rest @ ..] if (stretch as usize) < process.lengths.len() => {
                    self.ran.push(stretch);
                    rest
                }
                _ => return None,
            };
        }
        process.run(&self.ran);
        if words.is_empty() {
            self.running.insert(process_id, process);
            return Some(());
        }
        for (tallies, (_, models)) in self.tallies.iter_mut().zip(&process.lanes) {
            for (tally, model) in tallies.iter_mut().zip(models) {
                tally.add(process.is_the_program, model.misses);
            }
        }
        Some(())
    }

    fn new_process(&self, is_the_program: bool) -> Process {
        let models = || self.caches.iter().map(|&cache| Model::new(cache)).collect();
        Process {
            is_the_program,
            lengths: Vec::new(),
            lanes: self
                .layouts
                .iter()
                .map(|_| (Vec::new(), models()))
                .collect(),
        }
    }

    fn define(
        &mut self,
        process: &mut Process,
        length: u32,
        start: u64,
        source: Option<(usize, FileOffset)>,
    ) {
        self.has_met_an_image |= source.is_some();
        let linked = source.and_then(|(image, offset)| {
            Some((image, self.recorded.get(image)?.link_address(offset)?))
        });
        process.lengths.push(length);
        for (placement, (starts, _)) in self.layouts.iter().zip(&mut process.lanes) {
            let shift = linked.and_then(|(image, from)| {
                Some(placement.get(image)?.address(from)?.0.wrapping_sub(from.0))
            });
            starts.push(start.wrapping_add(shift.unwrap_or(0)));
        }
    }
}

impl Process {
    fn run(&mut self, stretches: &[u32]) {
        for (starts, models) in &mut self.lanes {
            for model in models {
                for &stretch in stretches {
                    model.fetch(starts[stretch as usize], self.lengths[stretch as usize]);
                }
            }
        }
    }
}
