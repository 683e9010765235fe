//! What a process has mapped, and which pages of its programs and libraries it has in memory.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use address::{FileOffset, RunAddress};

use crate::procfs::{self, Mapping};
use crate::ptrace::Tracee;

/// `pagemap` has a word for each.
const PAGE_BYTES: u64 = 4096;
/// Of a larger area, only the resident size is read.
const MOST_BYTES: u64 = 8 << 30;

/// One mapping.
#[derive(Clone, Debug)]
pub struct Area {
    /// A path, a name such as `[heap]`, or nothing.
    pub name: PathBuf,
    /// In its process.
    pub addresses: Range<RunAddress>,
    /// Of its start.
    pub offset: FileOffset,
    /// Whether it may be executed.
    pub is_code: bool,
    /// 0 unless the process has ended.
    pub resident_bytes: u64,
    /// Whether the process then had each page. Only for the areas of a file with code, and for the
    /// zero-filled one that may follow them.
    pub present: Vec<bool>,
}

pub(super) fn of(tracee: Tracee) -> io::Result<Vec<Area>> {
    let mappings = procfs::smaps_if_readable(tracee.id())?;
    let pagemap = File::open(format!("/proc/{}/pagemap", tracee.id()));
    let with_code = mappings
        .iter()
        .filter(|it| it.executable && it.name.is_absolute());
    let with_code = Vec::from_iter(with_code.map(|it| it.file));
    let area = |(index, mapping): (usize, &Mapping)| {
        let is_wanted = mappings[index.saturating_sub(1)..=index]
            .iter()
            .any(|it| with_code.contains(&it.file));
        let pagemap = pagemap.as_ref().ok().filter(|_| is_wanted);
        Area {
            name: mapping.name.clone(),
            addresses: mapping.addresses.clone(),
            offset: mapping.file_offset,
            is_code: mapping.executable,
            resident_bytes: mapping.resident_bytes,
            present: pagemap
                .and_then(|it| present(it, &mapping.addresses))
                .unwrap_or_default(),
        }
    };
    Ok(mappings.iter().enumerate().map(area).collect())
}

fn present(pagemap: &File, addresses: &Range<RunAddress>) -> Option<Vec<bool>> {
    let bytes = Some(addresses.end - addresses.start).filter(|&bytes| bytes <= MOST_BYTES)?;
    let mut words = vec![[0; 8]; (bytes / PAGE_BYTES) as usize];
    let first = addresses.start.0 / PAGE_BYTES * 8;
    pagemap
        .read_exact_at(words.as_flattened_mut(), first)
        .ok()?;
    Some(
        words
            .into_iter()
            .map(|word| u64::from_ne_bytes(word) >> 63 == 1)
            .collect(),
    )
}
