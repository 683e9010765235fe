//! The output folder of `eval` and `optimize`: [`folder`] keeps what a run replaces, and
//! [`profiles`] are saved there and read again, for all images by [`image_profiles`].
//! [`mod@file`] guards the output of the single steps.

pub(crate) mod file;
mod folder;
pub(crate) mod image_profiles;
pub(crate) mod profiles;

use std::path::PathBuf;

use host::files;

pub(crate) use folder::OutputFolder;

/// Less than this, after a tool has failed, most likely means that it filled the disk.
const NEARLY_FULL_BYTES: u64 = 16 << 20;

/// A linker or compiler on a full disk often cannot even say so.
pub(crate) fn blame_full_disk(error: anyhow::Error, out: PathBuf) -> anyhow::Error {
    let is_full = |folder: &PathBuf| {
        nix::sys::statvfs::statvfs(folder).is_ok_and(|disk| {
            disk.blocks() > 0 && disk.blocks_available() * disk.fragment_size() < NEARLY_FULL_BYTES
        })
    };
    let folders = [
        (files::cache_folder().ok(), "LAYOUTLAB_CACHE"),
        (Some(out), "--out"),
        (Some(std::env::temp_dir()), "TMPDIR"),
    ];
    match folders.into_iter().find_map(|(folder, setting)| Some((folder.filter(is_full)?, setting))) {
        Some((folder, setting)) => error.context(format!(
            "the disk that holds {} is full or nearly so; free some space, or choose another with {setting}",
            folder.display()
        )),
        None => error,
    }
}
