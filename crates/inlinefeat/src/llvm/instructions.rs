//! Instructions. An accessor for one kind gives nothing, or false, for the others.

use std::ops::Deref;

use llvm_sys::LLVMAtomicOrdering::*;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;
pub(crate) use llvm_sys::{LLVMIntPredicate as Predicate, LLVMOpcode as Opcode};

use super::{Block, Call, Constant, Type, Value};
use Opcode::*;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction<'m> {
    value: Value<'m>,
    opcode: Opcode,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct FastMath {
    pub(crate) no_nans: bool,
    pub(crate) no_infinities: bool,
    pub(crate) no_signed_zeros: bool,
    pub(crate) may_reassociate: bool,
}

impl<'m> Deref for Instruction<'m> {
    type Target = Value<'m>;
    fn deref(&self) -> &Value<'m> {
        &self.value
    }
}

impl<'m> Instruction<'m> {
    pub(super) fn new(raw: LLVMValueRef) -> Self {
        Self {
            value: Value::new(raw),
            opcode: ffi!(LLVMGetInstructionOpcode(raw)),
        }
    }

    pub(crate) fn opcode(self) -> Opcode {
        self.opcode
    }

    pub(crate) fn operands(self) -> impl ExactSizeIterator<Item = Value<'m>> {
        self.first_operands(ffi!(LLVMGetNumOperands(self.raw())) as u32)
    }

    pub(crate) fn block(self) -> Block<'m> {
        Block::new(ffi!(LLVMGetInstructionParent(self.raw())))
    }

    pub(crate) fn as_call(self) -> Option<Call<'m>> {
        matches!(self.opcode, LLVMCall | LLVMInvoke | LLVMCallBr).then_some(Call(self.value))
    }

    pub(crate) fn is_terminator(self) -> bool {
        !ffi!(LLVMIsATerminatorInst(self.raw())).is_null()
    }

    pub(crate) fn has_metadata(self, kind: u32) -> bool {
        !ffi!(LLVMGetMetadata(self.raw(), kind)).is_null()
    }

    /// The constants in an attached node such as `!range`.
    pub(crate) fn metadata_constants(self, kind: u32) -> Vec<Constant<'m>> {
        let node = ffi!(LLVMGetMetadata(self.raw(), kind));
        let count = if node.is_null() {
            0
        } else {
            ffi!(LLVMGetMDNodeNumOperands(node))
        };
        let operands = Value::new(node).first_operands(count);
        operands
            .filter(|operand| !operand.raw().is_null())
            .filter_map(Value::as_constant)
            .collect()
    }

    pub(crate) fn allocated_type(self) -> Option<Type<'m>> {
        (self.opcode == LLVMAlloca).then(|| Type::new(ffi!(LLVMGetAllocatedType(self.raw()))))
    }

    /// A load or store that is neither volatile nor atomic.
    pub(crate) fn is_simple_access(self) -> bool {
        matches!(self.opcode, LLVMLoad | LLVMStore)
            && ffi!(LLVMGetVolatile(self.raw())) == 0
            && ffi!(LLVMGetOrdering(self.raw())) == LLVMAtomicOrderingNotAtomic
    }

    /// A load or store that is not volatile, and at most `unordered`.
    pub(crate) fn is_unordered_access(self) -> bool {
        matches!(self.opcode, LLVMLoad | LLVMStore)
            && ffi!(LLVMGetVolatile(self.raw())) == 0
            && matches!(
                ffi!(LLVMGetOrdering(self.raw())),
                LLVMAtomicOrderingNotAtomic | LLVMAtomicOrderingUnordered
            )
    }

    pub(crate) fn int_predicate(self) -> Option<Predicate> {
        (self.opcode == LLVMICmp).then(|| ffi!(LLVMGetICmpPredicate(self.raw())))
    }

    /// The outcomes for which an `fcmp` is true, as bits: equal 1, greater 2, less 4, unordered 8.
    pub(crate) fn float_predicate(self) -> Option<u32> {
        (self.opcode == LLVMFCmp).then(|| ffi!(LLVMGetFCmpPredicate(self.raw())) as u32)
    }

    pub(crate) fn has_nuw(self) -> bool {
        matches!(self.opcode, LLVMAdd | LLVMSub | LLVMMul | LLVMShl)
            && ffi!(LLVMGetNUW(self.raw())) != 0
    }

    pub(crate) fn has_nsw(self) -> bool {
        matches!(self.opcode, LLVMAdd | LLVMSub | LLVMMul | LLVMShl)
            && ffi!(LLVMGetNSW(self.raw())) != 0
    }

    pub(crate) fn is_exact(self) -> bool {
        matches!(self.opcode, LLVMUDiv | LLVMSDiv | LLVMLShr | LLVMAShr)
            && ffi!(LLVMGetExact(self.raw())) != 0
    }

    pub(crate) fn fast_math(self) -> FastMath {
        let can_have = ffi!(LLVMCanValueUseFastMathFlags(self.raw())) != 0;
        let flags = if can_have {
            ffi!(LLVMGetFastMathFlags(self.raw()))
        } else {
            0
        };
        FastMath {
            no_nans: flags & llvm_sys::LLVMFastMathNoNaNs != 0,
            no_infinities: flags & llvm_sys::LLVMFastMathNoInfs != 0,
            no_signed_zeros: flags & llvm_sys::LLVMFastMathNoSignedZeros != 0,
            may_reassociate: flags & llvm_sys::LLVMFastMathAllowReassoc != 0,
        }
    }

    /// A phi's predecessors, in the order of its operands.
    pub(crate) fn incoming_blocks(self) -> impl Iterator<Item = Block<'m>> {
        let count = if self.opcode == LLVMPHI {
            ffi!(LLVMCountIncoming(self.raw()))
        } else {
            0
        };
        (0..count).map(move |index| Block::new(ffi!(LLVMGetIncomingBlock(self.raw(), index))))
    }

    /// A switch's values, in the order of the successors after the default.
    pub(crate) fn case_values(self) -> impl Iterator<Item = Constant<'m>> {
        let slots = if self.opcode == LLVMSwitch {
            ffi!(LLVMGetNumSuccessors(self.raw()))
        } else {
            0
        };
        (1..slots)
            .map(move |slot| Constant(Value::new(ffi!(LLVMGetSwitchCaseValue(self.raw(), slot)))))
    }

    /// The path to the member that an `extractvalue` or `insertvalue` names.
    pub(crate) fn member_path(self) -> &'m [u32] {
        if !matches!(self.opcode, LLVMExtractValue | LLVMInsertValue) {
            return &[];
        }
        let (start, count) = ffi!((LLVMGetIndices(self.raw()), LLVMGetNumIndices(self.raw())));
        // SAFETY: the instruction holds that many indices, and at least one.
        unsafe { std::slice::from_raw_parts(start, count as usize) }
    }

    /// A shuffle's choice for each lane; `None` is poison.
    pub(crate) fn shuffle_mask(self) -> impl Iterator<Item = Option<u32>> {
        let lanes = if self.opcode == LLVMShuffleVector {
            ffi!(LLVMGetNumMaskElements(self.raw()))
        } else {
            0
        };
        (0..lanes).map(move |lane| u32::try_from(ffi!(LLVMGetMaskValue(self.raw(), lane))).ok())
    }
}
