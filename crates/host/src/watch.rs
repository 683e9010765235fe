//! How long work tells of itself, and how its jobs share the cores.

use anyhow::{Result, ensure};
use rayon::prelude::*;

/// Each job may hold a linker or a valgrind, of a gigabyte or two.
const MOST_PARALLEL_JOBS: usize = 4;

pub trait Watcher: Sync {
    /// A phase of so many steps has begun. It ends when the result is dropped. One of no steps shows its own progress.
    fn begin(&self, title: &str, steps: usize) -> Box<dyn Phase>;

    /// Something that whoever reads the results should know.
    fn note(&self, text: &str);

    /// These metrics or strategies cannot be had here.
    fn lacks(&self, names: &[&str], why: &str) {
        self.note(&format!("no {}: {why}", names.join(", ")));
    }
}

pub trait Phase: Send + Sync {
    fn begin_step(&self, subject: &str);
    fn end_step(&self);
}

impl dyn Phase {
    pub fn step<T>(&self, subject: &str, work: impl FnOnce() -> T) -> T {
        self.begin_step(subject);
        let result = work();
        self.end_step();
        result
    }
}

impl dyn Watcher + '_ {
    /// Does a phase's jobs, side by side if they may be, and stops at the first error.
    pub fn each<J: Sync, T: Send>(
        &self,
        title: &str,
        side_by_side: bool,
        jobs: &[J],
        work: impl Fn(&J) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let phase = self.begin(title, jobs.len());
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = if side_by_side {
            cores.min(MOST_PARALLEL_JOBS)
        } else {
            1
        };
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()?;
        let job = |job| {
            ensure!(!probe::interrupted(), "interrupted");
            phase.step("", || work(job))
        };
        pool.install(|| jobs.par_iter().with_max_len(1).map(job).collect())
    }
}

/// For work that nobody follows.
pub struct Unwatched;

impl Watcher for Unwatched {
    fn begin(&self, _: &str, _: usize) -> Box<dyn Phase> {
        Box::new(Self)
    }

    fn note(&self, _: &str) {}
}

impl Phase for Unwatched {
    fn begin_step(&self, _: &str) {}
    fn end_step(&self) {}
}
