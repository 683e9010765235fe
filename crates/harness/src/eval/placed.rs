//! A place for one relinked binary.
//!
//! Programs find their libraries and data relative to themselves. So a layout lies at the
//! original's path under a root of its own, where symbolic links stand for every neighbour.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Experiment;
use crate::behaviour::Subject;
use crate::files;

#[derive(Clone)]
pub(super) struct Placed {
    pub step: PathBuf,
    pub path: PathBuf,
    pub original: PathBuf,
    root: PathBuf,
}

impl Placed {
    pub(super) fn new(experiment: &Experiment, step: PathBuf) -> Result<Self> {
        let original = experiment
            .program
            .folder
            .join(&experiment.program.build.binary)
            .canonicalize()?;
        let root = step.join("root");
        Ok(Self {
            step,
            path: root.join(original.strip_prefix("/")?),
            original,
            root,
        })
    }

    pub(super) fn create_folder(&self) -> Result<()> {
        files::create_folder(&self.path.with_file_name(""))
    }

    /// To be called once the binary is there.
    pub(super) fn mirror_neighbours(&self) -> Result<()> {
        let is_original = |path: &Path| {
            path.is_symlink() && path.canonicalize().is_ok_and(|path| path == self.original)
        };
        for (real, mirror) in self.original.ancestors().zip(self.path.ancestors()).skip(1) {
            for entry in fs::read_dir(real).into_iter().flatten().flatten() {
                let (neighbour, link) = (entry.path(), mirror.join(entry.file_name()));
                // Such as `libfoo.so.1`, by which the loader asks for `libfoo.so.1.2`.
                let target = if is_original(&neighbour) {
                    &self.path
                } else {
                    &neighbour
                };
                if link.symlink_metadata().is_err() {
                    std::os::unix::fs::symlink(target, &link)
                        .with_context(|| format!("cannot create {}", link.display()))?;
                }
            }
        }
        Ok(())
    }

    /// Less its root, any path that the layout prints is the one that the original would.
    pub(super) fn subject(&self) -> Subject<'_> {
        Subject {
            binary: &self.path,
            own_path: &self.root,
        }
    }
}
