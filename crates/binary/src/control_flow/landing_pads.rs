//! Reads the call-site tables of `.gcc_except_table`, which C++ and Rust share.

use std::collections::HashMap;
use std::ops::Range;

use gimli::{DwEhPe, EndianSlice, LittleEndian, Pointer, Reader, constants};

use crate::{Binary, ControlFlow, FuncId};

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// Exceptions from the calls in a range of addresses land at `pad`.
pub(super) struct Covered {
    pub(super) calls: Range<u64>,
    pub(super) pad: u64,
}

pub(super) fn tables(binary: &Binary) -> HashMap<FuncId, u64> {
    let mut tables = HashMap::new();
    binary.for_each_frame(|id, frame| {
        if let Some(Pointer::Direct(address)) = frame.lsda() {
            tables.insert(id, address);
        }
    });
    tables
}

/// Nothing, if the table is damaged.
pub(super) fn covered(flow: &ControlFlow, id: FuncId) -> Vec<Covered> {
    let read = || {
        let address = *flow.exception_tables.get(&id)?;
        let bytes = Bytes::new(flow.binary.bytes_from(address)?, LittleEndian);
        parse(bytes, address, flow.binary.function(id).address)
    };
    read().unwrap_or_default()
}

fn parse(mut bytes: Bytes, address: u64, function: u64) -> Option<Vec<Covered>> {
    let encoding = |bytes: &mut Bytes| bytes.read_u8().ok().map(DwEhPe);
    let pads_start = match encoding(&mut bytes)? {
        constants::DW_EH_PE_omit => function,
        encoding if encoding.application() == constants::DW_EH_PE_pcrel => {
            number(&mut bytes, encoding)?.wrapping_add(address + 1)
        }
        encoding => number(&mut bytes, encoding)?,
    };
    if encoding(&mut bytes)? != constants::DW_EH_PE_omit {
        let _offset_of_types = bytes.read_uleb128().ok()?;
    }
    let encoding = encoding(&mut bytes)?;
    let length = bytes.read_uleb128().ok()?;
    let mut sites = bytes.split(usize::try_from(length).ok()?).ok()?;
    let mut covered = Vec::new();
    while !sites.is_empty() {
        let start = function.wrapping_add(number(&mut sites, encoding)?);
        let end = start.wrapping_add(number(&mut sites, encoding)?);
        let pad = number(&mut sites, encoding)?;
        let _action = sites.read_uleb128().ok()?;
        if pad != 0 {
            covered.push(Covered {
                calls: start..end,
                pad: pads_start.wrapping_add(pad),
            });
        }
    }
    Some(covered)
}

fn number(bytes: &mut Bytes, encoding: DwEhPe) -> Option<u64> {
    match encoding.format() {
        constants::DW_EH_PE_uleb128 => bytes.read_uleb128().ok(),
        constants::DW_EH_PE_udata4 => bytes.read_u32().ok().map(u64::from),
        constants::DW_EH_PE_sdata4 => bytes.read_i32().ok().map(|number| number as u64),
        constants::DW_EH_PE_absptr | constants::DW_EH_PE_udata8 | constants::DW_EH_PE_sdata8 => {
            bytes.read_u64().ok()
        }
        _ => None,
    }
}
