//! The graph of one function.

use crate::FuncId;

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

/// One machine instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instruction {
    /// Where it starts.
    pub address: u64,
    /// Its length in bytes.
    pub length: u8,
    /// What it does.
    pub operation: Operation,
    /// It has a memory operand that it reads.
    pub loads: bool,
    /// It has a memory operand that it writes.
    pub stores: bool,
    /// Its place in [`Cfg::blocks`].
    pub block: u32,
}

/// Classes of instructions that take about the same time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// Copies an integer.
    Move,
    /// Any simple work on integers.
    Arithmetic,
    /// Only sets flags.
    Compare,
    /// Multiplies integers.
    Multiply,
    /// A division or a square root.
    Divide,
    /// Any other work on vectors or floating-point numbers.
    Vector,
    /// Saves a register on the stack.
    Push,
    /// Restores one.
    Pop,
    /// Does nothing.
    Padding,
    /// Loops over a string by itself.
    Repeat,
    /// An atomic update, a fence or a system call.
    Serialize,
    /// A conditional jump.
    Branch,
    /// An unconditional jump to a fixed address.
    Jump,
    /// A jump through a register or memory.
    IndirectJump,
    /// A call of a fixed address.
    Call,
    /// A call through a register or memory.
    IndirectCall,
    /// Returns to the caller.
    Return,
}

impl Instruction {
    /// The address just past its last byte.
    pub fn end(&self) -> u64 {
        self.address + u64::from(self.length)
    }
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
