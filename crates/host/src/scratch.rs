//! Files and folders that last only as long as this process, even if it is killed.
//!
//! Each has our process id in its name, and is locked while we live. Whoever next works in the same
//! place removes those whose owner has gone. The lock covers owners in other containers, and the id
//! covers the moment before the lock is taken.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::{NamedTempFile, TempDir};

const PREFIX: &str = ".layoutlab-scratch-";

pub struct ScratchFolder {
    folder: TempDir,
    _lock: File,
}

impl ScratchFolder {
    /// In the folder for temporary files.
    pub fn new() -> Result<Self> {
        Self::inside(&std::env::temp_dir()).context("set TMPDIR to another folder")
    }

    pub fn inside(parent: &Path) -> Result<Self> {
        tidy(parent);
        let create = || -> io::Result<Self> {
            let folder = tempfile::Builder::new()
                .prefix(&own_prefix())
                .tempdir_in(parent)?;
            let _lock = File::open(&folder)?;
            hold(&_lock);
            Ok(Self { folder, _lock })
        };
        create().with_context(|| format!("cannot write in {}", parent.display()))
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl AsRef<Path> for ScratchFolder {
    fn as_ref(&self) -> &Path {
        self.path()
    }
}

/// It has the permissions of any new file, since it may become one.
pub fn file_inside(parent: &Path) -> io::Result<NamedTempFile> {
    let file = tempfile::Builder::new()
        .prefix(&own_prefix())
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(parent)?;
    hold(file.as_file());
    Ok(file)
}

/// Removes what killed runs have left in a folder. What cannot be removed is someone else's.
pub fn tidy(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (name, path) = (entry.file_name(), entry.path());
        let owner = name
            .to_str()
            .and_then(|name| name.strip_prefix(PREFIX)?.split_once('-'));
        let is_plain = entry
            .file_type()
            .is_ok_and(|kind| kind.is_dir() || kind.is_file());
        if owner.is_some_and(|(id, _)| !Path::new("/proc").join(id).exists())
            && is_plain
            && File::open(&path).is_ok_and(|file| file.try_lock_shared().is_ok())
        {
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
    }
}

fn own_prefix() -> String {
    format!("{PREFIX}{}-", std::process::id())
}

/// Some network file systems have no locks, and there the process id has to do.
fn hold(file: &File) {
    let _ = file.try_lock();
}
