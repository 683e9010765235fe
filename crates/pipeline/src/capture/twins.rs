//! The other names of a built file. Cargo links a program in `deps/`, or an example beside itself,
//! and makes a hard link to that.

use std::fs::{self, DirEntry};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use host::files;

const HASH_DIGITS: usize = 16;

/// `file`, which is canonical, and then the names nearby that it shares.
pub fn of(file: &Path) -> Vec<PathBuf> {
    let inode = |file: fs::Metadata| (file.dev(), file.ino());
    let own = file.metadata().map(inode).ok();
    let entries = entries(&file.with_file_name("")).chain(entries(&file.with_file_name("deps")));
    let twins = entries.filter(|entry| own.is_some() && entry.metadata().map(inode).ok() == own);
    let others = twins.map(|entry| entry.path()).filter(|path| path != file);
    [file.to_owned()].into_iter().chain(others).collect()
}

/// What Cargo would restore `file` from without a link, even after a tool has replaced `file`.
pub(super) fn in_cargos_deps(file: &Path) -> Vec<PathBuf> {
    let start = format!("{}-", files::file_name(file).replace('-', "_"));
    let is_hashed = |path: &PathBuf| {
        let name = files::file_name(path);
        let hash = name.strip_prefix(&start).unwrap_or_default();
        hash.len() == HASH_DIGITS && hash.chars().all(|c| c.is_ascii_hexdigit())
    };
    entries(&file.with_file_name("deps"))
        .map(|entry| entry.path())
        .filter(is_hashed)
        .collect()
}

/// Cargo goes by its own records, and not by the date of a linked file.
pub(super) fn is_cargos(file: &Path) -> bool {
    file.with_file_name(".fingerprint").is_dir()
}

fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}
