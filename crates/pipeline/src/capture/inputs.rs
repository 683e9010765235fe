//! Keeps the files that a link reads, since a compiler deletes its own as soon as the link ends.
//!
//! Only what changed since the build began is kept. A replay reads the original wherever that is
//! still the same, because a path can end up in the linked file.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use host::files;
use serde::{Deserialize, Serialize};

use crate::link::arguments::{Item, Purpose, items};
use crate::link::invocation::{Invocation, Spot};

/// A smaller file is copied, which protects it from being rewritten. A larger one is hard-linked.
const MOST_COPIED_BYTES: u64 = 1 << 20;
/// File systems round their dates.
const CLOCK_SLACK: Duration = Duration::from_secs(2);

/// Tells one version of a file from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Stamp {
    inode: (u64, u64),
    bytes: u64,
    modified: (i64, i64),
}

pub(super) struct Input {
    /// `None` for a library that `-l` finds.
    spot: Option<Spot>,
    path: PathBuf,
    stamp: Stamp,
    copy: Option<(PathBuf, Option<Stamp>)>,
}

/// The copies of one build. Links that read one file share its copy.
pub(super) struct Shelf {
    pub folder: PathBuf,
    since: SystemTime,
    copies: HashMap<(Stamp, OsString), PathBuf>,
}

impl Stamp {
    pub(super) fn of(path: &Path) -> Option<Self> {
        let file = path.metadata().ok().filter(fs::Metadata::is_file)?;
        Some(Self {
            inode: (file.dev(), file.ino()),
            bytes: file.len(),
            modified: (file.mtime(), file.mtime_nsec()),
        })
    }
}

impl Shelf {
    pub(super) fn new(folder: &Path) -> Self {
        let since = SystemTime::now() - CLOCK_SLACK;
        Self {
            folder: folder.to_owned(),
            since,
            copies: HashMap::new(),
        }
    }

    pub(super) fn keep_inputs(&mut self, link: &Invocation) -> Result<Vec<Input>> {
        let mut inputs = Vec::new();
        for (spot, path) in named_files(link) {
            let Some(stamp) = Stamp::of(&path) else {
                continue;
            };
            let copy = self.copy(&path, stamp).with_context(|| {
                format!(
                    "cannot keep {} in {}",
                    path.display(),
                    self.folder.display()
                )
            })?;
            // The folders that `..` passes through may go.
            let folder = path.with_file_name("").canonicalize()?;
            inputs.push(Input {
                spot,
                path: folder.join(path.file_name().unwrap_or_default()),
                stamp,
                copy: copy.map(|copy| (copy.clone(), Stamp::of(&copy))),
            });
        }
        Ok(inputs)
    }

    fn copy(&mut self, path: &Path, stamp: Stamp) -> Result<Option<PathBuf>> {
        let name = path.file_name().unwrap_or_default();
        let key = (stamp, name.to_owned());
        let changed = Duration::from_secs(path.metadata()?.ctime().try_into().unwrap_or(0));
        if self.copies.contains_key(&key) || SystemTime::UNIX_EPOCH + changed < self.since {
            return Ok(self.copies.get(&key).cloned());
        }
        let copy = self.folder.join(self.copies.len().to_string()).join(name);
        files::create_folder(&copy.with_file_name(""))?;
        if stamp.bytes <= MOST_COPIED_BYTES || fs::hard_link(path.canonicalize()?, &copy).is_err() {
            fs::copy(path, &copy)?;
        }
        self.copies.insert(key, copy.clone());
        Ok(Some(copy))
    }
}

/// Makes `link` read from `home` what is no longer where it was. Returns the other files.
pub(super) fn settle(
    link: &mut Invocation,
    inputs: &[Input],
    home: &Path,
) -> Result<Vec<(OsString, Stamp)>> {
    let (mut in_place, mut library_folders) = (Vec::new(), Vec::new());
    let has_folder = link.folder().is_dir();
    for Input {
        spot,
        path,
        stamp,
        copy,
    } in inputs
    {
        let is_at = |path: &Path| Stamp::of(path) == Some(*stamp);
        let found = match copy {
            _ if is_at(path) => {
                in_place.push((path.into(), *stamp));
                path.clone()
            }
            Some((copy, stamp)) if Stamp::of(copy) == *stamp => move_in(copy, home)?,
            _ => bail!(
                "the build removed or rewrote {} after linking it; leave that step out of the build",
                path.display()
            ),
        };
        match spot {
            Some(spot) if is_at(&link.path(spot.text(&link.arguments))) => {}
            Some(spot) => spot.replace(&mut link.arguments, &found),
            None if has_folder && found == *path => {}
            None => library_folders.extend(["-L".into(), found.with_file_name("").into()]),
        }
    }
    // After `-flavor gnu`, which must come first.
    let first = 2 * usize::from(link.arguments.first().is_some_and(|it| it == "-flavor"));
    link.arguments.splice(first..first, library_folders);
    if !has_folder {
        link.folder = home.into();
    }
    Ok(in_place)
}

/// The shelf is cleared after the build. A link may name a file twice, and so may another image.
fn move_in(copy: &Path, home: &Path) -> Result<PathBuf> {
    let kept = home
        .join(files::digest(copy))
        .join(copy.file_name().unwrap_or_default());
    files::create_folder(&kept.with_file_name(""))?;
    if !kept.exists() {
        fs::hard_link(copy, &kept).with_context(|| format!("cannot write {}", kept.display()))?;
    }
    Ok(kept)
}

fn named_files(link: &Invocation) -> Vec<(Option<Spot>, PathBuf)> {
    let items = items(&link.arguments);
    let of = |purpose| items.iter().filter(move |item| item.purpose == purpose);
    let folders = Vec::from_iter(of(Purpose::LibraryFolder).map(|item| link.path(item.value)));
    let libraries = of(Purpose::Library).flat_map(|item| libraries(item.value, &folders));
    let named = items.iter().filter_map(|item| file_in(item, link));
    let named = named.map(|spot| (Some(spot), link.path(spot.text(&link.arguments))));
    named.chain(libraries.map(|path| (None, path))).collect()
}

/// A file may be the whole value, or follow any `=` in it, as in `-plugin-opt=-fresolution=FILE`.
fn file_in(item: &Item, link: &Invocation) -> Option<Spot> {
    use Purpose::{Ordering, Other, Script, Stripping, VersionScript};
    matches!(
        item.purpose,
        Other | Script | VersionScript | Ordering | Stripping
    )
    .then_some(())?;
    let value_start = link.arguments[item.last].len() - item.value.len();
    let starts = [0]
        .into_iter()
        .chain(item.value.find_iter("=").map(|at| at + 1));
    let mut spots = starts.map(|start| Spot {
        argument: item.last,
        start: value_start + start,
    });
    spots.find(|spot| link.path(spot.text(&link.arguments)).is_file())
}

/// What `-lNAME` may mean in the first folder that has any of it.
fn libraries(name: &[u8], folders: &[PathBuf]) -> Vec<PathBuf> {
    let name = name.to_str_lossy();
    let names = match name.strip_prefix(':') {
        Some(file) => vec![file.to_owned()],
        None => vec![format!("lib{name}.so"), format!("lib{name}.a")],
    };
    let in_folder = |folder: &PathBuf| {
        Vec::from_iter(
            names
                .iter()
                .map(|name| folder.join(name))
                .filter(|path| path.is_file()),
        )
    };
    folders
        .iter()
        .map(in_folder)
        .find(|found| !found.is_empty())
        .unwrap_or_default()
}
