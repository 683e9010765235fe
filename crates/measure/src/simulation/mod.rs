//! Misses in models of the i-TLB and the instruction cache.
//!
//! A workload runs once under valgrind, and that execution is replayed against every layout.
//!
//! | file | job |
//! |---|---|
//! | `cache` | the models |
//! | `tracer`, `tracer.c` | a valgrind tool that reports the instructions of a run |
//! | `replay` | moves them to where each layout has them, and feeds the models |
//! | [`cachegrind`] | the slow way, one run for each file; it is also the oracle of the replay |
//! | `misses` | whose misses count |

mod cache;
pub mod cachegrind;
mod misses;
mod replay;
mod tracer;

use std::iter::zip;

use anyhow::Result;
use binary::{Binary, Moves};
use host::text::describe;
use host::{Steps, Watcher};
use pipeline::Layout;
use pipeline::valgrind::Valgrind;
use programs::{Inputs, Workload};

pub use cache::Cache;
use replay::Replay;
use tracer::Tracer;

pub struct Simulator<'a> {
    pub caches: &'a [Cache],
    /// If not, cachegrind runs each layout.
    pub may_replay: bool,
    /// Whether workloads may run side by side.
    pub parallel: bool,
    pub valgrind: &'a Valgrind,
    pub inputs: &'a Inputs,
    pub steps: &'a Steps,
    pub watcher: &'a dyn Watcher,
}

pub struct Simulated {
    /// By workload, layout and cache.
    pub misses: Vec<Vec<Vec<u64>>>,
    pub was_replayed: bool,
}

/// A layout that runs, and those that its execution is replayed against.
struct Recording<'a> {
    images: Vec<Binary>,
    /// Each with its place among all layouts. The first is the one that runs.
    layouts: Vec<(usize, &'a Layout, Vec<Moves>)>,
}

impl Simulated {
    /// The method in a sentence, for a report.
    pub fn method(&self) -> &'static str {
        match self.was_replayed {
            true => {
                "Simulated misses come from one execution under valgrind, replayed against each layout."
            }
            false => "Simulated misses come from cachegrind running each linked binary.",
        }
    }
}

impl Simulator<'_> {
    /// The first layout is `input`.
    pub fn simulate(&self, workloads: &[Workload], layouts: &[Layout]) -> Result<Simulated> {
        let version = self.valgrind.version()?;
        let replayed = self.may_replay.then(|| {
            let tracer = Tracer::build(version, self.steps)?;
            self.by_replay(&tracer, workloads, layouts)
        });
        let (misses, was_replayed) = match replayed {
            Some(Ok(misses)) => (misses, true),
            Some(Err(error)) if probe::interrupted() => return Err(error),
            Some(Err(error)) => {
                let misses = self.by_cachegrind(workloads, layouts)?;
                let why = describe(&error);
                self.watcher.note(&format!(
                    "Cachegrind ran every layout, which is slow, since {why}"
                ));
                (misses, false)
            }
            None => (self.by_cachegrind(workloads, layouts)?, false),
        };
        Ok(Simulated {
            misses,
            was_replayed,
        })
    }

    fn by_replay(
        &self,
        tracer: &Tracer,
        workloads: &[Workload],
        layouts: &[Layout],
    ) -> Result<Vec<Vec<Vec<u64>>>> {
        let recordings = recordings(layouts)?;
        let on_each = |recording| workloads.iter().enumerate().map(move |it| (recording, it));
        let jobs = Vec::from_iter(recordings.iter().flat_map(on_each));
        let replay = |&(recording, (_, workload)): &(&Recording, (usize, &Workload))| {
            self.replay(tracer, recording, workload)
        };
        let replayed = (self.watcher).each("Simulating by replay", self.parallel, &jobs, replay)?;
        let mut misses = vec![vec![Vec::new(); layouts.len()]; workloads.len()];
        for ((recording, (workload, _)), of_layouts) in zip(jobs, replayed) {
            for (&(layout, ..), of_caches) in zip(&recording.layouts, of_layouts) {
                misses[workload][layout] = of_caches;
            }
        }
        Ok(misses)
    }

    fn replay(
        &self,
        tracer: &Tracer,
        recording: &Recording,
        workload: &Workload,
    ) -> Result<Vec<Vec<u64>>> {
        let (_, recorded, _) = recording.layouts[0];
        let folder =
            (self.steps).folder("replay", (recorded.folder(), &workload.name, self.caches));
        let inputs = (
            Vec::from_iter(
                recording
                    .layouts
                    .iter()
                    .map(|(_, layout, _)| &layout.digest),
            ),
            self.inputs.of(workload),
            self.valgrind.version()?,
            &self.steps.own_code,
        );
        self.steps.once(&folder, inputs, || {
            let placements = Vec::from_iter(recording.layouts.iter().map(|(.., moves)| &moves[..]));
            let mut replay = Replay::new(&recording.images, &placements, self.caches);
            tracer.run(workload, recorded.files(), |process, words| {
                replay.take(process, words)
            })?;
            replay.finish()
        })
    }

    fn by_cachegrind(
        &self,
        workloads: &[Workload],
        layouts: &[Layout],
    ) -> Result<Vec<Vec<Vec<u64>>>> {
        let on_each = |workload| layouts.iter().map(move |layout| (workload, layout));
        let jobs = Vec::from_iter(workloads.iter().flat_map(on_each));
        let simulate = |&(workload, layout): &(&Workload, &Layout)| {
            let inputs = (
                &layout.digest,
                self.inputs.of(workload),
                self.valgrind.version()?,
            );
            let in_cache = |&cache: &Cache| {
                let folder =
                    (self.steps).folder("cachegrind", (layout.folder(), &workload.name, cache));
                (self.steps).once(&folder, inputs, || {
                    cachegrind::misses(cache, workload, layout.path())
                })
            };
            self.caches.iter().map(in_cache).collect()
        };
        let misses =
            (self.watcher).each("Simulating with cachegrind", self.parallel, &jobs, simulate)?;
        Ok(misses.chunks(layouts.len()).map(<[_]>::to_vec).collect())
    }
}

/// `input`'s execution serves for every layout that only moves its code. Its copy runs by itself
/// all the same, so that the two show how much one execution differs from the next.
fn recordings(layouts: &[Layout]) -> Result<Vec<Recording<'_>>> {
    let mut recordings: Vec<Recording> = Vec::new();
    for (place, layout) in layouts.iter().enumerate() {
        let images = layout.files().iter().map(|file| Binary::open(file));
        let images = images.collect::<Result<Vec<_>, _>>()?;
        let is_replayable =
            !layout.is_rewritten && layout.name != catalog::Strategy::INPUT_COPY.name;
        let input = recordings.first().filter(|_| is_replayable);
        let moves = input.and_then(|input| {
            zip(&input.images, &images)
                .map(|(from, to)| from.moves_to(to))
                .collect()
        });
        match moves {
            Some(moves) => recordings[0].layouts.push((place, layout, moves)),
            None => recordings.push(Recording {
                images,
                layouts: vec![(place, layout, Vec::new())],
            }),
        }
    }
    Ok(recordings)
}
