//! Types, and their sizes under the module's data layout.

use std::marker::PhantomData;

use llvm_sys::LLVMTypeKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMTypeRef;
use llvm_sys::target::{LLVMABISizeOfType, LLVMOffsetOfElement};

use super::Context;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Type<'m>(pub(super) LLVMTypeRef, PhantomData<&'m Context>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Float {
    Half,
    Brain,
    Single,
    Double,
    Extended,
    Quad,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape<'m> {
    Void,
    Int(u32),
    Float(Float),
    Pointer,
    Vector { lanes: u32, element: Type<'m> },
    Scalable,
    Array(Type<'m>),
    Struct,
    Other,
}

impl<'m> Type<'m> {
    pub(super) fn new(raw: LLVMTypeRef) -> Self {
        Self(raw, PhantomData)
    }

    pub(crate) fn shape(self) -> Shape<'m> {
        let element = || Self::new(ffi!(LLVMGetElementType(self.0)));
        match ffi!(LLVMGetTypeKind(self.0)) {
            LLVMVoidTypeKind => Shape::Void,
            LLVMIntegerTypeKind => Shape::Int(ffi!(LLVMGetIntTypeWidth(self.0))),
            LLVMHalfTypeKind => Shape::Float(Float::Half),
            LLVMBFloatTypeKind => Shape::Float(Float::Brain),
            LLVMFloatTypeKind => Shape::Float(Float::Single),
            LLVMDoubleTypeKind => Shape::Float(Float::Double),
            LLVMX86_FP80TypeKind => Shape::Float(Float::Extended),
            LLVMFP128TypeKind | LLVMPPC_FP128TypeKind => Shape::Float(Float::Quad),
            LLVMPointerTypeKind => Shape::Pointer,
            LLVMVectorTypeKind => Shape::Vector {
                lanes: ffi!(LLVMGetVectorSize(self.0)),
                element: element(),
            },
            LLVMScalableVectorTypeKind => Shape::Scalable,
            LLVMArrayTypeKind => Shape::Array(element()),
            LLVMStructTypeKind => Shape::Struct,
            _ => Shape::Other,
        }
    }

    /// A vector's element, or the type itself.
    pub(crate) fn scalar(self) -> Self {
        match self.shape() {
            Shape::Vector { element, .. } => element,
            _ => self,
        }
    }

    pub(crate) fn is_vector(self) -> bool {
        matches!(
            ffi!(LLVMGetTypeKind(self.0)),
            LLVMVectorTypeKind | LLVMScalableVectorTypeKind
        )
    }

    pub(crate) fn is_pointer(self) -> bool {
        ffi!(LLVMGetTypeKind(self.0)) == LLVMPointerTypeKind
    }

    pub(crate) fn address_space(self) -> Option<u32> {
        self.is_pointer()
            .then(|| ffi!(LLVMGetPointerAddressSpace(self.0)))
    }

    pub(crate) fn field(self, index: u32) -> Option<Self> {
        (self.shape() == Shape::Struct && index < ffi!(LLVMCountStructElementTypes(self.0)))
            .then(|| Self::new(ffi!(LLVMStructGetTypeAtIndex(self.0, index))))
    }

    /// LLVM aborts when asked for the size of any other type.
    fn has_fixed_size(self) -> bool {
        // A struct that holds a scalable vector holds nothing else.
        let mut innermost = self;
        loop {
            innermost = match (innermost.shape(), innermost.field(0)) {
                (Shape::Array(element), _) | (_, Some(element)) => element,
                (Shape::Scalable | Shape::Other, _) => return false,
                _ => return ffi!(LLVMTypeIsSized(self.0)) != 0,
            };
        }
    }
}

impl Context {
    /// Bytes from one element of an array to the next.
    pub(crate) fn size_of(&self, ty: Type) -> Option<u64> {
        ty.has_fixed_size()
            .then(|| ffi!(LLVMABISizeOfType(self.layout(), ty.0)))
    }

    /// A struct's field and its offset in bytes.
    pub(crate) fn field_of<'m>(&self, ty: Type<'m>, index: u32) -> Option<(Type<'m>, u64)> {
        let field = ty.field(index).filter(|_| ty.has_fixed_size())?;
        Some((field, ffi!(LLVMOffsetOfElement(self.layout(), ty.0, index))))
    }

    pub(crate) fn int_type(&self, bits: u32) -> Type<'_> {
        Type::new(ffi!(LLVMIntTypeInContext(self.raw, bits)))
    }
}
