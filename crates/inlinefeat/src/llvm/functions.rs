//! Functions, blocks, calls and attributes.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::LazyLock;

use llvm_sys::LLVMCallConv;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::values::subclass;
use super::{Class, Context, Global, Instruction, Type, Value, borrow_bytes, chain, take_message};

subclass!(Function);
subclass!(
    /// A `call`, an `invoke` or a `callbr`.
    Call
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Block<'m>(LLVMBasicBlockRef, PhantomData<&'m Context>);

impl<'m> Function<'m> {
    pub(crate) fn global(self) -> Global<'m> {
        Global(self.0)
    }

    pub(crate) fn is_intrinsic(self) -> bool {
        ffi!(LLVMGetIntrinsicID(self.raw())) != 0
    }

    /// An intrinsic of another release, which this one still does not take for a real call.
    pub(crate) fn has_reserved_name(self) -> bool {
        self.global().is_declaration() && self.name().starts_with(b"llvm.")
    }

    pub(crate) fn is_coldcc(self) -> bool {
        ffi!(LLVMGetFunctionCallConv(self.raw())) == LLVMCallConv::LLVMColdCallConv as u32
    }

    pub(crate) fn parameters(self) -> impl Iterator<Item = Value<'m>> {
        chain(ffi!(LLVMGetFirstParam(self.raw())), LLVMGetNextParam).map(Value::new)
    }

    pub(crate) fn blocks(self) -> impl Iterator<Item = Block<'m>> {
        chain(
            ffi!(LLVMGetFirstBasicBlock(self.raw())),
            LLVMGetNextBasicBlock,
        )
        .map(Block::new)
    }

    pub(crate) fn attributes(self, position: Position) -> Attributes<'m> {
        Attributes {
            owner: self.0,
            is_call: false,
            index: position.index(),
        }
    }
}

impl<'m> Block<'m> {
    pub(super) fn new(raw: LLVMBasicBlockRef) -> Self {
        Self(raw, PhantomData)
    }

    pub(crate) fn value(self) -> Value<'m> {
        Value::new(ffi!(LLVMBasicBlockAsValue(self.0)))
    }

    pub(crate) fn function(self) -> Function<'m> {
        Function(Value::new(ffi!(LLVMGetBasicBlockParent(self.0))))
    }

    pub(crate) fn instructions(self) -> impl Iterator<Item = Instruction<'m>> {
        chain(
            ffi!(LLVMGetFirstInstruction(self.0)),
            LLVMGetNextInstruction,
        )
        .map(Instruction::new)
    }

    /// The verifier has seen to it that there is one.
    pub(crate) fn terminator(self) -> Instruction<'m> {
        Instruction::new(ffi!(LLVMGetBasicBlockTerminator(self.0)))
    }

    /// One for each slot of the terminator.
    pub(crate) fn successors(self) -> impl ExactSizeIterator<Item = Self> {
        let terminator = ffi!(LLVMGetBasicBlockTerminator(self.0));
        (0..ffi!(LLVMGetNumSuccessors(terminator)))
            .map(move |slot| Self::new(ffi!(LLVMGetSuccessor(terminator, slot))))
    }

    pub(crate) fn has_address_taken(self) -> bool {
        self.value()
            .users()
            .any(|user| user.class() == Class::BlockAddress)
    }
}

impl<'m> Call<'m> {
    pub(crate) fn instruction(self) -> Instruction<'m> {
        Instruction::new(self.raw())
    }

    pub(crate) fn signature(self) -> Type<'m> {
        Type::new(ffi!(LLVMGetCalledFunctionType(self.raw())))
    }

    /// The function that the call names, unless their types differ.
    pub(crate) fn callee(self) -> Option<Function<'m>> {
        let callee = Value::new(ffi!(LLVMGetCalledValue(self.raw()))).as_function()?;
        (callee.global().value_type() == self.signature()).then_some(callee)
    }

    pub(crate) fn arguments(self) -> impl ExactSizeIterator<Item = Value<'m>> {
        self.first_operands(ffi!(LLVMGetNumArgOperands(self.raw())))
    }

    pub(crate) fn attributes(self, position: Position) -> Attributes<'m> {
        Attributes {
            owner: self.0,
            is_call: true,
            index: position.index(),
        }
    }

    pub(crate) fn bundle_tags(self) -> impl Iterator<Item = Vec<u8>> {
        (0..ffi!(LLVMGetNumOperandBundles(self.raw()))).map(move |index| {
            let bundle = ffi!(LLVMGetOperandBundleAtIndex(self.raw(), index));
            let tag = borrow_bytes(|length| ffi!(LLVMGetOperandBundleTag(bundle, length))).to_vec();
            ffi!(LLVMDisposeOperandBundle(bundle));
            tag
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Position {
    Function,
    Result,
    Parameter(usize),
}

impl Position {
    fn index(self) -> u32 {
        match self {
            Self::Function => llvm_sys::LLVMAttributeFunctionIndex,
            Self::Result => llvm_sys::LLVMAttributeReturnIndex,
            Self::Parameter(index) => index as u32 + 1,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Attribute {
    AllocSize,
    ByVal,
    Memory,
    MinSize,
    NoDuplicate,
    NonNull,
    NoUnwind,
    OptSize,
    Range,
    ReturnsTwice,
    WillReturn,
}

impl Attribute {
    fn kind(self) -> u32 {
        static KINDS: LazyLock<[u32; 11]> = LazyLock::new(|| {
            [
                "allocsize",
                "byval",
                "memory",
                "minsize",
                "noduplicate",
                "nonnull",
                "nounwind",
                "optsize",
                "range",
                "returns_twice",
                "willreturn",
            ]
            .map(|name| {
                ffi!(LLVMGetEnumAttributeKindForName(
                    name.as_ptr().cast(),
                    name.len()
                ))
            })
        });
        KINDS[self as usize]
    }
}

/// Equal attributes, with equal values, have equal ids.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct AttributeId<'m>(LLVMAttributeRef, PhantomData<&'m Context>);

/// The attributes at one position of a function or of a call.
#[derive(Clone, Copy)]
pub(crate) struct Attributes<'m> {
    owner: Value<'m>,
    is_call: bool,
    index: u32,
}

impl<'m> Attributes<'m> {
    fn find(self, attribute: Attribute) -> Option<LLVMAttributeRef> {
        let get = if self.is_call {
            LLVMGetCallSiteEnumAttribute
        } else {
            LLVMGetEnumAttributeAtIndex
        };
        Some(ffi!(get(self.owner.raw(), self.index, attribute.kind())))
            .filter(|found| !found.is_null())
    }

    fn count(self) -> usize {
        let count = if self.is_call {
            LLVMGetCallSiteAttributeCount
        } else {
            LLVMGetAttributeCountAtIndex
        };
        ffi!(count(self.owner.raw(), self.index)) as usize
    }

    pub(crate) fn is_empty(self) -> bool {
        self.count() == 0
    }

    pub(crate) fn ids(self) -> SmallVec<[AttributeId<'m>; 16]> {
        let list = if self.is_call {
            LLVMGetCallSiteAttributes
        } else {
            LLVMGetAttributesAtIndex
        };
        let mut ids: SmallVec<[_; 16]> =
            smallvec![AttributeId(std::ptr::null_mut(), PhantomData); self.count()];
        // SAFETY: there is room for all of them, and an id is laid out as the pointer that it holds.
        unsafe { list(self.owner.raw(), self.index, ids.as_mut_ptr().cast()) };
        ids
    }

    pub(crate) fn has(self, attribute: Attribute) -> bool {
        self.find(attribute).is_some()
    }

    pub(crate) fn number(self, attribute: Attribute) -> Option<u64> {
        let found = self.find(attribute)?;
        (ffi!(LLVMIsEnumAttribute(found)) != 0).then(|| ffi!(LLVMGetEnumAttributeValue(found)))
    }

    pub(crate) fn byval_type(self) -> Option<Type<'m>> {
        let found = self.find(Attribute::ByVal)?;
        Some(Type::new(ffi!(LLVMGetTypeAttributeValue(found))))
    }

    pub(crate) fn text(self, key: &str) -> Option<&'m str> {
        let get = if self.is_call {
            LLVMGetCallSiteStringAttribute
        } else {
            LLVMGetStringAttributeAtIndex
        };
        let found = ffi!(get(
            self.owner.raw(),
            self.index,
            key.as_ptr().cast(),
            key.len() as u32
        ));
        if found.is_null() {
            return None;
        }
        str::from_utf8(borrow_bytes(|length| {
            ffi!(LLVMGetStringAttributeValue(found, length))
        }))
        .ok()
    }

    /// Only promises not to write: each location of `memory(...)` has a read and a write bit.
    pub(crate) fn only_reads(self) -> bool {
        const WRITE_BITS: u64 = 0xaaaa_aaaa_aaaa_aaaa;
        self.number(Attribute::Memory)
            .is_some_and(|effects| effects & WRITE_BITS == 0)
    }

    /// The bounds of `range(...)`, of which the second is excluded.
    pub(crate) fn range(self) -> Option<(i128, i128)> {
        let range = self.find(Attribute::Range)?;
        // The C API has no accessor for them, so print a declaration that has nothing else.
        // SAFETY: the scratch module is ours alone, and is freed before the function returns.
        let text = unsafe {
            let context = LLVMGetValueContext(self.owner.raw());
            let scratch = LLVMModuleCreateWithNameInContext(c"".as_ptr(), context);
            let signature =
                LLVMFunctionType(LLVMInt8TypeInContext(context), std::ptr::null_mut(), 0, 0);
            let declaration = LLVMAddFunction(scratch, c"f".as_ptr(), signature);
            LLVMAddAttributeAtIndex(declaration, Position::Result.index(), range);
            let text = take_message(LLVMPrintValueToString(declaration));
            LLVMDisposeModule(scratch);
            text
        };
        let mut bounds = text
            .split([' ', ',', ')'])
            .filter_map(|word| word.parse().ok());
        bounds.next().zip(bounds.next())
    }
}
