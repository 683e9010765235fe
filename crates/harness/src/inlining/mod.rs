//! What `layoutlab inline` and the table `inlining` share.

pub(crate) mod projects;

use std::sync::RwLock;

use anyhow::Result;
use inliner::{Watcher, Workshop};

use crate::files;
use crate::progress::Progress;

pub(crate) const CLANG: &str = "clang-22";

/// Shows each phase of a long job as a progress bar.
#[derive(Default)]
pub(crate) struct Phases(RwLock<Option<Progress>>);

impl Phases {
    /// Keeps finished steps in the cache.
    pub(crate) fn workshop(&self) -> Result<Workshop<'_>> {
        let folder = files::cache_folder()?.join("inlining/steps");
        Ok(Workshop::open(&folder, self)?)
    }

    /// Clears the bar, so that something else may be printed.
    pub(crate) fn end(&self) {
        *self.0.write().expect("drawing does not panic") = None;
    }
}

impl Watcher for Phases {
    fn begin(&self, title: &str, steps: usize) {
        self.end();
        *self.0.write().expect("drawing does not panic") = Some(Progress::start(title, steps));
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
