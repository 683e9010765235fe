//! A thread's memory, copied a line at a time as it is needed. Writes change only the copy.

use std::ops::Range;

use rustc_hash::FxHashMap;

/// A divisor of the page size, so that a line is readable in whole or not at all.
const LINE_BYTES: usize = 1024;

pub(super) struct Memory<'a> {
    source: &'a mut dyn FnMut(u64, &mut [u8]) -> bool,
    /// From the start of a line to its place in `lines`.
    places: FxHashMap<u64, usize>,
    lines: Vec<[u8; LINE_BYTES]>,
    /// Where unknown values were stored.
    unknown: Vec<Range<u64>>,
}

impl<'a> Memory<'a> {
    pub(super) fn new(source: &'a mut dyn FnMut(u64, &mut [u8]) -> bool) -> Self {
        Self {
            source,
            places: FxHashMap::default(),
            lines: Vec::with_capacity(64),
            unknown: Vec::new(),
        }
    }

    /// From an address to the end of its line.
    fn rest_of_line(&mut self, address: u64) -> Option<&mut [u8]> {
        let offset = address as usize % LINE_BYTES;
        let start = address - offset as u64;
        let place = match self.places.get(&start) {
            Some(&place) => place,
            None => {
                self.lines.push([0; LINE_BYTES]);
                (self.source)(start, self.lines.last_mut()?).then_some(())?;
                self.places.insert(start, self.lines.len() - 1);
                self.lines.len() - 1
            }
        };
        Some(&mut self.lines[place][offset..])
    }

    pub(super) fn read(&mut self, mut address: u64, mut buffer: &mut [u8]) -> Option<()> {
        let end = address.checked_add(buffer.len() as u64)?;
        if (self.unknown.iter()).any(|it| it.start < end && address < it.end) {
            return None;
        }
        while !buffer.is_empty() {
            let line = self.rest_of_line(address)?;
            let part = buffer.split_off_mut(..line.len().min(buffer.len()))?;
            part.copy_from_slice(&line[..part.len()]);
            address += part.len() as u64;
        }
        Some(())
    }

    pub(super) fn write(&mut self, mut address: u64, mut bytes: &[u8]) -> Option<()> {
        let end = address.checked_add(bytes.len() as u64)?;
        self.unknown.retain(|it| it.start < address || end < it.end);
        while !bytes.is_empty() {
            let line = self.rest_of_line(address)?;
            let part = bytes.split_off(..line.len().min(bytes.len()))?;
            line[..part.len()].copy_from_slice(part);
            address += part.len() as u64;
        }
        Some(())
    }

    /// `None` for more than 16 bytes.
    pub(super) fn load(&mut self, address: u64, bytes: usize) -> Option<u128> {
        let mut value = [0; 16];
        self.read(address, value.get_mut(..bytes)?)?;
        Some(u128::from_le_bytes(value))
    }

    pub(super) fn store(&mut self, address: u64, bytes: usize, value: u128) -> Option<()> {
        self.write(address, value.to_le_bytes().get(..bytes)?)
    }

    pub(super) fn forget(&mut self, address: u64, bytes: usize) {
        let end = address.saturating_add(bytes as u64);
        match self
            .unknown
            .iter_mut()
            .find(|it| (it.start..=it.end).contains(&address))
        {
            Some(adjoining) => adjoining.end = adjoining.end.max(end),
            None => self.unknown.push(address..end),
        }
    }
}
