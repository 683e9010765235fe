//! Block counts without instrumentation. Breakpoints show which blocks ran. For how often, the
//! program is paused now and then, and a *path* of its next few thousand instructions is worked out.

use std::collections::HashSet;
use std::ops::Range;
use std::time::Duration;

use binary::{Binary, FuncId, Routines, ThreadState};
use counts::{Coverage, FunctionCounts};
use probe::{IMAGE_SPAN, Paused, Pauses};
use profile::{Blocks, Evidence, Executions};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// How long the program runs between two paths, at first.
const PERIOD: Duration = Duration::from_micros(250);
/// Beyond so many, that time grows with their number, and so does the weight of each.
const DENSE_PATHS: f64 = 2500.0;
const PATH_INSTRUCTIONS: usize = 4000;
/// A short path stands for as much time as a long one, but is not given more than this weight.
const MOST_WEIGHT: f64 = 20.0;
/// This only sets the common scale.
const INSTRUCTIONS_PER_SECOND: f64 = 4e9;

/// Gathers what one or more runs show of the blocks of some images.
pub(super) struct BlockWatcher<'a> {
    images: Vec<Watched<'a>>,
    paths: u64,
    weight: f64,
}

struct Watched<'a> {
    binary: &'a Binary,
    routines: Routines,
    /// The blocks that are still to be reached, each of which gets a breakpoint.
    waiting: Vec<u64>,
    stretches: FxHashMap<(u64, u64, Option<u64>), f64>,
    observed: Observed,
}

/// All that runs showed of their blocks, by link address.
#[derive(Default, Serialize, Deserialize)]
pub struct Observed {
    /// The functions that had a breakpoint on every block.
    watched: Vec<u64>,
    reached: Vec<u64>,
    /// As [`Executions::of_stretches`] takes them.
    stretches: Vec<(u64, u64, Option<u64>, u64)>,
    /// How many times the same runs were made.
    rounds: u32,
    paths: u64,
    /// How many there would be, had they not grown sparser.
    weight: f64,
}

impl<'a> Watched<'a> {
    /// A function that cannot have a breakpoint on every block gets none.
    fn new(binary: &'a Binary, functions: &[FuncId]) -> Self {
        let flow = binary.control_flow();
        let starts: Vec<_> = (functions.par_iter())
            .filter_map(|&id| flow.breakable_blocks(id))
            .collect();
        Self {
            binary,
            routines: Routines::of(binary),
            waiting: starts.concat(),
            stretches: FxHashMap::default(),
            observed: Observed {
                watched: starts.iter().filter_map(|it| it.first().copied()).collect(),
                ..Observed::default()
            },
        }
    }

    fn file_offset(&self, address: u64) -> u64 {
        let id = self
            .binary
            .containing(address)
            .expect("a block lies in its function");
        self.binary.file_offset(id) + address - self.binary.function(id).address
    }

    /// How far the loader has moved it, if `code` is its own. A mapping may begin or end with what is no code.
    fn moved_by(&self, (addresses, offset): &(Range<u64>, u64)) -> Option<u64> {
        addresses.clone().step_by(256).find_map(|address| {
            let linked = self
                .binary
                .address_at(offset % IMAGE_SPAN + (address - addresses.start))?;
            Some(address.wrapping_sub(linked))
        })
    }
}

impl<'a> BlockWatcher<'a> {
    /// Each image comes with the functions to watch.
    pub(super) fn new<'b>(images: impl IntoIterator<Item = (&'a Binary, &'b [FuncId])>) -> Self {
        let images = images
            .into_iter()
            .map(|(binary, functions)| Watched::new(binary, functions));
        Self {
            images: images.collect(),
            paths: 0,
            weight: 0.0,
        }
    }

    pub(super) fn file_offsets(&self) -> impl Iterator<Item = u64> {
        (0..).zip(&self.images).flat_map(|(number, image)| {
            (image.waiting.iter())
                .map(move |&address| number * IMAGE_SPAN + image.file_offset(address))
        })
    }

    /// Lends `run` the pauses for a run of this weight.
    pub(super) fn during<T>(&mut self, weight: f64, run: impl FnOnce(Pauses) -> T) -> T {
        run(Pauses {
            period: PERIOD.mul_f64(self.sparseness()),
            look: &mut |thread| {
                self.follow(thread, weight * self.sparseness());
                PERIOD.mul_f64(self.sparseness())
            },
        })
    }

    fn sparseness(&self) -> f64 {
        (self.paths as f64 / DENSE_PATHS).max(1.0)
    }

    fn follow(&mut self, thread: Paused, weight: f64) {
        let Paused {
            integers,
            vectors,
            flags,
            thread_pointer,
            address,
            code,
            read,
        } = thread;
        let mapped = Vec::from_iter(code.iter().filter_map(|it| {
            let image = (it.1 / IMAGE_SPAN) as usize;
            Some((&it.0, image, self.images[image].moved_by(it)?))
        }));
        let at = |address: u64| mapped.iter().find(|it| it.0.contains(&address));
        // All images bind a routine to the same code, so the nearest one's slots serve.
        let Some(&(_, nearest, moved_by)) = at(address).or(mapped.first()) else {
            return;
        };
        let state = ThreadState {
            integers,
            vectors,
            flags,
            thread_pointer,
            address,
        };
        let path = binary::look_ahead(
            &state,
            read,
            (&self.images[nearest].routines, moved_by),
            PATH_INSTRUCTIONS,
        );
        let weight =
            weight * (PATH_INSTRUCTIONS as f64 / path.instructions as f64).min(MOST_WEIGHT);
        self.weight += self.sparseness();
        for stretch in path.stretches {
            let Some(&(_, image, moved_by)) = at(stretch.first) else {
                continue;
            };
            let linked = |address| {
                at(address)
                    .filter(|it| it.1 == image)
                    .map(|_| address.wrapping_sub(moved_by))
            };
            if let Some((first, last)) = linked(stretch.first).zip(linked(stretch.last)) {
                let stretches = &mut self.images[image].stretches;
                *stretches
                    .entry((first, last, linked(stretch.next)))
                    .or_default() += weight;
            }
        }
        self.paths += 1;
    }

    /// Takes the blocks at these places in [`file_offsets`](Self::file_offsets) off that list.
    pub(super) fn note_reached(&mut self, places: impl Iterator<Item = usize>) {
        let (reached, mut all) = (HashSet::<usize>::from_iter(places), 0..);
        for Watched {
            waiting, observed, ..
        } in &mut self.images
        {
            let is_reached = |_: &mut u64| all.next().is_some_and(|place| reached.contains(&place));
            observed.reached.extend(waiting.extract_if(.., is_reached));
        }
    }

    pub(super) fn paths(&self) -> u64 {
        self.paths
    }

    /// For each image.
    pub(super) fn finish(self, rounds: u32) -> Vec<Observed> {
        let Self {
            images,
            paths,
            weight,
        } = self;
        // The estimate takes a count for so many observations.
        let scale = paths as f64 / weight;
        let whole = |((first, last, next), weight): (_, f64)| {
            (first, last, next, ((weight * scale).round() as u64).max(1))
        };
        let finish = |image: Watched| {
            let mut stretches = Vec::from_iter(image.stretches.into_iter().map(whole));
            stretches.sort_unstable();
            Observed {
                stretches,
                rounds,
                paths,
                weight,
                ..image.observed
            }
        };
        images.into_iter().map(finish).collect()
    }
}

impl Observed {
    /// `ran` lists the functions that did. Only the table `fdo` asks for a flow that is not even.
    pub fn estimate(&self, binary: &Binary, ran: &[FuncId], is_even: bool) -> Blocks {
        let per_path = PERIOD.as_secs_f64() * INSTRUCTIONS_PER_SECOND / PATH_INSTRUCTIONS as f64;
        let coverage = Coverage {
            watched: self
                .watched
                .iter()
                .filter_map(|&it| binary.containing(it))
                .collect(),
            reached: self.reached.iter().copied().collect(),
            paths: Executions::of_stretches(binary, &self.stretches),
            period: per_path * (self.weight / self.paths as f64).max(1.0) / f64::from(self.rounds),
            is_even,
        };
        probe::release_freed_memory();
        let functions = counts::estimate_covered_blocks(binary, ran, &coverage);
        probe::release_freed_memory();
        let evidence = match self.stretches[..] {
            [] => Evidence::Inferred,
            _ => Evidence::Sampled,
        };
        let functions =
            (functions.iter()).map(|it: &FunctionCounts| (&it.cfg, &it.blocks[..], &it.edges[..]));
        Blocks::of_estimates(binary, functions, &coverage.paths, evidence)
    }
}
