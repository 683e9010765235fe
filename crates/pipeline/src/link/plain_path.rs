//! A plain name for any path. lld takes a `%` in the path of its output for a random digit, and GNU
//! ld one in that of its map for the output's name.

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// It leads to the file while this lives.
pub(crate) struct PlainPath {
    pub path: PathBuf,
    _folder: Option<File>,
}

impl PlainPath {
    /// The file's folder must exist.
    pub(crate) fn new(file: &Path) -> Result<Self> {
        let folder = file.with_file_name("");
        let is_awkward = folder.as_os_str().as_encoded_bytes().contains(&b'%');
        let _folder = is_awkward.then(|| File::open(&folder)).transpose();
        let _folder = _folder.with_context(|| format!("cannot open {}", folder.display()))?;
        let alias =
            |folder: &File| format!("/proc/{}/fd/{}", std::process::id(), folder.as_raw_fd());
        let folder = _folder.as_ref().map_or(folder, |it| alias(it).into());
        Ok(Self {
            path: folder.join(file.file_name().unwrap_or_default()),
            _folder,
        })
    }
}

/// An option that ends in a path, which need not be UTF-8.
pub(crate) fn with_path(option: &str, path: &Path) -> OsString {
    [option.as_ref(), path.as_os_str()].into_iter().collect()
}
