//! What `.eh_frame` tells: which functions are surely code, and the order they were linked in.

use std::collections::HashMap;

use address::LinkAddress;
use gimli::{BaseAddresses, CieOrFde, EhFrame, LittleEndian, UnwindSection};

use crate::{Binary, FuncId, InputPlace, x86};

type Frame<'a> = gimli::FrameDescriptionEntry<gimli::EndianSlice<'a, LittleEndian>>;

impl Binary {
    /// `None` for a function without unwind information.
    pub fn input_place(&self, id: FuncId) -> Option<InputPlace> {
        self.input_places.get_or_init(|| self.read_input_places())[id.index()]
    }

    fn read_input_places(&self) -> Vec<Option<InputPlace>> {
        let mut places = vec![None; self.functions().len()];
        let mut group_sizes = HashMap::new();
        self.for_each_frame(|id, frame| {
            let group = frame.cie().offset() as u32;
            let rank = group_sizes.entry(group).or_insert(0);
            places[id.index()] = Some(InputPlace { group, rank: *rank });
            *rank += 1;
        });
        places
    }

    /// Visits the entries that start at a function. Reading stops at the first damaged one.
    pub(crate) fn for_each_frame(&self, mut visit: impl FnMut(FuncId, &Frame)) {
        let Some(section) = self.section_named(".eh_frame") else {
            return;
        };
        for_each_entry(section.addresses.start, self.bytes_of(section), |frame| {
            if let Some(id) = self.starting_at(LinkAddress(frame.initial_address())) {
                visit(id, frame);
            }
        });
    }
}

/// `bytes` are those of `.eh_frame`, which is loaded at `address`.
pub(crate) fn for_each_entry(address: LinkAddress, bytes: &[u8], mut visit: impl FnMut(&Frame)) {
    let mut frames = EhFrame::new(bytes, LittleEndian);
    frames.set_address_size(x86::POINTER_BYTES as u8);
    let bases = BaseAddresses::default().set_eh_frame(address.0);
    let mut entries = frames.entries(&bases);
    while let Ok(Some(entry)) = entries.next() {
        if let CieOrFde::Fde(partial) = entry
            && let Ok(frame) = partial.parse(EhFrame::cie_from_offset)
        {
            visit(&frame);
        }
    }
}
