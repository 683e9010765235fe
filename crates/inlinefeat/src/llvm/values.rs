//! Values in general, constants and globals.

use std::marker::PhantomData;
use std::ops::Deref;

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;
use llvm_sys::{LLVMLinkage, LLVMValueKind, LLVMVisibility};

use super::{
    Context, Function, Instruction, Opcode, Shape, Type, borrow_bytes, chain, take_message,
};

/// Equal handles are one value; LLVM keeps a single copy of each constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Value<'m>(pub(super) LLVMValueRef, PhantomData<&'m Context>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Instruction,
    Function,
    Variable,
    Alias,
    BlockAddress,
    Expression,
    Int,
    Float,
    Null,
    Undef,
    Poison,
    Other,
}

/// Declares a handle for a subclass of `Value`.
macro_rules! subclass {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) struct $name<'m>(pub(super) Value<'m>);

        impl<'m> Deref for $name<'m> {
            type Target = Value<'m>;
            fn deref(&self) -> &Value<'m> {
                &self.0
            }
        }
    };
}
pub(super) use subclass;

subclass!(Constant);
subclass!(
    /// A function, a variable or an alias.
    Global
);
subclass!(
    /// A `getelementptr`, as an instruction or as a constant.
    Gep
);

impl<'m> Value<'m> {
    pub(super) fn new(raw: LLVMValueRef) -> Self {
        Self(raw, PhantomData)
    }

    pub(super) fn raw(self) -> LLVMValueRef {
        self.0
    }

    pub(crate) fn ty(self) -> Type<'m> {
        Type::new(ffi!(LLVMTypeOf(self.0)))
    }

    pub(crate) fn class(self) -> Class {
        match ffi!(LLVMGetValueKind(self.0)) {
            LLVMValueKind::LLVMInstructionValueKind => Class::Instruction,
            LLVMValueKind::LLVMFunctionValueKind => Class::Function,
            LLVMValueKind::LLVMGlobalVariableValueKind => Class::Variable,
            LLVMValueKind::LLVMGlobalAliasValueKind => Class::Alias,
            LLVMValueKind::LLVMBlockAddressValueKind => Class::BlockAddress,
            LLVMValueKind::LLVMConstantExprValueKind => Class::Expression,
            LLVMValueKind::LLVMConstantIntValueKind => Class::Int,
            LLVMValueKind::LLVMConstantFPValueKind => Class::Float,
            LLVMValueKind::LLVMConstantPointerNullValueKind => Class::Null,
            LLVMValueKind::LLVMUndefValueValueKind => Class::Undef,
            LLVMValueKind::LLVMPoisonValueKind => Class::Poison,
            _ => Class::Other,
        }
    }

    pub(crate) fn name(self) -> &'m [u8] {
        borrow_bytes(|length| ffi!(LLVMGetValueName2(self.0, length)))
    }

    /// As in a `.ll` file. Slow: LLVM numbers the whole module first.
    pub(crate) fn print(self) -> String {
        take_message(ffi!(LLVMPrintValueToString(self.0)))
    }

    /// One for each use.
    pub(crate) fn users(self) -> impl Iterator<Item = Self> {
        chain(ffi!(LLVMGetFirstUse(self.0)), LLVMGetNextUse)
            .map(|link| Self::new(ffi!(LLVMGetUser(link))))
    }

    /// The opcode of an instruction or of a constant expression.
    pub(crate) fn opcode(self) -> Option<Opcode> {
        match self.class() {
            Class::Instruction => Some(ffi!(LLVMGetInstructionOpcode(self.0))),
            Class::Expression => Some(ffi!(LLVMGetConstOpcode(self.0))),
            _ => None,
        }
    }

    /// Of an instruction or a constant expression; any other value has none.
    pub(crate) fn operands(self) -> impl ExactSizeIterator<Item = Self> {
        let has_any = matches!(self.class(), Class::Instruction | Class::Expression);
        self.first_operands(if has_any {
            ffi!(LLVMGetNumOperands(self.0)) as u32
        } else {
            0
        })
    }

    pub(super) fn first_operands(self, count: u32) -> impl ExactSizeIterator<Item = Self> {
        (0..count).map(move |index| Self::new(ffi!(LLVMGetOperand(self.0, index))))
    }

    pub(crate) fn is_block(self) -> bool {
        ffi!(LLVMValueIsBasicBlock(self.0)) != 0
    }

    pub(crate) fn as_constant(self) -> Option<Constant<'m>> {
        (ffi!(LLVMIsConstant(self.0)) != 0).then_some(Constant(self))
    }

    pub(crate) fn as_global(self) -> Option<Global<'m>> {
        (!ffi!(LLVMIsAGlobalValue(self.0)).is_null()).then_some(Global(self))
    }

    pub(crate) fn as_function(self) -> Option<Function<'m>> {
        (self.class() == Class::Function).then_some(Function(self))
    }

    pub(crate) fn as_instruction(self) -> Option<Instruction<'m>> {
        (self.class() == Class::Instruction).then(|| Instruction::new(self.0))
    }

    pub(crate) fn as_gep(self) -> Option<Gep<'m>> {
        (self.opcode() == Some(Opcode::LLVMGetElementPtr)).then_some(Gep(self))
    }

    /// A literal scalar integer of at most 64 bits, extended by its sign.
    pub(crate) fn as_i64(self) -> Option<i64> {
        (self.class() == Class::Int && matches!(self.ty().shape(), Shape::Int(..=64)))
            .then(|| ffi!(LLVMConstIntGetSExtValue(self.0)))
    }
}

impl Constant<'_> {
    /// All bits are zero.
    pub(crate) fn is_zero(self) -> bool {
        ffi!(LLVMIsNull(self.raw())) != 0
    }

    /// A floating-point literal, if a double holds it exactly.
    pub(crate) fn as_f64(self) -> Option<f64> {
        if self.class() != Class::Float {
            return None;
        }
        let mut is_rounded = 0;
        let value = ffi!(LLVMConstRealGetDouble(self.raw(), &mut is_rounded));
        (is_rounded == 0).then_some(value)
    }

    /// A lane of a vector, or a member of an aggregate.
    pub(crate) fn element(self, index: u32) -> Option<Self> {
        if !matches!(
            self.ty().shape(),
            Shape::Vector { .. } | Shape::Array(_) | Shape::Struct
        ) {
            return None;
        }
        let element = ffi!(LLVMGetAggregateElement(self.raw(), index));
        (!element.is_null()).then(|| Self(Value::new(element)))
    }
}

impl<'m> Global<'m> {
    fn linkage(self) -> LLVMLinkage {
        ffi!(LLVMGetLinkage(self.raw()))
    }

    pub(crate) fn is_declaration(self) -> bool {
        ffi!(LLVMIsDeclaration(self.raw())) != 0
    }

    pub(crate) fn is_local(self) -> bool {
        use LLVMLinkage::*;
        matches!(self.linkage(), LLVMInternalLinkage | LLVMPrivateLinkage)
    }

    pub(crate) fn is_link_once(self) -> bool {
        use LLVMLinkage::*;
        matches!(
            self.linkage(),
            LLVMLinkOnceAnyLinkage | LLVMLinkOnceODRLinkage
        )
    }

    pub(crate) fn is_available_externally(self) -> bool {
        self.linkage() == LLVMLinkage::LLVMAvailableExternallyLinkage
    }

    /// The linker may choose another definition, or none.
    pub(crate) fn is_interposable(self) -> bool {
        use LLVMLinkage::*;
        matches!(
            self.linkage(),
            LLVMWeakAnyLinkage
                | LLVMLinkOnceAnyLinkage
                | LLVMCommonLinkage
                | LLVMExternalWeakLinkage
        )
    }

    /// Known to lie in the same linked image as the code that names it.
    pub(crate) fn is_dso_local(self) -> bool {
        let is_visible =
            ffi!(LLVMGetVisibility(self.raw())) == LLVMVisibility::LLVMDefaultVisibility;
        if self.is_local()
            || (!is_visible && self.linkage() != LLVMLinkage::LLVMExternalWeakLinkage)
        {
            return true;
        }
        // The C API has no accessor for the keyword, so look for it among the first words.
        let text = self.print();
        let definition = text
            .lines()
            .find(|line| !line.is_empty() && !line.starts_with(';'));
        // A variable's name comes first, and may hold anything but a quotation mark.
        let after_name = definition.and_then(|line| match line.as_bytes() {
            [b'@', b'"', ..] => Some(line[2..].split_once("\" = ")?.1),
            [b'@', ..] => Some(line.split_once(" = ")?.1),
            _ => Some(line),
        });
        after_name.is_some_and(|words| words.split(' ').take(3).any(|word| word == "dso_local"))
    }

    pub(crate) fn aliasee(self) -> Option<Value<'m>> {
        (self.class() == Class::Alias).then(|| Value::new(ffi!(LLVMAliasGetAliasee(self.raw()))))
    }

    pub(crate) fn value_type(self) -> Type<'m> {
        Type::new(ffi!(LLVMGlobalGetValueType(self.raw())))
    }

    /// A variable's stated alignment in bytes, or 0.
    pub(crate) fn alignment(self) -> u32 {
        if self.class() == Class::Variable {
            ffi!(LLVMGetAlignment(self.raw()))
        } else {
            0
        }
    }
}

impl<'m> Gep<'m> {
    pub(crate) fn is_inbounds(self) -> bool {
        ffi!(LLVMIsInBounds(self.raw())) != 0
    }

    pub(crate) fn source_type(self) -> Type<'m> {
        Type::new(ffi!(LLVMGetGEPSourceElementType(self.raw())))
    }

    pub(crate) fn pointer(self) -> Value<'m> {
        Value::new(ffi!(LLVMGetOperand(self.raw(), 0)))
    }
}
