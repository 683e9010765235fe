//! What a layout costs, computed from the binary and a profile without running anything.

use std::collections::BTreeSet;
use std::io::Write;

use binary::{Binary, FuncId};
use profile::Call;

/// The pages of the file that a trace needs as it goes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Footprint {
    /// The number of distinct pages after each entry of the trace.
    pub curve: Vec<u32>,
    /// The numbers of the pages touched, sorted. Page 0 starts the file.
    pub pages: Vec<u64>,
    /// The sum of `curve`. It is small if pages are few and needed late.
    pub area: u64,
    /// The area if the traced functions lay end to end, in trace order, from a page's start.
    pub least_area: u64,
}

impl Footprint {
    /// The area over its lower bound: 1 at best, and for an empty trace.
    pub fn area_ratio(&self) -> f64 {
        if self.least_area == 0 {
            1.0
        } else {
            self.area as f64 / self.least_area as f64
        }
    }
}

/// The footprint of a trace as `binary` is laid out. A function touches every page that it covers.
///
/// # Panics
///
/// If `page_bytes` is 0.
pub fn footprint(binary: &Binary, trace: &[FuncId], page_bytes: u64) -> Footprint {
    assert!(page_bytes > 0, "a page has at least one byte");
    let mut footprint = Footprint::default();
    let (mut pages, mut bytes) = (BTreeSet::new(), ByteSet::default());
    for &id in trace {
        let (start, size) = (binary.file_offset(id), binary.function(id).size);
        pages.extend(start / page_bytes..=(start + size - 1) / page_bytes);
        bytes.insert(start, start + size);
        footprint
            .curve
            .push(u32::try_from(pages.len()).unwrap_or(u32::MAX));
        footprint.area += pages.len() as u64;
        footprint.least_area += bytes.len.div_ceil(page_bytes);
    }
    footprint.pages = pages.into_iter().collect();
    footprint
}

/// Counts each byte once, so that the bound holds where one function lies inside another.
#[derive(Default)]
struct ByteSet {
    /// Disjoint `(start, end)` ranges.
    ranges: BTreeSet<(u64, u64)>,
    len: u64,
}

impl ByteSet {
    fn insert(&mut self, mut start: u64, mut end: u64) {
        while let Some(&(from, to)) = self
            .ranges
            .range(..(end, 0))
            .next_back()
            .filter(|&&(_, to)| to > start)
        {
            self.ranges.remove(&(from, to));
            self.len -= to - from;
            (start, end) = (start.min(from), end.max(to));
        }
        self.ranges.insert((start, end));
        self.len += end - start;
    }
}

/// The share of calls whose target is at most `within_bytes` from the call. A call without an
/// offset is taken to be in the middle of its caller. `None` if there are no calls.
pub fn call_locality(binary: &Binary, calls: &[Call], within_bytes: u64) -> Option<f64> {
    let (mut near, mut all) = (0u128, 0u128);
    for call in calls {
        let caller = binary.function(call.caller);
        let site = caller.address + call.offset.map_or(caller.size / 2, u64::from);
        all += u128::from(call.count);
        if site.abs_diff(binary.function(call.callee).address) <= within_bytes {
            near += u128::from(call.count);
        }
    }
    (all > 0).then(|| near as f64 / all as f64)
}

/// The length of `bytes` under gzip at level 6, its default.
pub fn gzip_size(bytes: &[u8]) -> u64 {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(6));
    let compressed = encoder.write_all(bytes).and_then(|()| encoder.finish());
    compressed.expect("writing to memory cannot fail").len() as u64
}

/// The length of `bytes` under zstd at level 3, its default.
pub fn zstd_size(bytes: &[u8]) -> u64 {
    zstd::bulk::compress(bytes, 3)
        .expect("writing to memory cannot fail")
        .len() as u64
}
