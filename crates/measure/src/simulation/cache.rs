//! The models: set-associative caches that evict the least recently used line.

use catalog::Metric;
use layout::PAGE_BYTES;

#[derive(Clone, Copy, Debug, Hash)]
pub enum Cache {
    Itlb,
    /// Its misses are the walks of the page tables.
    SecondLevelTlb,
    L1i,
}

/// A TLB is a cache whose lines are pages. `sets` and `line_bytes` are powers of two.
#[derive(Clone, Copy)]
struct Shape {
    sets: usize,
    ways: usize,
    line_bytes: u64,
}

impl Cache {
    pub const TLB_LEVELS: &[Self] = &[Self::Itlb, Self::SecondLevelTlb];

    fn shape(self) -> Shape {
        let (sets, ways, line_bytes) = match self {
            Self::Itlb => (1, 64, PAGE_BYTES),
            Self::SecondLevelTlb => (128, 16, PAGE_BYTES),
            Self::L1i => (64, 8, 64),
        };
        Shape {
            sets,
            ways,
            line_bytes,
        }
    }

    pub fn metric(self) -> Metric {
        match self {
            Self::Itlb => Metric::ITLB_SIMULATED,
            Self::SecondLevelTlb => Metric::ITLB_WALKS_SIMULATED,
            Self::L1i => Metric::L1I_SIMULATED,
        }
    }

    /// The model in a sentence, for a report.
    pub fn description(self) -> &'static str {
        match self {
            Self::Itlb => "The simulated L1 i-TLB has 64 entries of 4 KiB, fully associative, LRU.",
            Self::SecondLevelTlb => {
                "Simulated i-TLB walks are the misses of a second level with 2,048 entries, 16 ways, LRU, for code alone."
            }
            Self::L1i => {
                "The simulated L1i has 32 KiB in lines of 64 B, 8 ways, LRU, no prefetching."
            }
        }
    }

    /// Makes it cachegrind's instruction cache.
    pub(super) fn cachegrind_option(self) -> String {
        let Shape {
            sets,
            ways,
            line_bytes,
        } = self.shape();
        format!(
            "--I1={},{ways},{line_bytes}",
            (sets * ways) as u64 * line_bytes
        )
    }
}

/// The state of one cache.
pub(super) struct Model {
    shape: Shape,
    /// Each set's lines, the most recently used first.
    lines: Vec<u64>,
    pub misses: u64,
}

impl Model {
    pub(super) fn new(cache: Cache) -> Self {
        let shape = cache.shape();
        Self {
            shape,
            lines: vec![u64::MAX; shape.sets * shape.ways],
            misses: 0,
        }
    }

    /// Fetches at least one byte.
    #[inline]
    pub(super) fn fetch(&mut self, start: u64, bytes: u32) {
        let shift = self.shape.line_bytes.trailing_zeros();
        let last = start.wrapping_add(u64::from(bytes) - 1) >> shift;
        for line in start >> shift..last + 1 {
            let set = line as usize & (self.shape.sets - 1);
            let ways = &mut self.lines[set * self.shape.ways..][..self.shape.ways];
            // Each line moves back one place, as far as where this one was.
            let mut carried = line;
            let is_hit = ways.iter_mut().any(|way| {
                carried = std::mem::replace(way, carried);
                carried == line
            });
            self.misses += u64::from(!is_hit);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn misses(cache: Cache, lines: impl Iterator<Item = u64> + Clone, stride: u64) -> u64 {
        let mut model = Model::new(cache);
        (lines.clone().chain(lines)).for_each(|line| model.fetch(line * stride, 1));
        model.misses
    }

    #[test]
    fn a_loop_that_just_fits_misses_once_and_a_longer_one_always() {
        assert_eq!(misses(Cache::Itlb, 0..64, 4096), 64);
        assert_eq!(misses(Cache::Itlb, 0..65, 4096), 130);
        assert_eq!(misses(Cache::SecondLevelTlb, 0..2048, 4096), 2048);
        assert_eq!(misses(Cache::SecondLevelTlb, 0..2176, 4096), 2 * 2176);
        assert_eq!(misses(Cache::L1i, 0..512, 64), 512);
        // Nine lines of one set.
        assert_eq!(misses(Cache::L1i, 0..9, 4096), 18);
    }

    #[test]
    fn a_fetch_across_a_boundary_needs_both_lines() {
        let mut model = Model::new(Cache::Itlb);
        model.fetch(4090, 6);
        assert_eq!(model.misses, 1);
        model.fetch(4090, 7);
        assert_eq!(model.misses, 2);
    }
}
