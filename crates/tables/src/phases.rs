//! The inliner's long jobs on the terminal and in the cache.

use std::sync::RwLock;

use anyhow::Result;
use host::{Phase, Watcher as _, files};
use inliner::{Watcher, Workshop};
use terminal::Terminal;

pub const CLANG: &str = "clang-22";

/// Shows each phase of a long job as a progress bar.
#[derive(Default)]
pub struct Phases(RwLock<Option<Box<dyn Phase>>>);

impl Phases {
    /// Keeps finished steps in the cache.
    pub fn workshop(&self) -> Result<Workshop<'_>> {
        let folder = files::cache_folder()?.join("inlining/steps");
        Ok(Workshop::open(&folder, self)?)
    }

    /// Clears the bar, so that something else may be printed.
    pub fn end(&self) {
        *self.0.write().expect("drawing does not panic") = None;
    }
}

impl Watcher for Phases {
    fn begin(&self, title: &str, steps: usize) {
        self.end();
        *self.0.write().expect("drawing does not panic") = Some(Terminal.begin(title, steps));
    }

    fn step(&self, subject: &str) {
        if let Some(progress) = &*self.0.read().expect("drawing does not panic") {
            progress.step(subject, || ());
        }
    }

    fn is_cancelled(&self) -> bool {
        probe::interrupted()
    }
}
