//! Makes an up-to-date build link again, by moving its binary out of sight.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use binary::is_whole_image;
use host::{Watcher, files};

/// Each hidden file comes back, unless the build has put a whole binary in its place.
pub(super) struct Hidden<'a> {
    /// Where each was, and where it is.
    moved: Vec<(PathBuf, PathBuf)>,
    watcher: &'a dyn Watcher,
}

impl<'a> Hidden<'a> {
    pub(super) fn new(watcher: &'a dyn Watcher) -> Self {
        let moved = Vec::new();
        Self { moved, watcher }
    }

    /// A file that no linker made, such as a source file named by mistake, stays where it is.
    pub(super) fn hide(&mut self, binary: &Path) -> Result<()> {
        if !is_whole_image(binary) {
            return Ok(());
        }
        let binary = binary.canonicalize()?;
        let inode = binary.metadata()?.ino();
        // Cargo links a program in `deps/`, or an example beside itself, and makes a hard link to that.
        let folders = [binary.with_file_name(""), binary.with_file_name("deps")];
        let entries = folders
            .iter()
            .filter_map(|folder| fs::read_dir(folder).ok())
            .flatten()
            .flatten();
        let twins: Vec<_> = entries
            .filter(|entry| entry.metadata().is_ok_and(|file| file.ino() == inode))
            .collect();
        for path in twins.iter().map(fs::DirEntry::path) {
            let aside = path.with_file_name(format!(".{}.layoutlab", files::file_name(&path)));
            fs::rename(&path, &aside).with_context(|| {
                format!(
                    "cannot move {} aside to have it linked again",
                    path.display()
                )
            })?;
            self.moved.push((path, aside));
        }
        Ok(())
    }
}

impl Drop for Hidden<'_> {
    fn drop(&mut self) {
        for (path, aside) in &self.moved {
            let settled = if is_whole_image(path) {
                fs::remove_file(aside)
            } else {
                fs::rename(aside, path)
            };
            if let Err(error) = settled {
                self.watcher.note(&format!(
                    "the old binary is still at {}: {error}",
                    aside.display()
                ));
            }
        }
    }
}
