//! Finished steps, kept so that a rerun repeats only those whose inputs have changed.
//!
//! A step has a name, a folder, and a digest of its inputs. Other inputs under the
//! same name replace the folder, so the cache of one program does not grow.

use std::fs::{self, File, TryLockError};
use std::hash::Hash;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::files;

const RECEIPT: &str = "finished.json";

pub struct Steps {
    root: PathBuf,
    /// A digest of this executable's size and date: another layoutlab may order or record differently.
    pub own_code: String,
    _lock: File,
}

#[derive(Serialize, Deserialize)]
struct Receipt<T> {
    inputs: String,
    result: T,
}

impl Steps {
    /// `name` tells this set of steps from others, and `task` says what its holder is doing.
    pub fn open(name: &str, task: &str, fresh: bool) -> Result<Self> {
        Self::in_folder(files::cache_folder()?.join("steps").join(name), task, fresh)
    }

    /// The same outside the cache. `root` is canonical, and ours to clear.
    pub fn in_folder(root: PathBuf, task: &str, fresh: bool) -> Result<Self> {
        files::create_folder(&root)?;
        let lock = File::create(root.with_extension("lock"))
            .with_context(|| format!("cannot write in {}", root.display()))?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another layoutlab is {task}; wait until it ends");
        }
        if fresh {
            files::reset_folder(&root)?;
        }
        let executable =
            fs::metadata("/proc/self/exe").context("layoutlab needs /proc to be mounted")?;
        Ok(Self {
            root,
            own_code: files::digest((executable.len(), executable.modified()?)),
            _lock: lock,
        })
    }

    /// Folders of one kind have names of one length, so that every layout runs with the
    /// same stack addresses.
    pub fn folder(&self, kind: &str, name: impl Hash) -> PathBuf {
        self.root.join(format!("{kind}-{}", files::digest(name)))
    }

    /// The step's kept result, or else the result of doing `work` in its emptied folder.
    pub fn once<T: Serialize + DeserializeOwned>(
        &self,
        folder: &Path,
        inputs: impl Hash,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let inputs = files::digest(inputs);
        let receipt = folder.join(RECEIPT);
        let kept = fs::read(&receipt)
            .ok()
            .and_then(|bytes| serde_json::from_slice::<Receipt<T>>(&bytes).ok());
        if let Some(kept) = kept.filter(|kept| kept.inputs == inputs) {
            return Ok(kept.result);
        }
        // First of all, so that a folder cleared in part does not pass for a finished one.
        let _ = fs::remove_file(&receipt);
        files::reset_folder(folder)?;
        let finished = Receipt {
            inputs,
            result: work()?,
        };
        files::write_whole(&receipt, serde_json::to_vec(&finished)?)?;
        Ok(finished.result)
    }
}
