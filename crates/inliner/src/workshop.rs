//! Where long jobs keep finished steps, and whom they tell of their progress.

use std::fs;
use std::hash::Hash;
use std::io::Write;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3;

use crate::{Error, Job, Module};

/// Part of every kept file's name. Raise it when a step's result or its format changes.
const FORMAT: u32 = 1;

/// Follows the progress of a long job. `()` is a watcher that does nothing.
pub trait Watcher: Sync {
    /// A phase of so many steps begins.
    fn begin(&self, _title: &str, _steps: usize) {}

    /// A step has ended.
    fn step(&self, _subject: &str) {}

    /// Whether to stop before the next compile, with [`Error::Interrupted`].
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl Watcher for () {}

/// A folder of finished steps, each named after all that it depends on. An interrupted job
/// resumes from them, and several jobs may share them.
pub struct Workshop<'a> {
    folder: PathBuf,
    pub(crate) watcher: &'a dyn Watcher,
}

impl<'a> Workshop<'a> {
    /// Creates the folder if it is missing.
    pub fn open(folder: &Path, watcher: &'a dyn Watcher) -> Result<Self, Error> {
        fs::create_dir_all(folder).map_err(Error::file("create", folder))?;
        let folder = folder.canonicalize().map_err(Error::file("read", folder))?;
        Ok(Self { folder, watcher })
    }

    /// Runs the front end on each job, unless its bitcode is here already.
    pub fn prepare(&self, jobs: &[Job]) -> Result<Vec<Module>, Error> {
        self.watcher.begin("Reading the sources", jobs.len());
        let prepare = |job| {
            self.check_cancelled()?;
            let module = Module::prepare(job, self)?;
            self.watcher.step(job.source());
            Ok(module)
        };
        jobs.par_iter().with_max_len(1).map(prepare).collect()
    }

    /// Does `work` for each item and its module on all threads, and keeps the items' order.
    pub(crate) fn for_each<'m, I: Sync, T: Send>(
        &self,
        items: &'m [I],
        module: impl Fn(&'m I) -> &'m Module + Sync,
        work: impl Fn(&'m I) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let mut largest_first: Vec<_> = items.iter().enumerate().collect();
        largest_first.sort_by_cached_key(|(_, item)| !module(item).bitcode_bytes());
        let mut results = largest_first
            .into_iter()
            .par_bridge()
            .map(|(index, item)| {
                self.check_cancelled()?;
                let result = work(item)?;
                self.watcher.step(module(item).source());
                Ok((index, result))
            })
            .collect::<Result<Vec<_>, Error>>()?;
        results.sort_by_key(|&(index, _)| index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    pub(crate) fn check_cancelled(&self) -> Result<(), Error> {
        match self.watcher.is_cancelled() {
            true => Err(Error::Interrupted),
            false => Ok(()),
        }
    }

    pub(crate) fn path(&self, key: impl Hash, extension: &str) -> PathBuf {
        let name = format!("{:016x}.{extension}", digest((FORMAT, key)));
        self.folder.join(name)
    }

    pub(crate) fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        let write = || {
            let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
            draft.write_all(bytes)?;
            draft.as_file().sync_data()?;
            draft.persist(path)?;
            Ok(())
        };
        write().map_err(Error::file("write", path))
    }

    /// A step that cannot be read counts as not done.
    pub(crate) fn load<T: DeserializeOwned>(&self, key: impl Hash) -> Option<T> {
        serde_json::from_slice(&fs::read(self.path(key, "json")).ok()?).ok()
    }

    pub(crate) fn save(&self, key: impl Hash, value: &impl Serialize) -> Result<(), Error> {
        let json = serde_json::to_vec(value).expect("steps have only strings for keys");
        self.write(&self.path(key, "json"), &json)
    }

    pub(crate) fn remember<T: Serialize + DeserializeOwned>(
        &self,
        key: impl Hash,
        work: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        if let Some(done) = self.load(&key) {
            return Ok(done);
        }
        let value = work()?;
        self.save(key, &value)?;
        Ok(value)
    }
}

pub(crate) fn digest(value: impl Hash) -> u64 {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    hasher.digest()
}
