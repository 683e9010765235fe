//! Making one file cold, without root and without disturbing the rest of the machine.

use std::fs::{self, File};
use std::num::NonZeroUsize;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;
use std::{io, thread};

use nix::errno::Errno;
use nix::fcntl::{PosixFadviseAdvice, posix_fadvise};
use nix::libc;
use nix::sys::stat::{major, minor};
use nix::sys::statfs::{FsType, TMPFS_MAGIC, fstatfs};
use nix::unistd::{AccessFlags, eaccess, geteuid};

use crate::image::{View, open_regular};
use crate::{Error, Obstacle};

/// Pages under read-ahead or write-back, or of a process that is just exiting, need a moment.
const PAUSES_MS: [u64; 8] = [0, 2, 5, 10, 25, 50, 150, 400];

const ZFS_MAGIC: FsType = FsType(0x2fc1_2fc1);

/// Drops the file from the page cache. Succeeds only once `mincore` finds no page of it there.
pub fn evict(path: &Path) -> Result<(), Error> {
    let file = open_regular(path).map_err(Error::file(path))?;
    match try_to_evict(&file, path).map_err(Error::file(path))? {
        None => Ok(()),
        Some(reason) => Err(Error::NotEvicted {
            path: path.to_owned(),
            reason,
        }),
    }
}

fn try_to_evict(file: &File, path: &Path) -> io::Result<Option<Obstacle>> {
    match fstatfs(file)?.filesystem_type() {
        TMPFS_MAGIC => return Ok(Some(Obstacle::InMemory)),
        ZFS_MAGIC => return Ok(Some(Obstacle::OwnCache)),
        _ => {}
    }
    let metadata = file.metadata()?;
    let Some(bytes) = NonZeroUsize::new(metadata.len() as usize) else {
        return Ok(None);
    };
    // Dirty pages cannot be dropped. A read-only file system has none, and may refuse the call.
    match file.sync_data() {
        Err(error) if matches!(error.raw_os_error(), Some(libc::EINVAL | libc::EROFS)) => {}
        synced => synced?,
    }
    let ours = is_ours(&metadata, path);
    let mut obstacle = None;
    for pause in PAUSES_MS {
        thread::sleep(Duration::from_millis(pause));
        posix_fadvise(file, 0, 0, PosixFadviseAdvice::POSIX_FADV_DONTNEED)?;
        obstacle = match count_resident(file, bytes)? {
            (0, _) => return Ok(None),
            (resident, pages) if resident == pages && !ours => return Ok(Some(Obstacle::NotOurs)),
            (resident, pages) => Some(Obstacle::InUse { resident, pages }),
        };
    }
    Ok(obstacle)
}

/// Whether each page of the file is in the page cache. `None` if the kernel will not tell us.
#[doc(hidden)]
pub fn cached_pages(path: &Path) -> Option<Vec<bool>> {
    let file = open_regular(path).ok()?;
    let metadata = file.metadata().ok().filter(|it| is_ours(it, path))?;
    residency(&file, NonZeroUsize::new(metadata.len() as usize)?).ok()
}

/// Of any other file, `mincore` claims that every page is cached.
fn is_ours(metadata: &fs::Metadata, path: &Path) -> bool {
    geteuid().is_root()
        || metadata.uid() == geteuid().as_raw()
        || eaccess(path, AccessFlags::W_OK).is_ok()
}

/// Cached pages and all pages.
fn count_resident(file: &File, bytes: NonZeroUsize) -> io::Result<(usize, usize)> {
    let pages = residency(file, bytes)?;
    Ok((
        pages.iter().filter(|&&is_cached| is_cached).count(),
        pages.len(),
    ))
}

/// On overlayfs a mapping is of the underlying file, as is the cache.
fn residency(file: &File, bytes: NonZeroUsize) -> io::Result<Vec<bool>> {
    // SAFETY: sysconf takes no pointer.
    let page_bytes = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let mut pages = vec![0_u8; bytes.get().div_ceil(page_bytes)];
    let view = View::of(file, bytes)?;
    // SAFETY: the range is mapped, and `pages` has a byte for each of its pages.
    Errno::result(unsafe { libc::mincore(view.start.as_ptr(), bytes.get(), pages.as_mut_ptr()) })?;
    Ok(pages.into_iter().map(|state| state & 1 != 0).collect())
}

/// How much the kernel reads around a major fault in this file. `None` where the file system
/// names no device, as with tmpfs, overlayfs and btrfs.
pub fn read_ahead_bytes(path: &Path) -> Option<u64> {
    let device = fs::metadata(path).ok()?.dev();
    let device = format!("{}:{}", major(device), minor(device));
    // A partition has the setting of its disk.
    let setting = fs::read_to_string(format!("/sys/class/bdi/{device}/read_ahead_kb"))
        .or_else(|_| fs::read_to_string(format!("/sys/dev/block/{device}/../bdi/read_ahead_kb")));
    Some(setting.ok()?.trim().parse::<u64>().ok()? << 10)
}
