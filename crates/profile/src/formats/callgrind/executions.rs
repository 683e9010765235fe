//! Exact executions of instructions and jumps, and what they mean for a control-flow graph.

use std::hash::Hash;

use binary::{Binary, Cfg, FuncId, Instruction, LinkAddress, Operation};
use rustc_hash::FxHashMap;

use crate::run::weighted;

/// How often each instruction of one binary ran, and each of its jumps was taken.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Executions {
    instructions: FxHashMap<LinkAddress, u64>,
    /// Calls are among them: callgrind takes a jump to a `.cold` part for one.
    transfers: FxHashMap<(LinkAddress, LinkAddress), u64>,
    /// By source alone, and to other files too.
    departures: FxHashMap<LinkAddress, u64>,
}

impl Executions {
    pub(super) fn add_instruction(&mut self, address: LinkAddress, count: u64) {
        raise(&mut self.instructions, address, count);
    }

    /// `to` is `None` outside the binary.
    pub(super) fn add_transfer(&mut self, from: LinkAddress, to: Option<LinkAddress>, count: u64) {
        raise(&mut self.departures, from, count);
        if let Some(to) = to {
            raise(&mut self.transfers, (from, to), count);
        }
    }

    /// From branch stacks. A *stretch* runs without a jump from its first address through its
    /// second, and there jumps to its third, or else out of the binary. Each comes with its count.
    #[doc(hidden)]
    pub fn of_stretches(binary: &Binary, stretches: &[(u64, u64, Option<u64>, u64)]) -> Self {
        let (flow, mut graphs) = (binary.control_flow(), FxHashMap::default());
        let mut all = Self::default();
        for &(first, last, next, count) in stretches {
            let Some(id) = binary
                .containing(first)
                .filter(|&id| binary.containing(last) == Some(id))
            else {
                continue;
            };
            all.add_transfer(LinkAddress(last), next.map(LinkAddress), count);
            let cfg = graphs.entry(id).or_insert_with(|| flow.of(flow.owner(id)));
            if let Some((first, last)) = cfg.instruction_at(first).zip(cfg.instruction_at(last)) {
                for instruction in cfg.instructions.get(first..=last).unwrap_or_default() {
                    all.add_instruction(LinkAddress(instruction.address), count);
                }
            }
        }
        all
    }

    /// Adds another run of the same binary.
    pub fn add(&mut self, other: &Self) {
        self.add_weighted(other, 1.0);
    }

    /// The same with its counts multiplied. None becomes 0.
    pub fn add_weighted(&mut self, other: &Self, weight: f64) {
        for (&address, &count) in &other.instructions {
            raise(&mut self.instructions, address, weighted(count, weight));
        }
        for (&ends, &count) in &other.transfers {
            raise(&mut self.transfers, ends, weighted(count, weight));
        }
        for (&from, &count) in &other.departures {
            raise(&mut self.departures, from, weighted(count, weight));
        }
    }

    /// Each address that ran, with how often, in no order.
    pub fn instructions(&self) -> impl Iterator<Item = (u64, u64)> {
        self.instructions.iter().map(|(&at, &count)| (at.0, count))
    }

    /// The source, target and count of each jump or call within the binary, in no order.
    #[doc(hidden)]
    pub fn transfers(&self) -> impl Iterator<Item = (u64, u64, u64)> {
        (self.transfers.iter()).map(|(&(from, to), &count)| (from.0, to.0, count))
    }

    pub(crate) fn departures_from(&self, address: u64) -> u64 {
        self.departures
            .get(&LinkAddress(address))
            .copied()
            .unwrap_or(0)
    }

    /// The functions in which something ran, by rising id.
    pub fn functions(&self, binary: &Binary) -> Vec<FuncId> {
        let mut ids: Vec<_> = (self.instructions.keys())
            .filter_map(|&address| binary.function_at(address))
            .collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// How often each block was entered.
    pub fn of_blocks(&self, cfg: &Cfg) -> Vec<u64> {
        let mut counts: Vec<_> = (0..cfg.blocks.len())
            .map(|block| {
                // Each round of a string instruction counts as an execution.
                let mut instructions = cfg.instructions_of(block).iter();
                let first = instructions.find(|one| one.operation != Operation::Repeat);
                first.map_or(0, |first| self.at(first))
            })
            .collect();
        for (&(_, target), count) in cfg.edges.iter().zip(self.of_edges(cfg)) {
            let instructions = cfg.instructions_of(target);
            if (instructions.iter()).all(|one| one.operation == Operation::Repeat) {
                counts[target] = counts[target].saturating_add(count);
            }
        }
        counts
    }

    /// How often each edge was followed. Callgrind does not tell which call an exception came
    /// from, so edges to landing pads get 0, and the call is taken to have returned.
    pub fn of_edges(&self, cfg: &Cfg) -> Vec<u64> {
        let mut counts = Vec::with_capacity(cfg.edges.len());
        for edges in cfg.edges.chunk_by(|a, b| a.0 == b.0) {
            let source = cfg.instructions_of(edges[0].0);
            let counted = source
                .iter()
                .rfind(|one| one.operation != Operation::Repeat);
            let total = counted.map_or(0, |one| self.at(one));
            let last = source[source.len() - 1];
            let from = LinkAddress(last.address);
            let departed = self.departures.get(&from).copied().unwrap_or(0);
            let returns = !cfg.blocks[edges[0].0].is_dead_end;
            counts.extend(edges.iter().map(|&(_, target)| {
                let target = cfg.blocks[target].address;
                let is_next = target == last.end();
                match last.operation {
                    Operation::Call | Operation::IndirectCall if !(is_next && returns) => 0,
                    Operation::IndirectJump => {
                        let taken = self.transfers.get(&(from, LinkAddress(target)));
                        taken.copied().unwrap_or(0)
                    }
                    Operation::Branch if edges.len() == 1 => total,
                    Operation::Branch if is_next => total.saturating_sub(departed),
                    Operation::Branch => departed,
                    _ => total,
                }
            }));
        }
        counts
    }

    fn at(&self, instruction: &Instruction) -> u64 {
        let address = LinkAddress(instruction.address);
        self.instructions.get(&address).copied().unwrap_or(0)
    }
}

fn raise<Key: Eq + Hash>(counts: &mut FxHashMap<Key, u64>, key: Key, by: u64) {
    let count = counts.entry(key).or_default();
    *count = count.saturating_add(by);
}
