//! The file under observation, and how to recognise it in another process.

use std::ffi::c_void;
use std::fs::{self, File};
use std::io;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::Path;
use std::ptr::NonNull;

use address::{FileOffset, RunAddress};
use nix::sys::mman::{MapFlags, ProtFlags, mmap, munmap};
use nix::unistd::gettid;

use crate::procfs::{self, FileId};

pub(crate) const EVERYWHERE: Range<RunAddress> = RunAddress(0)..RunAddress(u64::MAX);

/// Several images are traced as if they were one file, in which each starts at a multiple of this.
pub const IMAGE_SPAN: u64 = 1 << 40;

/// Opens `path` unless it is a directory, a device or a pipe, where opening might never return.
pub(crate) fn open_regular(path: &Path) -> io::Result<File> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    File::open(path)
}

/// The device and inode under which `file` appears in any process's `maps`. On overlayfs and
/// btrfs they differ from what `stat` says, so we map the file and look.
pub(crate) fn identify(file: &File) -> io::Result<FileId> {
    let view = View::of(file, NonZeroUsize::MIN)?;
    procfs::maps(gettid())?
        .iter()
        .find(|mapping| {
            mapping
                .addresses
                .contains(&RunAddress(view.start.addr().get() as u64))
        })
        .map(|mapping| mapping.file)
        .ok_or_else(|| io::Error::other("/proc does not show our own mapping of it"))
}

/// Addresses that hold the image's code from `offset` on.
#[derive(Clone)]
pub(crate) struct Region {
    pub addresses: Range<RunAddress>,
    pub offset: FileOffset,
}

impl Region {
    /// It may wrap, since a `perf.data` can claim any offset.
    fn offset_of(&self, address: RunAddress) -> FileOffset {
        FileOffset(self.offset.0.wrapping_add(address - self.addresses.start))
    }

    pub(crate) fn clipped(&self, to: &Range<RunAddress>) -> Option<Self> {
        let addresses = self.addresses.start.max(to.start)..self.addresses.end.min(to.end);
        (!addresses.is_empty()).then(|| Self {
            offset: self.offset_of(addresses.start),
            addresses,
        })
    }
}

/// Where the image's code lies in one process.
#[derive(Clone, Default)]
pub(crate) struct Regions(pub Vec<Region>);

impl Regions {
    pub(crate) fn file_offset(&self, address: RunAddress) -> Option<FileOffset> {
        let region = self.0.iter().find(|r| r.addresses.contains(&address))?;
        Some(region.offset_of(address))
    }

    pub(crate) fn insert(&mut self, addresses: Range<RunAddress>, offset: FileOffset) {
        self.forget(&addresses);
        self.0.push(Region { addresses, offset });
    }

    pub(crate) fn forget(&mut self, gone: &Range<RunAddress>) {
        let sides = [EVERYWHERE.start..gone.start, gone.end..EVERYWHERE.end];
        let rest = (self.0.iter()).flat_map(|r| sides.iter().filter_map(|s| r.clipped(s)));
        self.0 = rest.collect();
    }
}

/// A mapping of a file, which brings no page in until that is touched.
pub(crate) struct View {
    pub start: NonNull<c_void>,
    bytes: NonZeroUsize,
}

impl View {
    pub(crate) fn of(file: &File, bytes: NonZeroUsize) -> io::Result<Self> {
        Self::with(file, bytes, ProtFlags::PROT_READ)
    }

    pub(crate) fn with(file: &File, bytes: NonZeroUsize, access: ProtFlags) -> io::Result<Self> {
        // SAFETY: a new mapping at an address of the kernel's choice disturbs nothing.
        let start = unsafe { mmap(None, bytes, access, MapFlags::MAP_PRIVATE, file, 0) }?;
        Ok(Self { start, bytes })
    }
}

impl Drop for View {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and no reference into it was ever made.
        let _ = unsafe { munmap(self.start, self.bytes.get()) };
    }
}
