//! Turns the zones of an order into ranges of the linked file.

use std::collections::BTreeMap;
use std::ops::Range;

use binary::{Anatomy, Binary, FuncId, Hint, LinkAddress, Reading};
use layout::{HUGE_PAGE_BYTES, PAGE_BYTES, Zoned};

/// One call reads no more than the disk takes in one request, which can be as little as this.
const EARLY_STEP_BYTES: u64 = 256 << 10;
/// Fewer used constants are read in a few faults anyway.
const LEAST_CONSTANT_BYTES: u64 = 1 << 20;
/// At each end of a zone, one function in so many is passed over: the linker may have left it elsewhere.
const STRAYS: usize = 100;
/// What BOLT calls the part of a function that it moves away.
const COLD_SUFFIXES: [&str; 2] = [".cold", ".cold.0"];

/// By name, since BOLT leaves nothing else to know a function by.
pub(super) struct Zones {
    early: Vec<String>,
    in_large_pieces: Vec<String>,
}

impl Zones {
    /// Or else why no hint would help.
    pub(super) fn new(binary: &Binary, anatomy: &Anatomy, zoned: &Zoned) -> Result<Self, String> {
        let names = |ids: &[FuncId]| {
            ids.iter()
                .map(|&id| binary.function(id).name.clone())
                .collect()
        };
        let first = (zoned.in_large_pieces.first()).ok_or("the runs need too little code")?;
        if zoned.early.is_empty()
            && gets_huge_pages(anatomy, LinkAddress(binary.function(*first).address))
        {
            return Err(
                "the kernel would map this file in huge pages, which take more memory".into(),
            );
        }
        Ok(Self {
            early: names(&zoned.early),
            in_large_pieces: names(&zoned.in_large_pieces),
        })
    }

    pub(super) fn hints(
        &self,
        linked: &Binary,
        anatomy: &Anatomy,
        constants: Option<Range<LinkAddress>>,
    ) -> Vec<Hint> {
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
        let cold = self
            .in_large_pieces
            .iter()
            .flat_map(|name| COLD_SUFFIXES.map(|it| format!("{name}{it}")));
        let cold = extent(linked, cold).filter(|_| anatomy.section(".text.cold").is_some());
        let constants = constants
            .filter(|it| it.end - it.start >= LEAST_CONSTANT_BYTES)
            .map(whole_pages);
        let large = [extent(linked, self.in_large_pieces.iter()), cold, constants]
            .into_iter()
            .flatten();
        let large = large.filter(|it| !gets_huge_pages(anatomy, it.end - PAGE_BYTES));
        let large = large.map(|addresses| Hint {
            addresses,
            reading: Reading::InLargePieces,
        });
        large
            .chain(
                extent(linked, self.early.iter())
                    .into_iter()
                    .flat_map(steps),
            )
            .collect()
    }
}

/// Where these functions lie, in the section that has most of them.
fn extent(
    linked: &Binary,
    names: impl Iterator<Item = impl AsRef<str>>,
) -> Option<Range<LinkAddress>> {
    let mut by_section = BTreeMap::<&str, Vec<FuncId>>::new();
    for name in names {
        if let &[id] = linked.named(name.as_ref()) {
            by_section
                .entry(linked.section_name(id))
                .or_default()
                .push(id);
        }
    }
    let mut ids = by_section.into_values().max_by_key(Vec::len)?;
    ids.sort_unstable();
    let strays = ids.len() / STRAYS;
    let [first, last] = [strays, ids.len() - 1 - strays].map(|at| linked.function(ids[at]));
    Some(whole_pages(
        LinkAddress(first.address)..LinkAddress(last.address + last.size),
    ))
}

fn whole_pages(range: Range<LinkAddress>) -> Range<LinkAddress> {
    range.start - range.start.0 % PAGE_BYTES..LinkAddress(range.end.0.next_multiple_of(PAGE_BYTES))
}

/// The kernel maps a large piece whole if its place in memory is in step with its place in the file.
/// It keeps a library's first segment in step, and moves an executable by any multiple of its alignment.
fn gets_huge_pages(anatomy: &Anatomy, address: LinkAddress) -> bool {
    let shift = |it: &binary::Segment| {
        it.addresses.start.0.wrapping_sub(it.offsets.start.0) % HUGE_PAGE_BYTES
    };
    let (first, own) = (&anatomy.segments[0], anatomy.segment_at(address).map(shift));
    match (anatomy.is_movable, anatomy.has_interpreter) {
        (true, false) => own == Some(shift(first)),
        (true, true) if first.alignment < HUGE_PAGE_BYTES => false,
        _ => own == Some(0),
    }
}
