//! A machine instruction, as far as a model of its cost needs to know it.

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
    /// Its place in [`Cfg::blocks`](crate::Cfg::blocks).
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
