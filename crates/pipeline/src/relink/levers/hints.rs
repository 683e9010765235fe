//! Turns the zones of an order into ranges of the linked file.

use std::ops::Range;

use binary::{Anatomy, Binary, FuncId, Hint, LinkAddress, Reading};
use layout::{PAGE_BYTES, Zoned, densest};

/// One call reads no more than the disk takes in one request, which can be as little as this.
const EARLY_STEP_BYTES: u64 = 256 << 10;
/// Fewer used constants are read in a few faults anyway.
const LEAST_CONSTANT_BYTES: u64 = 1 << 20;
/// What alignment adds to a function, at most.
const PADDING_BYTES: u64 = 16;

/// By name, since BOLT leaves nothing else to know a function by.
pub(super) struct Zones {
    early: Vec<String>,
    in_large_pieces: Vec<String>,
}

impl Zones {
    pub(super) const HUGE_PAGES: &str =
        "the kernel would map this file in huge pages, which take more memory";

    /// Or else why no hint would help.
    pub(super) fn new(binary: &Binary, anatomy: &Anatomy, zoned: &Zoned) -> Result<Self, String> {
        let names = |ids: &[FuncId]| {
            ids.iter()
                .map(|&id| binary.function(id).name.clone())
                .collect()
        };
        match zoned.in_large_pieces.first() {
            _ if !zoned.early.is_empty() => {}
            None => return Err("the runs need too little code".into()),
            Some(&id) if anatomy.gets_huge_pages(binary.function(id).start()) => {
                return Err(Self::HUGE_PAGES.into());
            }
            Some(_) => {}
        }
        Ok(Self {
            early: names(&zoned.early),
            in_large_pieces: names(&zoned.in_large_pieces),
        })
    }

    /// Also tells whether some range goes without, for fear of huge pages.
    pub(super) fn hints(
        &self,
        linked: &Binary,
        anatomy: &Anatomy,
        constants: Option<Range<LinkAddress>>,
    ) -> (Vec<Hint>, bool) {
        let steps = |zone: Range<LinkAddress>| {
            let end = zone.end.min(zone.start + Zoned::MOST_EARLY_BYTES);
            let starts = (zone.start.0..end.0)
                .step_by(EARLY_STEP_BYTES as usize)
                .map(LinkAddress);
            starts.map(move |start| Hint {
                addresses: start..end.min(start + EARLY_STEP_BYTES),
                reading: Reading::Early,
            })
        };
        let constants = constants.filter(|it| it.end - it.start >= LEAST_CONSTANT_BYTES);
        let large = extent(linked, &self.in_large_pieces)
            .into_iter()
            .chain(constants);
        let (withheld, large): (Vec<_>, Vec<_>) =
            large.partition(|it| anatomy.gets_huge_pages(it.start));
        let large = large.into_iter().map(|it| Hint {
            addresses: whole_pages(it),
            reading: Reading::InLargePieces,
        });
        let early = extent(linked, &self.early)
            .map(whole_pages)
            .into_iter()
            .flat_map(steps);
        (large.chain(early).collect(), !withheld.is_empty())
    }
}

/// Where most of these functions lie. The linker may have left some elsewhere, and others have namesakes.
fn extent(linked: &Binary, names: &[String]) -> Option<Range<LinkAddress>> {
    let (mut places, mut bytes) = (Vec::new(), 0);
    for ids in names.iter().map(|name| linked.named(name)) {
        let Some(function) = ids.first().map(|&id| linked.function(id)) else {
            continue;
        };
        bytes += function.size + PADDING_BYTES;
        places.extend((ids.len() == 1).then(|| function.start()..function.start() + function.size));
    }
    densest(places, bytes)
}

fn whole_pages(range: Range<LinkAddress>) -> Range<LinkAddress> {
    range.start - range.start.0 % PAGE_BYTES..LinkAddress(range.end.0.next_multiple_of(PAGE_BYTES))
}
