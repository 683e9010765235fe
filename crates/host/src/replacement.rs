//! Puts several finished files in place, once all of them are safely on their disks.

use std::fs::{self, File, Permissions};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::files;
use crate::last_will::LastWill;

/// Until it is committed, no target changes. Its drafts go with it, or with our death.
#[derive(Default)]
pub struct Replacement {
    drafts: Vec<Draft>,
}

struct Draft {
    path: PathBuf,
    target: PathBuf,
    _will: LastWill,
}

impl Replacement {
    /// `targets` become names of one copy of `source`.
    pub fn stage(&mut self, source: &Path, targets: &[PathBuf], mode: Permissions) -> Result<()> {
        let mut first: Option<PathBuf> = None;
        for target in targets {
            let path =
                target.with_file_name(format!(".{}.layoutlab-new", files::file_name(target)));
            let _will = LastWill::new(r#"rm -f -- "$1""#, &[path.as_os_str()])?;
            let write = || {
                // What a power cut left may be read-only, or another name of the target.
                let _ = fs::remove_file(&path);
                if let Some(first) = &first {
                    return fs::hard_link(first, &path);
                }
                let mut draft = File::create_new(&path)?;
                std::io::copy(&mut File::open(source)?, &mut draft)?;
                draft.set_permissions(mode.clone())?;
                draft.sync_data()
            };
            let written = write().with_context(|| format!("cannot write {}", target.display()));
            first.get_or_insert_with(|| path.clone());
            let target = target.clone();
            self.drafts.push(Draft {
                path,
                target,
                _will,
            });
            written?;
        }
        Ok(())
    }

    /// Each target changes in one step, and a program that is running from it runs on.
    pub fn commit(self) -> Result<()> {
        self.drafts
            .iter()
            .try_for_each(|Draft { path, target, .. }| {
                fs::rename(path, target)
                    .with_context(|| format!("cannot replace {}", target.display()))
            })
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // It is gone if it was committed.
        let _ = fs::remove_file(&self.path);
    }
}
