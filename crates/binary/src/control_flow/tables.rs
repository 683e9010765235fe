//! Reads jump tables.
//!
//! Nothing states a table's length, and a bounds check is often missing: Rust has none in a
//! `match` on an enum, nor has a computed `goto`. So a table runs for as long as its entries lead
//! to instructions of the function, or until another table starts.

use std::collections::HashMap;

use super::body::Body;
use crate::x86::Use;
use crate::{ControlFlow, FuncId};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Table {
    pub(super) address: u64,
    /// What its 32-bit entries are added to. `None` if they are pointers.
    pub(super) relative_to: Option<u64>,
}

pub(super) struct Tables<'a> {
    flow: &'a ControlFlow<'a>,
    body: &'a Body,
    targets: HashMap<Table, Vec<usize>>,
    /// The addresses in each function's instructions, sorted.
    mentions: HashMap<FuncId, Vec<u64>>,
}

impl<'a> Tables<'a> {
    pub(super) fn new(flow: &'a ControlFlow, body: &'a Body) -> Self {
        Self {
            flow,
            body,
            targets: HashMap::new(),
            mentions: HashMap::new(),
        }
    }

    /// The steps that a table leads to. None if it is an array of pointers to functions.
    pub(super) fn targets(&mut self, table: Table) -> &[usize] {
        if !self.targets.contains_key(&table) {
            let targets = self.read(table);
            self.targets.insert(table, targets);
        }
        &self.targets[&table]
    }

    /// Where a jump of unknown origin may go: the labels that the function takes the address
    /// of, and the targets of the tables that it mentions but no jump was seen to use.
    pub(super) fn unclaimed_targets(&mut self) -> Vec<usize> {
        let body = self.body;
        let mut found = Vec::new();
        for &part in &body.parts {
            for address in self.mentions(part).to_vec() {
                found.extend(body.at(address).filter(|&step| step != body.entry));
                for relative_to in [Some(address), None] {
                    let table = Table {
                        address,
                        relative_to,
                    };
                    if !self.targets.contains_key(&table) {
                        found.extend(self.read(table));
                    }
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    fn read(&mut self, table: Table) -> Vec<usize> {
        let binary = self.flow.binary;
        let bytes = binary.bytes_from(table.address).unwrap_or_default();
        let width = if table.relative_to.is_some() { 4 } else { 8 };
        let mut targets = Vec::new();
        for (entry, slot) in bytes
            .chunks_exact(width)
            .zip((table.address..).step_by(width))
        {
            let stored = entry
                .iter()
                .rfold(0, |sum, &byte| sum << 8 | u64::from(byte));
            let (target, target_if_first) = match table.relative_to {
                Some(base) => {
                    let offset = i64::from(stored as i32);
                    (
                        base.wrapping_add_signed(offset),
                        slot.wrapping_add_signed(offset),
                    )
                }
                None => {
                    let pointer = self.flow.relocation(slot).unwrap_or(stored);
                    (pointer, pointer)
                }
            };
            let starts_another = slot != table.address
                && binary
                    .containing(target_if_first.wrapping_sub(1))
                    .map(|user| self.flow.owner(user))
                    .is_some_and(|user| self.mentions(user).binary_search(&slot).is_ok());
            // Cases that cannot happen lead to an empty block at the end of a part.
            let is_end = |&part: &FuncId| binary.function(part).end() == target;
            match self.body.at(target) {
                _ if starts_another => break,
                Some(step) if step != self.body.entry => targets.push(step),
                Some(_) if table.relative_to.is_some() => targets.push(self.body.entry),
                None if self.body.parts.iter().any(is_end) => {}
                _ => break,
            }
        }
        targets.sort_unstable();
        targets.dedup();
        targets
    }

    fn mentions(&mut self, id: FuncId) -> &[u64] {
        self.mentions.entry(id).or_insert_with(|| {
            let mut addresses = Vec::new();
            self.flow.binary.for_each_linked_field(id, |field| {
                if let Use::Address(address) | Use::Memory(address) = field.usage {
                    addresses.push(address.0);
                }
            });
            addresses.sort_unstable();
            addresses.dedup();
            addresses
        })
    }
}

impl ControlFlow<'_> {
    fn relocation(&self, slot: u64) -> Option<u64> {
        let found = self
            .relocated
            .binary_search_by_key(&slot, |(slot, _)| slot.0);
        found.ok().map(|place| self.relocated[place].1.0)
    }
}
