//! Makes an up-to-date build link again, by moving its binary out of sight.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use object::elf::{ET_DYN, ET_EXEC, FileHeader64};
use object::read::elf::FileHeader;
use object::{LittleEndian as LE, ReadCache};

use crate::{files, output};

/// Each hidden file comes back, unless the build has put a whole binary in its place.
#[derive(Default)]
pub(super) struct Hidden(Vec<(PathBuf, PathBuf)>);

impl Hidden {
    /// A file that no linker made, such as a source file named by mistake, stays where it is.
    pub(super) fn hide(binary: &Path) -> Result<Self> {
        let mut hidden = Self::default();
        if !is_whole_binary(binary) {
            return Ok(hidden);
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
            hidden.0.push((path, aside));
        }
        Ok(hidden)
    }
}

impl Drop for Hidden {
    fn drop(&mut self) {
        for (path, aside) in &self.0 {
            let settled = if is_whole_binary(path) {
                fs::remove_file(aside)
            } else {
                fs::rename(aside, path)
            };
            if let Err(error) = settled {
                output::note(format!(
                    "the old binary is still at {}: {error}",
                    aside.display()
                ));
            }
        }
    }
}

/// Reads the headers alone. The table of sections ends the file, so a cut one lacks it.
fn is_whole_binary(path: &Path) -> bool {
    let check = || {
        let file = &ReadCache::new(path.is_file().then(|| File::open(path))?.ok()?);
        let header = FileHeader64::<LE>::parse(file).ok()?;
        header.section_headers(LE, file).ok()?;
        Some(matches!(header.e_type(LE), ET_EXEC | ET_DYN))
    };
    check().unwrap_or(false)
}
