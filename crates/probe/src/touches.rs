//! Touches the pages of an evicted file in a given order, and counts the waits for the disk.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use address::FileOffset;
use nix::libc;
use nix::sys::mman::ProtFlags;

use crate::image::{View, open_regular};
use crate::launch::Usage;
use crate::{Error, evict};

/// The time that is left for a read to arrive: so much at once, and so much for each byte.
const PATIENCE: (Duration, f64) = (Duration::from_micros(300), 1.5e-9);

/// What a program does to one mapping of its file.
pub struct Touches<'a> {
    /// Starts at a page.
    pub mapped: Range<FileOffset>,
    /// Kernels from 6.17 on read code in another way than data. Older ones read both like data.
    pub is_code: bool,
    /// For `madvise`, before anything is touched. Each range starts at a page.
    pub advice: &'a [(Range<FileOffset>, i32)],
    /// In order.
    pub touched: &'a [FileOffset],
}

impl Touches<'_> {
    /// The major faults, with a disk that is always done before the next touch.
    pub fn replay(&self, path: &Path) -> Result<u64, Error> {
        evict(path)?;
        let file = open_regular(path).map_err(Error::file(path))?;
        let length = file.metadata().map_err(Error::file(path))?.len();
        let Some(bytes) = NonZeroUsize::new(self.mapped.end.0.min(length) as usize) else {
            return Ok(0);
        };
        let executable = if self.is_code {
            ProtFlags::PROT_EXEC
        } else {
            ProtFlags::PROT_NONE
        };
        let view = View::with(&file, bytes, ProtFlags::PROT_READ | executable)
            .map_err(Error::file(path))?;
        let at = |offset: FileOffset| view.start.as_ptr().wrapping_byte_add(offset.0 as usize);
        let first = usage().major_faults;
        let mut read = usage().bytes_read;
        let mut let_disk_finish = || {
            let before = std::mem::replace(&mut read, usage().bytes_read);
            if read > before {
                std::thread::sleep(
                    PATIENCE.0 + Duration::from_secs_f64((read - before) as f64 * PATIENCE.1),
                );
            }
        };
        let is_mapped =
            |offset: FileOffset| self.mapped.start <= offset && offset.0 < bytes.get() as u64;
        for (range, advice) in self.advice.iter().filter(|it| is_mapped(it.0.start)) {
            let length = (range.end.0 as usize).min(bytes.get()) - range.start.0 as usize;
            // SAFETY: the range lies in our own mapping, which is never written.
            unsafe { libc::madvise(at(range.start), length, *advice) };
            let_disk_finish();
        }
        for &offset in self.touched.iter().filter(|&&offset| is_mapped(offset)) {
            // SAFETY: the byte lies in the mapping, and in the file.
            unsafe { at(offset).cast::<u8>().read_volatile() };
            let_disk_finish();
        }
        Ok(usage().major_faults - first)
    }
}

fn usage() -> Usage {
    Usage::of(libc::RUSAGE_THREAD, Duration::default)
}
