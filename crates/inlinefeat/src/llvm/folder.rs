//! Making constants, and asking LLVM to fold them.

use std::ptr;

use llvm_sys::core::*;
use llvm_sys::error::LLVMConsumeError;
use llvm_sys::prelude::LLVMValueRef;
use llvm_sys::transforms::pass_builder::*;
use smallvec::SmallVec;

use super::{Class, Constant, Context, Instruction, Opcode, Predicate, Shape, Type, Value};
use Opcode::*;

const UNNAMED: *const std::ffi::c_char = c"".as_ptr();

fn constant<'m>(raw: LLVMValueRef) -> Constant<'m> {
    Constant(Value::new(raw))
}

/// What cannot be folded comes back from the builder as a loose instruction.
fn folded<'m>(built: LLVMValueRef) -> Option<Constant<'m>> {
    let result = Value::new(built).as_constant();
    if result.is_none() {
        ffi!(LLVMDeleteInstruction(built));
    }
    result
}

fn can_stand_in(instruction: Instruction, operands: &[Constant]) -> bool {
    let mut written = instruction.operands();
    operands
        .iter()
        .all(|operand| written.next().is_some_and(|old| old.ty() == operand.ty()))
}

impl<'m> Type<'m> {
    pub(crate) fn poison(self) -> Constant<'m> {
        constant(ffi!(LLVMGetPoison(self.0)))
    }

    /// An integer, or a vector of equal ones, extended by the sign of `value`.
    pub(crate) fn int(self, value: i128) -> Option<Constant<'m>> {
        let Shape::Int(bits) = self.scalar().shape() else {
            return None;
        };
        let words: SmallVec<[u64; 2]> = (0..bits.div_ceil(64))
            .map(|word| (value >> (64 * word).min(127)) as u64)
            .collect();
        let count = words.len() as u32;
        Some(self.splat(ffi!(LLVMConstIntOfArbitraryPrecision(
            self.scalar().0,
            count,
            words.as_ptr()
        ))))
    }

    /// A floating-point number, or a vector of equal ones.
    pub(crate) fn float(self, value: f64) -> Option<Constant<'m>> {
        matches!(self.scalar().shape(), Shape::Float(_))
            .then(|| self.splat(ffi!(LLVMConstReal(self.scalar().0, value))))
    }

    fn splat(self, scalar: LLVMValueRef) -> Constant<'m> {
        let Shape::Vector { lanes, .. } = self.shape() else {
            return constant(scalar);
        };
        constant(ffi!(LLVMConstVector(
            vec![scalar; lanes as usize].as_mut_ptr(),
            lanes
        )))
    }

    pub(crate) fn pointer_to(self, address: Constant<'m>) -> Option<Constant<'m>> {
        (self.is_pointer() && matches!(address.ty().shape(), Shape::Int(_)))
            .then(|| constant(ffi!(LLVMConstIntToPtr(address.raw(), self.0))))
    }
}

impl Context {
    pub(crate) fn pair<'m>(&'m self, first: Constant<'m>, second: Constant<'m>) -> Constant<'m> {
        let mut members = [first.raw(), second.raw()];
        constant(ffi!(LLVMConstStructInContext(
            self.raw,
            members.as_mut_ptr(),
            2,
            0
        )))
    }

    /// `base` plus bytes, spelled as LLVM's folder spells it.
    pub(crate) fn offset<'m>(
        &'m self,
        base: Constant<'m>,
        bytes: i64,
        is_inbounds: bool,
    ) -> Option<Constant<'m>> {
        let mut index = self.int_type(64).int(bytes.into())?.raw();
        let flags = match (is_inbounds, bytes >= 0) {
            (true, true) => llvm_sys::LLVMGEPFlagInBounds | llvm_sys::LLVMGEPFlagNUW,
            (true, false) => llvm_sys::LLVMGEPFlagInBounds,
            (false, _) => 0,
        };
        let byte = self.int_type(8).0;
        (base.ty().is_pointer()).then(|| {
            constant(ffi!(LLVMConstGEPWithNoWrapFlags(
                byte,
                base.raw(),
                &mut index,
                1,
                flags
            )))
        })
    }

    /// A literal integer of at most 128 bits, extended by zeros.
    pub(crate) fn wide_value(&self, int: Constant) -> Option<u128> {
        let (Class::Int, Shape::Int(bits @ ..=128)) = (int.class(), int.ty().shape()) else {
            return None;
        };
        let word = |value| u128::from(ffi!(LLVMConstIntGetZExtValue(value)));
        if bits <= 64 {
            return Some(word(int.raw()));
        }
        let low_word = |int: Constant| word(ffi!(LLVMConstTrunc(int.raw(), self.int_type(64).0)));
        let high = self.fold_binary(LLVMLShr, int, int.ty().int(64)?)?;
        Some(low_word(high) << 64 | low_word(int))
    }

    pub(crate) fn fold_binary<'m>(
        &self,
        opcode: Opcode,
        left: Constant<'m>,
        right: Constant<'m>,
    ) -> Option<Constant<'m>> {
        let fits = match left.ty().scalar().shape() {
            Shape::Int(_) => matches!(
                opcode,
                LLVMAdd
                    | LLVMSub
                    | LLVMMul
                    | LLVMUDiv
                    | LLVMSDiv
                    | LLVMURem
                    | LLVMSRem
                    | LLVMShl
                    | LLVMLShr
                    | LLVMAShr
                    | LLVMAnd
                    | LLVMOr
                    | LLVMXor
            ),
            Shape::Float(_) => {
                matches!(opcode, LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFRem)
            }
            _ => false,
        };
        if !fits || left.ty() != right.ty() {
            return None;
        }
        folded(ffi!(LLVMBuildBinOp(
            self.builder,
            opcode,
            left.raw(),
            right.raw(),
            UNNAMED
        )))
    }

    pub(crate) fn fold_icmp<'m>(
        &self,
        predicate: Predicate,
        left: Constant<'m>,
        right: Constant<'m>,
    ) -> Option<Constant<'m>> {
        if left.ty() != right.ty()
            || !matches!(left.ty().scalar().shape(), Shape::Int(_) | Shape::Pointer)
        {
            return None;
        }
        folded(ffi!(LLVMBuildICmp(
            self.builder,
            predicate,
            left.raw(),
            right.raw(),
            UNNAMED
        )))
    }

    /// What the instruction gives for these operands, as far as that needs no data layout.
    pub(crate) fn fold<'m>(
        &self,
        instruction: Instruction<'m>,
        operands: &[Constant<'m>],
    ) -> Option<Constant<'m>> {
        if !can_stand_in(instruction, operands) {
            return None;
        }
        let (builder, own) = (self.builder, instruction.raw());
        let mut operands: SmallVec<[_; 4]> = operands.iter().map(|operand| operand.raw()).collect();
        let is_cast = !ffi!(LLVMIsACastInst(own)).is_null();
        // SAFETY: the operands have the types of those of a verified instruction of this kind.
        folded(unsafe {
            match (
                instruction.opcode(),
                &mut operands[..],
                instruction.member_path(),
            ) {
                (opcode, &mut [a], _) if is_cast => {
                    LLVMBuildCast(builder, opcode, a, LLVMTypeOf(own), UNNAMED)
                }
                (LLVMFNeg, &mut [a], _) => LLVMBuildFNeg(builder, a, UNNAMED),
                (LLVMFCmp, &mut [a, b], _) => {
                    LLVMBuildFCmp(builder, LLVMGetFCmpPredicate(own), a, b, UNNAMED)
                }
                (LLVMSelect, &mut [a, b, c], _) => LLVMBuildSelect(builder, a, b, c, UNNAMED),
                (LLVMInsertValue, &mut [a, b], &[member]) => {
                    LLVMBuildInsertValue(builder, a, b, member, UNNAMED)
                }
                (LLVMGetElementPtr, [base, indices @ ..], _) => {
                    let (ty, flags) =
                        (LLVMGetGEPSourceElementType(own), LLVMGEPGetNoWrapFlags(own));
                    LLVMConstGEPWithNoWrapFlags(
                        ty,
                        *base,
                        indices.as_mut_ptr(),
                        indices.len() as u32,
                        flags,
                    )
                }
                _ => return None,
            }
        })
    }

    /// The same with all that LLVM's folder knows, which the C API offers only as a pass.
    /// A thousand times slower, so it is kept for rare instructions.
    pub(crate) fn fold_in_pass<'m>(
        &self,
        instruction: Instruction<'m>,
        operands: &[Constant<'m>],
    ) -> Option<Constant<'m>> {
        if !can_stand_in(instruction, operands)
            || instruction.is_terminator()
            || instruction.ty().shape() == Shape::Void
        {
            return None;
        }
        // SAFETY: the pass sees only a copy of the instruction, in a scratch module that is
        // freed here. A constant result belongs to the context, and outlives it.
        unsafe {
            let scratch = LLVMModuleCreateWithNameInContext(UNNAMED, self.raw);
            LLVMSetDataLayout(scratch, LLVMGetDataLayoutStr(self.module));
            let signature = LLVMFunctionType(instruction.ty().0, ptr::null_mut(), 0, 0);
            let function = LLVMAddFunction(scratch, c"fold".as_ptr(), signature);
            let builder = LLVMCreateBuilderInContext(self.raw);
            LLVMPositionBuilderAtEnd(
                builder,
                LLVMAppendBasicBlockInContext(self.raw, function, UNNAMED),
            );
            let copy = LLVMInstructionClone(instruction.raw());
            for (index, operand) in (0..).zip(operands) {
                LLVMSetOperand(copy, index, operand.raw());
            }
            LLVMInsertIntoBuilder(builder, copy);
            let exit = LLVMBuildRet(builder, copy);
            LLVMDisposeBuilder(builder);

            let options = LLVMCreatePassBuilderOptions();
            let error = LLVMRunPassesOnFunction(
                function,
                c"instsimplify".as_ptr(),
                ptr::null_mut(),
                options,
            );
            if !error.is_null() {
                LLVMConsumeError(error);
            }
            LLVMDisposePassBuilderOptions(options);
            let result = Value::new(LLVMGetOperand(exit, 0)).as_constant();
            LLVMDisposeModule(scratch);
            result
        }
    }
}
