//! A function in the compact form that the walk reads: flat arrays, with values as indices.
//!
//! What most walks need is worked out once, here. What few need, such as the offset of a
//! GEP, is asked of the LLVM instruction that each entry keeps.

mod ephemeral;
mod loops;
mod lower;

use std::cell::OnceCell;
use std::ops::Range;

pub(crate) use lower::{Numbering, lower};
use smallvec::SmallVec;

use crate::callees::{Callee, Effects};
use crate::constants::ConstId;
use crate::llvm::{self, Function, Value};
use crate::x86::Lowering;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    /// The parameters come first, and then the instructions.
    Local(u32),
    Constant(ConstId),
    /// Metadata, inline assembly, or a constant whose value cannot matter.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    /// In the entry block, with a literal count. It has no operand.
    StaticAlloca {
        bytes: u32,
    },
    /// Any other.
    Alloca,
    /// Its predecessors are in [`Body::incoming`], from this index on.
    Phi {
        incoming: u32,
    },
    Gep,
    BitCast,
    /// `ptrtoint` or `inttoptr`.
    PointerCast {
        keeps_place: bool,
        is_free: bool,
    },
    Cast {
        is_expensive: bool,
        is_free: bool,
    },
    /// A binary operator or `fneg`.
    Arithmetic {
        is_expensive: bool,
    },
    Compare,
    Load {
        is_simple: bool,
    },
    Store {
        is_simple: bool,
    },
    ExtractValue,
    InsertValue,
    Select,
    /// An index into [`Body::calls`].
    Call(u32),
    Return,
    /// The operand is the condition, if there is one.
    Branch {
        is_implicit: bool,
    },
    /// The operands are the condition and then the cases' values.
    Switch {
        lowering: Lowering,
        is_default_unreachable: bool,
    },
    IndirectBranch,
    /// Goes on unwinding.
    Unwind,
    Other {
        is_free: bool,
    },
}

pub(crate) struct Instruction<'m> {
    pub(crate) source: llvm::Instruction<'m>,
    pub(crate) kind: Kind,
    operands: Range<u32>,
    pub(crate) is_vector: bool,
    /// Serves only an `llvm.assume`, or is a probe.
    pub(crate) is_skipped: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Call<'m> {
    pub(crate) source: llvm::Call<'m>,
    /// `None` for an indirect call, whose target is the last operand.
    pub(crate) callee: Option<Callee<'m>>,
    pub(crate) arguments: u32,
    pub(crate) effects: Effects,
}

pub(crate) struct Block<'m> {
    pub(crate) source: llvm::Block<'m>,
    pub(crate) instructions: Range<u32>,
    successors: Range<u32>,
    /// Successor slots that name it.
    pub(crate) incoming_edges: u32,
}

pub(crate) struct Parameter<'m> {
    pub(crate) source: Value<'m>,
    /// False if it is only stored, returned or passed on. Its value then cannot matter, so
    /// calls that differ only there share a walk.
    pub(crate) is_inspected: bool,
    pub(crate) is_compared: bool,
    pub(crate) is_pointer: bool,
}

pub(crate) struct Body<'m> {
    pub(crate) function: Function<'m>,
    /// The module names the function only once.
    pub(crate) is_used_once: bool,
    pub(crate) parameters: SmallVec<[Parameter<'m>; 3]>,
    pub(crate) blocks: SmallVec<[Block<'m>; 1]>,
    pub(crate) instructions: Vec<Instruction<'m>>,
    pub(crate) calls: Vec<Call<'m>>,
    pub(crate) incoming: Vec<u32>,
    pub(crate) has_block_address: bool,
    operands: Vec<Operand>,
    successors: Vec<u32>,
    loop_headers: OnceCell<Vec<u32>>,
}

impl<'m> Body<'m> {
    pub(crate) fn operands(&self, instruction: &Instruction) -> &[Operand] {
        &self.operands[instruction.operands.start as usize..instruction.operands.end as usize]
    }

    pub(crate) fn successors(&self, block: u32) -> &[u32] {
        let slots = &self.blocks[block as usize].successors;
        &self.successors[slots.start as usize..slots.end as usize]
    }

    pub(crate) fn locals(&self) -> usize {
        self.parameters.len() + self.instructions.len()
    }

    /// The result of the instruction at this position.
    pub(crate) fn local(&self, position: u32) -> u32 {
        self.parameters.len() as u32 + position
    }

    /// The position of the instruction whose result this is.
    pub(crate) fn position(&self, operand: Operand) -> Option<usize> {
        match operand {
            Operand::Local(local) => (local as usize).checked_sub(self.parameters.len()),
            _ => None,
        }
    }

    pub(crate) fn definition(&self, operand: Operand) -> Option<&Instruction<'m>> {
        Some(&self.instructions[self.position(operand)?])
    }

    /// The headers of the outermost natural loops.
    pub(crate) fn loop_headers(&self) -> &[u32] {
        self.loop_headers
            .get_or_init(|| loops::outermost_headers(self))
    }
}
