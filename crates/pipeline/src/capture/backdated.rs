//! Makes an up-to-date build link a file again, by making it look old.
//!
//! Unlike hiding it, this does no harm if the build turns out not to make the file.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::libtool;

/// In 2001. Some tools take a date near zero for a missing file.
const LONG_AGO: Duration = Duration::from_secs(1_000_000_000);

/// Each file that the build has left alone gets its own date back.
#[derive(Default)]
pub(super) struct Backdated(Vec<(PathBuf, SystemTime)>);

impl Backdated {
    /// A file that we may not change is not the build's.
    pub(super) fn add(&mut self, image: &Path) {
        for path in [Some(image.to_owned()), libtool::archive_of(image)]
            .into_iter()
            .flatten()
        {
            let before = date(&path).filter(|_| set_date(&path, SystemTime::UNIX_EPOCH + LONG_AGO));
            self.0.extend(before.map(|time| (path, time)));
        }
    }
}

impl Drop for Backdated {
    fn drop(&mut self) {
        for (path, time) in self.0.iter().rev() {
            if date(path) == Some(SystemTime::UNIX_EPOCH + LONG_AGO) {
                set_date(path, *time);
            }
        }
    }
}

fn date(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

fn set_date(path: &Path, time: SystemTime) -> bool {
    File::open(path)
        .and_then(|file| file.set_modified(time))
        .is_ok()
}
