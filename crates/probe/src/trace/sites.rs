//! The places in the image that get a breakpoint, and the order in which they were reached.

use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use address::FileOffset;

use crate::image::IMAGE_SPAN;
use crate::procfs::FileId;
use crate::sampling::{self, Trap};
use crate::{Error, image};

/// Code is read and written in pieces of at most this size: few calls, and little memory.
const BATCH_BYTES: u64 = 256 << 10;

pub(super) struct Site {
    pub offset: FileOffset,
    /// The byte that the file has there.
    pub original: u8,
    pub entered: bool,
    /// Its position in the caller's list.
    index: usize,
}

pub(super) struct Sites {
    images: Vec<FileId>,
    pub loaded: bool,
    pub(super) outlived: bool,
    /// Whether a process has run without some of its traps.
    pub lost: bool,
    /// Whether a thread has run that we may not pause.
    pub unpaused: bool,
    pub order: Vec<usize>,
    pub return_offsets: Vec<Option<FileOffset>>,
    pub traps: Vec<Trap>,
    /// Once this site is entered, all the others count as not yet entered.
    pub again_from: Option<FileOffset>,
    by_offset: Vec<Site>,
}

impl Sites {
    /// The offsets count on from one image to the next, as [`IMAGE_SPAN`] says.
    pub(super) fn read(paths: &[&Path], offsets: &[u64]) -> Result<Self, Error> {
        let site = |(index, &offset)| Site {
            offset: FileOffset(offset),
            original: 0,
            entered: false,
            index,
        };
        let mut by_offset: Vec<Site> = offsets.iter().enumerate().map(site).collect();
        by_offset.sort_by_key(|site| site.offset);
        let (mut images, mut rest) = (Vec::new(), &mut by_offset[..]);
        for (number, path) in paths.iter().enumerate() {
            let (start, is_last) = (number as u64 * IMAGE_SPAN, number + 1 == paths.len());
            let count = rest.partition_point(|site| is_last || site.offset.0 < start + IMAGE_SPAN);
            let own = rest.split_off_mut(..count).unwrap_or_default();
            images.push(read_originals(path, start, own)?);
        }
        Ok(Self {
            images,
            loaded: false,
            outlived: false,
            lost: false,
            unpaused: false,
            order: Vec::new(),
            return_offsets: Vec::new(),
            traps: Vec::new(),
            again_from: None,
            by_offset,
        })
    }

    /// Where a file's offsets start among all. `None` unless it is one of the images.
    pub(super) fn start_of(&self, file: FileId) -> Option<u64> {
        let number = self.images.iter().position(|&image| image == file)?;
        Some(number as u64 * IMAGE_SPAN)
    }

    fn within(&self, offsets: Range<FileOffset>) -> Range<usize> {
        let before = |offset| self.by_offset.partition_point(|site| site.offset < offset);
        before(offsets.start)..before(offsets.end)
    }

    /// The sites within `offsets`, in runs that are close enough to be patched at once.
    pub(super) fn batches(&self, offsets: Range<FileOffset>) -> impl Iterator<Item = &[Site]> {
        self.by_offset[self.within(offsets)].chunk_by(same_batch)
    }

    /// Up to `count` of the sites within `offsets` that nobody has entered, evenly spread.
    pub(super) fn some_unentered(
        &self,
        offsets: Range<FileOffset>,
        count: usize,
    ) -> impl Iterator<Item = &Site> {
        let sites = &self.by_offset[self.within(offsets)];
        let parts = sites.chunks(sites.len().div_ceil(count).max(1));
        parts.filter_map(|part| part.iter().find(|site| !site.entered))
    }

    /// The file's byte at `offset`, if that is a site.
    pub(super) fn original(&self, offset: FileOffset) -> Option<u8> {
        self.by_offset[self.within(offset..offset + 1)]
            .first()
            .map(|site| site.original)
    }

    /// Returns whether the traps are to be set again, now that `offset` has been entered.
    pub(super) fn start_again_at(&mut self, offset: FileOffset) -> bool {
        let is_due = self.again_from.take_if(|site| *site == offset).is_some();
        for site in self.by_offset.iter_mut().take_while(|_| is_due) {
            site.entered = site.offset == offset;
        }
        is_due
    }

    /// Notes an entry, unless another thread or process came first.
    pub(super) fn enter(&mut self, offset: FileOffset, return_offset: Option<FileOffset>) {
        let listed = self.within(offset..offset + 1);
        for site in self.by_offset[listed]
            .iter_mut()
            .filter(|site| !site.entered)
        {
            site.entered = true;
            self.order.push(site.index);
            self.return_offsets.push(return_offset);
            let time = sampling::now();
            self.traps.push(Trap { offset, time });
        }
    }
}

/// `sites` are those of this file, whose offsets begin at `start`.
fn read_originals(path: &Path, start: u64, sites: &mut [Site]) -> Result<FileId, Error> {
    let file = image::open_regular(path).map_err(Error::file(path))?;
    let length = file.metadata().map_err(Error::file(path))?.len();
    let last = sites.last().map(|site| site.offset.0 - start);
    if let Some(offset) = last.filter(|&offset| offset >= length) {
        return Err(Error::OffsetOutsideImage {
            image: path.to_owned(),
            offset,
        });
    }
    let mut code = Vec::new();
    for batch in sites.chunk_by_mut(same_batch) {
        let span = span(batch);
        code.resize((span.end - span.start) as usize, 0);
        file.read_exact_at(&mut code, span.start.0 - start)
            .map_err(Error::file(path))?;
        for site in batch {
            site.original = code[(site.offset - span.start) as usize];
        }
    }
    image::identify(&file).map_err(Error::file(path))
}

fn same_batch(a: &Site, b: &Site) -> bool {
    a.offset.0 / BATCH_BYTES == b.offset.0 / BATCH_BYTES
}

/// The file offsets from the first site of a batch through its last.
pub(super) fn span(batch: &[Site]) -> Range<FileOffset> {
    batch[0].offset..batch[batch.len() - 1].offset + 1
}
