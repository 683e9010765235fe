//! An instruction, in terms that belong to no instruction set.

use crate::Instruction;

pub(crate) struct Step {
    pub(crate) instruction: Instruction,
    pub(crate) control: Control,
    /// A register's new value, if it may be a step towards the target of a jump or call.
    pub(crate) assignment: Option<(u8, Assignment)>,
    /// One bit for each register that changes.
    pub(crate) overwritten: u16,
}

#[derive(Clone, Copy)]
pub(crate) enum Control {
    Next,
    Branch(u64),
    Jump(u64),
    IndirectJump(Operand),
    Call(Operand),
    Return,
    Trap,
}

#[derive(Clone, Copy)]
pub(crate) enum Assignment {
    Copy(Operand),
    Sum(Operand, Operand),
}

#[derive(Clone, Copy)]
pub(crate) enum Operand {
    Constant(u64),
    Register(u8),
    Memory {
        base: Option<u8>,
        index: Option<u8>,
        is_scaled: bool,
        displacement: u64,
        /// In bytes.
        width: u8,
    },
    Other,
}
