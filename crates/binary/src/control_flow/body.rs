//! The decoded instructions of a function, together with those of its `.cold` part.

use super::landing_pads::{self, Covered};
use crate::step::Step;
use crate::{ControlFlow, FuncId, x86};

const COLD: &str = ".cold";

pub(super) struct Body {
    /// The function, then its cold part if it has one.
    pub(super) parts: Vec<FuncId>,
    /// By rising address.
    pub(super) steps: Vec<Step>,
    pub(super) entry: usize,
    /// Where the function proper ends.
    pub(super) end: u64,
    /// By rising address.
    covered: Vec<Covered>,
}

impl Body {
    pub(super) fn decode(flow: &ControlFlow, id: FuncId) -> Self {
        let binary = flow.binary;
        let parts: Vec<_> = std::iter::once(id).chain(flow.cold_part(id)).collect();
        let mut by_address = parts.clone();
        by_address.sort();
        let steps: Vec<_> = by_address
            .iter()
            .flat_map(|&part| x86::steps(binary.code(part), binary.function(part).address))
            .collect();
        let function = binary.function(id);
        let mut covered: Vec<_> = parts
            .iter()
            .flat_map(|&part| landing_pads::covered(flow, part))
            .collect();
        covered.sort_by_key(|covered| covered.calls.start);
        Self {
            entry: steps.partition_point(|step| step.instruction.address < function.address),
            end: function.end(),
            parts,
            steps,
            covered,
        }
    }

    /// The step that starts at an address.
    pub(super) fn at(&self, address: u64) -> Option<usize> {
        self.steps
            .binary_search_by_key(&address, |step| step.instruction.address)
            .ok()
    }

    /// The step that control falls into. None does from one part to the other.
    pub(super) fn after(&self, step: usize) -> Option<usize> {
        let next = step + 1;
        (next < self.steps.len() && self.is_cold(next) == self.is_cold(step)).then_some(next)
    }

    pub(super) fn is_cold(&self, step: usize) -> bool {
        step < self.entry || self.steps[step].instruction.address >= self.end
    }

    /// Where an exception from the call at this step lands.
    pub(super) fn landing_pad(&self, step: usize) -> Option<usize> {
        let address = self.steps[step].instruction.address;
        let after = self
            .covered
            .partition_point(|covered| covered.calls.start <= address);
        let covered = self.covered[..after].last()?;
        self.at(covered.pad)
            .filter(|_| covered.calls.contains(&address))
    }
}

impl ControlFlow<'_> {
    /// The function that a `.cold` part was split from. Any other function owns itself.
    pub fn owner(&self, id: FuncId) -> FuncId {
        let names = self.binary.function(id).names();
        names
            .filter_map(|name| name.strip_suffix(COLD))
            .flat_map(|stem| self.binary.named(stem))
            .copied()
            .find(|&owner| self.cold_part(owner) == Some(id))
            .unwrap_or(id)
    }

    fn cold_part(&self, id: FuncId) -> Option<FuncId> {
        let binary = self.binary;
        let function = binary.function(id);
        let found = function.names().find_map(|name| {
            match (binary.named(name), binary.named(&format!("{name}{COLD}"))) {
                (_, []) => None,
                ([_], &[part]) => Some(part),
                // Static functions of different files share the name.
                (_, parts) => (binary.references(id).into_iter())
                    .find(|target| parts.binary_search(target).is_ok()),
            }
        });
        found.filter(|&part| {
            let part = binary.function(part);
            part.end() <= function.address || function.end() <= part.address
        })
    }
}
