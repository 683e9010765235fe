//! The graph of one function.

use crate::{FuncId, Instruction};

/// The basic blocks that a function's entry can reach, those of its `.cold` part included.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cfg {
    /// The entry, then the others by rising address, then the empty ones. There is at least one.
    pub blocks: Vec<Block>,
    /// Places in `blocks`, as source and target. Sorted, and none is repeated.
    pub edges: Vec<(usize, usize)>,
    /// The instructions of all blocks, by rising address.
    pub instructions: Vec<Instruction>,
}

/// Instructions that run one after another. A call ends a block only if it does not return, or
/// if an exception from it lands in this function.
///
/// A jump that leaves the function only sometimes leads to an *empty* block, which holds the tail
/// call. So control leaves exactly at the blocks without successors.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Block {
    /// Where it starts. For an empty block, where the jump is.
    pub address: u64,
    /// Its length in bytes.
    pub size: u64,
    /// How many instructions it has.
    pub instructions: u32,
    /// Its calls, in order.
    pub calls: Vec<CallSite>,
    /// It ends in a trap, or in a call that does not return.
    pub is_dead_end: bool,
    /// The unwinder enters it. Its predecessors end in the calls that may throw.
    pub is_landing_pad: bool,
    /// It lies in a `.cold` part.
    pub is_cold: bool,
}

/// A call, or a jump to another function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallSite {
    /// Where the instruction starts.
    pub address: u64,
    /// Where the instruction ends.
    pub return_address: u64,
    /// What it calls.
    pub target: Callee,
    /// It is a jump, so the callee returns to this function's caller.
    pub is_tail: bool,
}

/// The target of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Callee {
    /// A function of this file, perhaps by way of the global offset table or a register.
    Direct(FuncId),
    /// A function of another file, or code without a symbol.
    Outside,
    /// Known only at run time.
    Indirect,
}

impl Cfg {
    /// The place in [`instructions`](Self::instructions) of the one that covers an address.
    pub fn instruction_at(&self, address: u64) -> Option<usize> {
        let place = self
            .instructions
            .partition_point(|instruction| instruction.end() <= address);
        (self.instructions.get(place)?.address <= address).then_some(place)
    }

    /// The block that covers an address.
    pub fn block_at(&self, address: u64) -> Option<usize> {
        Some(self.instructions[self.instruction_at(address)?].block as usize)
    }

    /// The instructions of one block.
    pub fn instructions_of(&self, block: usize) -> &[Instruction] {
        let block = &self.blocks[block];
        let first = self.instruction_at(block.address).unwrap_or(0);
        &self.instructions[first..][..block.instructions as usize]
    }
}
