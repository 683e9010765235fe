//! What a sampler saw.

/// Where in one binary a run was interrupted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Samples {
    hits: Vec<(u64, u64)>,
    event: Event,
    period: u64,
}

/// What a sampler counts between two samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// Processor cycles.
    Cycles,
    /// Nanoseconds of processor time.
    CpuClock,
    /// Executions of basic blocks, as branch recording gives them. A hit names a block by any
    /// address in it.
    Blocks,
}

impl Samples {
    /// `hits` are link addresses, each with how often it was seen, in any order and perhaps
    /// repeated. One sample was taken for every `period` of `event`.
    pub fn new(event: Event, period: u64, hits: impl IntoIterator<Item = (u64, u64)>) -> Self {
        let mut hits: Vec<_> = hits.into_iter().filter(|&(_, times)| times > 0).collect();
        hits.sort_unstable();
        hits.dedup_by(|later, kept| {
            let is_same = later.0 == kept.0;
            if is_same {
                kept.1 = kept.1.saturating_add(later.1);
            }
            is_same
        });
        Self {
            hits,
            event,
            period: period.max(1),
        }
    }

    /// Each address once, rising, with how often it was seen.
    pub fn hits(&self) -> &[(u64, u64)] {
        &self.hits
    }

    /// The hits in a range of addresses.
    pub fn within(&self, addresses: std::ops::Range<u64>) -> &[(u64, u64)] {
        let before = |end| self.hits.partition_point(|&(address, _)| address < end);
        &self.hits[before(addresses.start)..before(addresses.end.max(addresses.start))]
    }

    /// What was counted.
    pub fn event(&self) -> Event {
        self.event
    }

    /// How much of it one sample stands for.
    pub fn period(&self) -> u64 {
        self.period
    }
}
