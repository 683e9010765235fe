//! Working copies of a program's files in the cache.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use host::files;
use walkdir::WalkDir;

/// Brings the cache's copy of a folder up to date, and returns it.
pub(crate) fn copy_to_cache(home: &Path) -> Result<PathBuf> {
    let cache = files::cache_folder()?;
    let name = format!(
        "{}-{}",
        files::stem_for(&files::file_name(home)),
        files::digest(home)
    );
    let copy = cache.join("programs").join(name);
    let walk = WalkDir::new(home).follow_links(true).into_iter();
    for entry in walk.filter_entry(|entry| entry.path() != cache && entry.file_name() != ".git") {
        let entry = entry?;
        if entry.file_type().is_file() {
            let target = copy.join(entry.path().strip_prefix(home)?);
            let contents = fs::read(entry.path())
                .with_context(|| format!("cannot read {}", entry.path().display()))?;
            update(&target, &contents)?;
            fs::set_permissions(&target, entry.path().metadata()?.permissions())?;
        }
    }
    Ok(copy)
}

/// An unchanged file keeps its date, so that the build has nothing to redo.
pub(crate) fn update(path: &Path, contents: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|present| present == contents) {
        return Ok(());
    }
    files::create_folder(&path.with_file_name(""))?;
    files::write_whole(path, contents)
}
