//! The constants of one analysis, numbered, and how they fold.
//!
//! Integer arithmetic and addresses are folded here, because the builder of the C API knows
//! no data layout. Floating point, vectors, poison and the rest go to LLVM.

mod fold;
mod intrinsics;
mod pointers;

use std::num::NonZeroU32;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::int::Int;
use crate::llvm::{Class, Constant, Context, Shape, Type, Value};

/// Equal ids are equal constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ConstId(NonZeroU32);

struct Entry<'m> {
    constant: Constant<'m>,
    class: Class,
    int: Option<Int>,
}

pub(crate) type Operands = SmallVec<[ConstId; 4]>;

pub(crate) struct Constants<'m> {
    pub(crate) context: &'m Context,
    entries: Vec<Entry<'m>>,
    ids: FxHashMap<Constant<'m>, ConstId>,
    ints: FxHashMap<Int, ConstId>,
    /// Answers of the slow folder, by the intrinsic or instruction and its operands.
    slow_folds: FxHashMap<(Value<'m>, Operands), Option<ConstId>>,
}

impl<'m> Constants<'m> {
    pub(crate) fn new(context: &'m Context) -> Self {
        Self {
            context,
            entries: Vec::new(),
            ids: FxHashMap::default(),
            ints: FxHashMap::default(),
            slow_folds: FxHashMap::default(),
        }
    }

    pub(crate) fn intern(&mut self, constant: Constant<'m>) -> ConstId {
        *self.ids.entry(constant).or_insert_with(|| {
            let class = constant.class();
            let int = match (class == Class::Int).then(|| constant.ty().shape()) {
                Some(Shape::Int(bits)) => self
                    .context
                    .wide_value(constant)
                    .map(|value| Int::new(bits, value)),
                _ => None,
            };
            let id = ConstId(NonZeroU32::MIN.saturating_add(self.entries.len() as u32));
            self.entries.push(Entry {
                constant,
                class,
                int,
            });
            id
        })
    }

    pub(crate) fn of_int(&mut self, int: Int) -> ConstId {
        if let Some(&id) = self.ints.get(&int) {
            return id;
        }
        let constant = self.context.int_type(int.bits()).int(int.signed());
        let id = self.intern(constant.expect("an integer type has integer constants"));
        self.ints.insert(int, id);
        id
    }

    /// An integer of this type, or a vector of equal ones.
    pub(crate) fn of_type(&mut self, ty: Type<'m>, value: i128) -> Option<ConstId> {
        Some(self.intern(ty.int(value)?))
    }

    fn entry(&self, id: ConstId) -> &Entry<'m> {
        &self.entries[id.0.get() as usize - 1]
    }

    pub(crate) fn get(&self, id: ConstId) -> Constant<'m> {
        self.entry(id).constant
    }

    pub(crate) fn class(&self, id: ConstId) -> Class {
        self.entry(id).class
    }

    /// A scalar integer of at most 128 bits.
    pub(crate) fn int(&self, id: ConstId) -> Option<Int> {
        self.entry(id).int
    }

    /// The same, or the integer in all lanes of a vector that are not poison.
    pub(crate) fn splat_int(&self, id: ConstId) -> Option<Int> {
        self.int(id).or_else(|| {
            let lane = self.splat(id)?;
            let Shape::Int(bits) = lane.ty().shape() else {
                return None;
            };
            Some(Int::new(bits, self.context.wide_value(lane)?))
        })
    }

    /// A scalar itself, or the value in all lanes of a vector that are not poison.
    pub(crate) fn splat(&self, id: ConstId) -> Option<Constant<'m>> {
        let constant = self.get(id);
        let Shape::Vector { lanes, .. } = constant.ty().shape() else {
            return Some(constant);
        };
        let mut defined = (0..lanes)
            .map(|lane| constant.element(lane))
            .filter(|lane| lane.is_none_or(|lane| lane.class() != Class::Poison));
        let first = defined.next()?;
        first.filter(|_| defined.all(|lane| lane == first))
    }

    /// As an index of a GEP, which has 64 bits.
    pub(crate) fn index(&self, id: ConstId) -> Option<i64> {
        self.splat_int(id).map(|int| int.signed() as i64)
    }
}
