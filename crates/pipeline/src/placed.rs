//! A place for the files of one layout.
//!
//! Programs find their libraries and data relative to themselves. So each file lies at its
//! original's path under the layout's own root, where symbolic links stand for every neighbour.

use std::fs;
use std::iter::zip;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use host::files;

#[derive(Clone)]
pub(crate) struct Placed {
    pub step: PathBuf,
    /// Less this, any path that the layout prints is the one that the original would.
    pub root: PathBuf,
    /// For each image, the build's file and ours.
    pub originals: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
}

impl Placed {
    /// The originals' paths are canonical.
    pub(crate) fn new(originals: &[PathBuf], step: PathBuf) -> Self {
        let mut placed = Self {
            root: step.join("root"),
            step,
            originals: originals.to_vec(),
            files: Vec::new(),
        };
        placed.files = originals.iter().map(|it| placed.below_root(it)).collect();
        placed
    }

    /// The build's own files, where it left them.
    pub(crate) fn in_place(&self) -> Self {
        let files = self.originals.clone();
        Self {
            files,
            ..self.clone()
        }
    }

    pub(crate) fn below_root(&self, path: &Path) -> PathBuf {
        self.root.join(PathBuf::from_iter(path.iter().skip(1)))
    }

    /// The symbols, as lld and `verify` take them.
    pub(crate) fn order_file(&self, image: usize) -> PathBuf {
        self.step.join(format!("order-{image}"))
    }

    pub(crate) fn order_for_linker(&self, image: usize) -> PathBuf {
        self.step.join(format!("for-linker-{image}"))
    }

    /// A folder for what a plan adds to the link.
    pub(crate) fn levers(&self, image: usize) -> PathBuf {
        self.step.join(format!("levers-{image}"))
    }

    pub(crate) fn create_folders(&self) -> Result<()> {
        (self.files.iter()).try_for_each(|file| files::create_folder(&file.with_file_name("")))
    }

    pub(crate) fn digest(&self) -> Result<String> {
        let digests = self.files.iter().map(|file| files::digest_file(file));
        Ok(digests.collect::<Result<Vec<_>>>()?.join("+"))
    }

    /// To be called once the files are there.
    pub(crate) fn mirror_neighbours(&self) -> Result<()> {
        let images = zip(&self.originals, &self.files);
        let folders =
            images.flat_map(|(real, ours)| zip(real.ancestors(), ours.ancestors()).skip(1));
        for (real, mirror) in folders {
            for entry in fs::read_dir(real).into_iter().flatten().flatten() {
                let (neighbour, link) = (entry.path(), mirror.join(entry.file_name()));
                if link.symlink_metadata().is_err() {
                    let target = self.file_behind(&neighbour).unwrap_or(&neighbour);
                    std::os::unix::fs::symlink(target, &link)
                        .with_context(|| format!("cannot create {}", link.display()))?;
                }
            }
        }
        Ok(())
    }

    /// For a link such as `libfoo.so.1`, by which the loader asks for `libfoo.so.1.2`.
    fn file_behind(&self, link: &Path) -> Option<&PathBuf> {
        let target = link.is_symlink().then(|| link.canonicalize())?.ok()?;
        let image = self.originals.iter().position(|it| *it == target)?;
        Some(&self.files[image])
    }
}
