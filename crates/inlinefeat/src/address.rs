//! Pointer arithmetic: what a `getelementptr` adds, and what a pointer is an offset from.

use smallvec::SmallVec;

use crate::llvm::{Class, Context, Gep, Shape, Value};

/// The bytes that a GEP adds: a constant, and one stride for each unknown index.
pub(crate) struct Displacement {
    pub(crate) constant: i64,
    pub(crate) strides: SmallVec<[u64; 2]>,
}

impl Displacement {
    /// `indices` holds what is known of each index. `None` if a type has no fixed size.
    pub(crate) fn of(
        context: &Context,
        gep: Gep,
        indices: impl Iterator<Item = Option<i64>>,
    ) -> Option<Self> {
        let mut sum = Self {
            constant: 0,
            strides: SmallVec::new(),
        };
        let mut indexed = Shape::Array(gep.source_type());
        let mut ty = gep.source_type();
        for index in indices {
            let bytes;
            (ty, bytes) = match (indexed, index) {
                (Shape::Array(element) | Shape::Vector { element, .. }, Some(0)) => (element, 0),
                (Shape::Array(element) | Shape::Vector { element, .. }, _) => {
                    let stride = context.size_of(element)?;
                    sum.strides.extend(index.is_none().then_some(stride));
                    (element, stride.wrapping_mul(index.unwrap_or(0) as u64))
                }
                _ => context.field_of(ty, index? as u32)?,
            };
            sum.constant = sum.constant.wrapping_add(bytes as i64);
            indexed = ty.shape();
        }
        Some(sum)
    }

    pub(crate) fn fixed(self) -> Option<i64> {
        self.strides.is_empty().then_some(self.constant)
    }
}

/// A pointer as a base and the literal offsets that were added to it.
#[derive(Clone, Copy)]
pub(crate) struct Stripped<'m> {
    pub(crate) base: Value<'m>,
    pub(crate) offset: i64,
    /// Every GEP on the way was `inbounds`.
    pub(crate) is_inbounds: bool,
}

/// Unreachable code may hold a GEP that is its own base.
const MAX_STRIPPED: usize = 4096;

impl<'m> Stripped<'m> {
    /// Stops at the first value that is not a GEP with literal indices.
    pub(crate) fn of(context: &Context, pointer: Value<'m>) -> Self {
        let mut stripped = Self {
            base: pointer,
            offset: 0,
            is_inbounds: true,
        };
        for _ in 0..MAX_STRIPPED {
            let Some(gep) = stripped.base.as_gep() else {
                break;
            };
            let indices = gep.operands().skip(1).map(Value::as_i64);
            let Some(bytes) = Displacement::of(context, gep, indices).and_then(Displacement::fixed)
            else {
                break;
            };
            stripped = Self {
                base: gep.pointer(),
                offset: stripped.offset.wrapping_add(bytes),
                is_inbounds: stripped.is_inbounds && gep.is_inbounds(),
            };
        }
        stripped
    }

    /// The same, through aliases that the linker cannot replace.
    pub(crate) fn through_aliases(context: &Context, pointer: Value<'m>) -> Self {
        let mut outer = Self::of(context, pointer);
        // The verifier allows no cycle of aliases.
        while outer.base.class() == Class::Alias
            && let Some(global) = outer.base.as_global()
            && let Some(aliasee) = global.aliasee().filter(|_| !global.is_interposable())
        {
            let inner = Self::of(context, aliasee);
            outer = Self {
                base: inner.base,
                offset: outer.offset.wrapping_add(inner.offset),
                is_inbounds: outer.is_inbounds && inner.is_inbounds,
            };
        }
        outer
    }
}
