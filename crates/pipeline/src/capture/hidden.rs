//! Makes an up-to-date build link again, by moving its binary out of sight.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use binary::is_whole_image;
use host::{LastWill, Watcher, files};
use tempfile::TempPath;

use super::libtool;
use super::twins;

/// The parameters are the file, its hidden self, and the folder of [`mark_unfinished`].
/// An ELF file ends with its table of sections, whose offset and length are at bytes 40 and 60.
const RESTORE: &str = r#"
is_whole() (
    [ -s "$1" ] && [ -x "$1" ] || exit
    for mark in "$2"/unfinished-*; do [ "$mark" -ef "$1" ] && exit 1; done
    [ "$(head -c 2 "$1")" = '#!' ] && exit
    [ "$(wc -c <"$1")" -ge $(($(od -An -tu8 -j40 -N8 "$1") + 64 * $(od -An -tu2 -j60 -N2 "$1"))) ]
)
if is_whole "$1" "$3"; then rm -f -- "$2"; else mv -f -- "$2" "$1"; fi"#;

/// Lasts while a linker writes `output`: gold gives it its size, header and mode before its code.
pub(super) fn mark_unfinished(output: &Path, shelf: &Path) -> Option<TempPath> {
    let mut names = tempfile::Builder::new();
    let mark = (names.prefix("unfinished-")).make_in(shelf, |mark| symlink(output, mark));
    Some(mark.ok()?.into_temp_path())
}

/// Each hidden file comes back, even if we are killed, unless the build has put a whole one in its place.
pub(super) struct Hidden<'a> {
    moved: Vec<(PathBuf, LastWill)>,
    watcher: &'a dyn Watcher,
}

impl<'a> Hidden<'a> {
    pub(super) fn new(watcher: &'a dyn Watcher) -> Self {
        let moved = Vec::new();
        Self { moved, watcher }
    }

    /// A file that no build made, such as a source file named by mistake, stays where it is.
    pub(super) fn hide(&mut self, binary: &Path, shelf: &Path) -> Result<()> {
        let mut paths = Vec::from_iter(libtool::wrapper_of(binary));
        if is_whole_image(binary) && paths.is_empty() {
            let binary = binary.canonicalize()?;
            paths = [twins::of(&binary), twins::in_cargos_deps(&binary)].concat();
            paths.sort();
            paths.dedup();
        }
        for path in paths {
            let aside = aside(&path);
            let will = LastWill::new(RESTORE, &[&path, &aside, shelf].map(Path::as_os_str))?;
            fs::rename(&path, &aside).with_context(|| {
                format!(
                    "cannot move {} aside to have it linked again",
                    path.display()
                )
            })?;
            self.moved.push((path, will));
        }
        Ok(())
    }
}

impl Drop for Hidden<'_> {
    fn drop(&mut self) {
        for (path, _) in &self.moved {
            if let Err(error) = settle(path) {
                let aside = aside(path);
                (self.watcher).note(&format!(
                    "the old binary is still at {}: {error}",
                    aside.display()
                ));
            }
        }
    }
}

/// Also for what a power cut has left.
pub(super) fn settle(path: &Path) -> std::io::Result<()> {
    match aside(path) {
        aside if !aside.exists() => Ok(()),
        aside if is_whole_image(path) || libtool::wrapper_of(path).is_some_and(|it| it == path) => {
            fs::remove_file(aside)
        }
        aside => fs::rename(aside, path),
    }
}

fn aside(path: &Path) -> PathBuf {
    path.with_file_name(format!(".{}.layoutlab", files::file_name(path)))
}
