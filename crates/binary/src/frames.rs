//! Where a running function keeps its return address, as `.eh_frame` tells.

use address::LinkAddress;
use gimli::{BaseAddresses, CfaRule, EhFrame, LittleEndian, UnwindContext};

use crate::{Binary, FuncId, x86};

/// How many bytes above the stack pointer a return address lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReturnSlot {
    /// Exactly so many.
    At(u32),
    /// So many or more. The function finds it by a frame pointer, and may grow its frame.
    Framed(u32),
}

/// The return slots throughout some functions.
#[derive(Clone, Debug)]
pub struct Frames {
    /// By rising address. A row holds until the next.
    rows: Vec<(LinkAddress, Option<ReturnSlot>)>,
}

impl Frames {
    /// Before the instruction that covers `address` runs. `None` if the unwind tables do not say.
    pub fn return_slot(&self, address: u64) -> Option<ReturnSlot> {
        let after = self
            .rows
            .partition_point(|&(start, _)| start <= LinkAddress(address));
        self.rows[..after].last()?.1
    }
}

impl Binary {
    /// Reads the unwind tables of the functions that are `wanted`.
    pub fn frames(&self, wanted: impl Fn(FuncId) -> bool) -> Frames {
        let bytes = self.section_bytes(".eh_frame").unwrap_or_default();
        let eh_frame = EhFrame::new(bytes, LittleEndian);
        let bases = BaseAddresses::default();
        let (mut context, mut rows) = (UnwindContext::new(), Vec::new());
        self.for_each_frame(|id, frame| {
            if !wanted(id) {
                return;
            }
            let Ok(mut table) = frame.rows(&eh_frame, &bases, &mut context) else {
                return;
            };
            let mut framed = None;
            while let Ok(Some(row)) = table.next_row() {
                let start = LinkAddress(row.start_address());
                let slot = match *row.cfa() {
                    CfaRule::RegisterAndOffset { register, offset } => {
                        let depth = u32::try_from(offset.saturating_sub(x86::RETURN_BYTES)).ok();
                        if register == x86::STACK_POINTER {
                            depth.map(ReturnSlot::At)
                        } else {
                            *framed.get_or_insert_with(|| self.framed_slot(id, start, depth?))
                        }
                    }
                    CfaRule::Expression(_) => None,
                };
                rows.push((start, slot));
            }
            rows.push((LinkAddress(frame.end_address()), None));
        });
        // Where one function ends and the next starts, the start must come last.
        rows.sort_by_key(|&(start, slot)| (start, slot.is_some()));
        Frames { rows }
    }

    /// The tables fall silent once the frame pointer is set, so the rest of the prologue is read.
    fn framed_slot(&self, id: FuncId, from: LinkAddress, depth: u32) -> Option<ReturnSlot> {
        let skipped = from.bytes_after(self.function(id).start())?;
        let prologue = self.code(id).get(skipped as usize..)?;
        let depth = depth.saturating_add(x86::stack_growth(prologue));
        Some(ReturnSlot::Framed(depth))
    }
}
