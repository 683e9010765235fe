//! Makes an up-to-date build link again, by moving its binary out of sight.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use binary::is_whole_image;
use host::{LastWill, Watcher, files};

use super::libtool;
use super::twins;

/// A shell cannot tell a whole binary, but linkers make their output executable last.
const RESTORE: &str =
    r#"if [ -s "$1" ] && [ -x "$1" ]; then rm -f -- "$2"; else mv -f -- "$2" "$1"; fi"#;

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
    pub(super) fn hide(&mut self, binary: &Path) -> Result<()> {
        let mut paths = Vec::from_iter(libtool::wrapper_of(binary));
        if is_whole_image(binary) && paths.is_empty() {
            let binary = binary.canonicalize()?;
            paths = [twins::of(&binary), twins::in_cargos_deps(&binary)].concat();
            paths.sort();
            paths.dedup();
        }
        for path in paths {
            let aside = aside(&path);
            let will = LastWill::new(RESTORE, &[path.as_os_str(), aside.as_os_str()])?;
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
