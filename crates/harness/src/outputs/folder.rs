//! The output folder. Whatever a run replaces there moves to `earlier/N`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result};
use host::files;
use terminal::output;

pub(crate) struct OutputFolder {
    pub root: PathBuf,
    earlier: OnceLock<PathBuf>,
    _lock: fs::File,
}

impl OutputFolder {
    pub(crate) fn open(root: &Path) -> Result<Self> {
        let _lock = files::claim_folder(root)?;
        for inner in ["orders", "profiles/train", "profiles/test"] {
            host::scratch::tidy(&root.join(inner));
        }
        files::check_output(&root.join(measure::ROWS), [])?;
        Ok(Self {
            root: root.canonicalize()?,
            earlier: OnceLock::new(),
            _lock,
        })
    }

    /// `path` is inside the folder, and need not exist.
    pub(crate) fn set_aside(&self, path: &Path) -> Result<()> {
        if !path.exists() {
            return Ok(());
        }
        let earlier = self.earlier.get_or_init(|| {
            let mut folders = (1u64..).map(|number| self.root.join(format!("earlier/{number}")));
            let folder = folders
                .find(|folder| !folder.exists())
                .expect("the numbers do not end");
            output::note(format!(
                "what this run replaces moves to {}",
                folder.display()
            ));
            folder
        });
        let kept = earlier.join(path.strip_prefix(&self.root)?);
        files::create_folder(&kept.with_file_name(""))?;
        fs::rename(path, &kept)
            .with_context(|| format!("cannot move {} to {}", path.display(), kept.display()))
    }

    /// The same for a name that a stored file gives, and for the symbolic links beside it that lead there.
    pub(crate) fn set_aside_listed(&self, folder: &Path, name: &str) -> Result<()> {
        let path = folder.join(name);
        // Such a file may have been edited.
        if !path
            .canonicalize()
            .is_ok_and(|it| it.starts_with(folder) && it != folder && it.as_os_str() == path)
        {
            return Ok(());
        }
        for neighbour in fs::read_dir(path.with_file_name(""))?.flatten() {
            let link = neighbour.path();
            if link.is_symlink() && link.canonicalize().is_ok_and(|it| it == path) {
                self.set_aside(&link)?;
            }
        }
        self.set_aside(&path)
    }

    pub(crate) fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        if fs::read(path).is_ok_and(|present| present == bytes) {
            return Ok(());
        }
        self.set_aside(path)?;
        files::create_folder(&path.with_file_name(""))?;
        files::write_whole(path, bytes)
    }
}
