//! The C library's string functions, done by their definitions.

use super::memory::Memory;
use super::{Machine, RAX, RDI, RDX, RSI};
use crate::Binary;
use crate::elf::relocations;

/// A longer job ends the look ahead.
const MOST_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Routine {
    Copy,
    Fill,
    Compare,
    Find,
    StringLength,
    CompareStrings,
    CompareStringsUpTo,
    FindInString,
}

const NAMES: &[(&str, Routine)] = &[
    ("memcpy", Routine::Copy),
    ("memmove", Routine::Copy),
    ("__memcpy_chk", Routine::Copy),
    ("__memmove_chk", Routine::Copy),
    ("memset", Routine::Fill),
    ("__memset_chk", Routine::Fill),
    ("memcmp", Routine::Compare),
    ("bcmp", Routine::Compare),
    ("memchr", Routine::Find),
    ("strlen", Routine::StringLength),
    ("strcmp", Routine::CompareStrings),
    ("strncmp", Routine::CompareStringsUpTo),
    ("strchr", Routine::FindInString),
];

/// The slots in which the loader puts the addresses of those functions, for one image.
#[derive(Clone, Debug, Default)]
pub struct Routines(Vec<(u64, Routine)>);

impl Routines {
    /// None for a static program, whose own copies are followed like any code.
    pub fn of(binary: &Binary) -> Self {
        let bytes = |name| binary.section_bytes(name).unwrap_or_default();
        let known = |binding: relocations::Binding| {
            let name = binding.name?.split(|&byte| byte == 0).next()?;
            let &(_, routine) = NAMES.iter().find(|(known, _)| known.as_bytes() == name)?;
            binary
                .starting_at(binding.own_address)
                .is_none()
                .then_some((binding.slot.0, routine))
        };
        let tables = [".rela.plt", ".rela.dyn"].into_iter();
        let bindings = tables.flat_map(|table| {
            relocations::bindings(bytes(table), bytes(".dynsym"), bytes(".dynstr"))
        });
        Self(bindings.filter_map(known).collect())
    }

    /// Where each starts in one process.
    pub(super) fn bound_in(&self, memory: &mut Memory, moved_by: u64) -> Vec<(u64, Routine)> {
        let bound = |&(slot, routine): &(u64, _)| {
            Some((memory.load(slot.wrapping_add(moved_by), 8)? as u64, routine))
        };
        self.0.iter().filter_map(bound).collect()
    }
}

impl Machine<'_> {
    pub(super) fn call_routine(&mut self, routine: Routine) -> Option<()> {
        let [first, second, third] = [RDI, RSI, RDX].map(|index| self.integers[index]);
        self.integers[RAX] = match routine {
            Routine::Copy => self.copy(first, second, third).map(|()| first)?,
            Routine::Fill => self.fill(first, &[second as u8], third).map(|()| first)?,
            Routine::Compare => self.compare([first, second], third, false)?,
            Routine::CompareStrings => self.compare([first, second], u64::MAX, true)?,
            Routine::CompareStringsUpTo => self.compare([first, second], third, true)?,
            Routine::Find => self.find(first, third, |byte| byte == second as u8)?,
            Routine::StringLength => self
                .find(first, u64::MAX, |byte| byte == 0)?
                .wrapping_sub(first),
            Routine::FindInString => {
                let end = self.find(first, u64::MAX, |byte| byte == 0 || byte == second as u8)?;
                if self.byte(end, 0)? == second as u8 {
                    end
                } else {
                    0
                }
            }
        };
        Some(())
    }

    pub(super) fn copy(&mut self, to: u64, from: u64, length: u64) -> Option<()> {
        let mut bytes = (length <= MOST_BYTES).then(|| vec![0; length as usize])?;
        self.memory.read(from, &mut bytes)?;
        self.memory.write(to, &bytes)
    }

    pub(super) fn fill(&mut self, to: u64, pattern: &[u8], times: u64) -> Option<()> {
        let bytes = (times <= MOST_BYTES).then(|| pattern.repeat(times as usize))?;
        self.memory.write(to, &bytes)
    }

    fn byte(&mut self, start: u64, offset: u64) -> Option<u8> {
        let address = start.checked_add(offset).filter(|_| offset < MOST_BYTES)?;
        Some(self.memory.load(address, 1)? as u8)
    }

    fn compare(&mut self, [a, b]: [u64; 2], length: u64, ends_at_zero: bool) -> Option<u64> {
        for offset in 0..length {
            let (a, b) = (self.byte(a, offset)?, self.byte(b, offset)?);
            if a != b || (ends_at_zero && a == 0) {
                return Some(u64::from(a).wrapping_sub(b.into()));
            }
        }
        Some(0)
    }

    /// The address of the first such byte, or else 0.
    fn find(&mut self, start: u64, length: u64, is_wanted: impl Fn(u8) -> bool) -> Option<u64> {
        for offset in 0..length {
            if is_wanted(self.byte(start, offset)?) {
                return Some(start + offset);
            }
        }
        Some(0)
    }
}
