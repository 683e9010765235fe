//! Whether a `getelementptr` with a variable index fits in a memory operand.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::address::Displacement;
use crate::llvm::{Gep, Global};

/// The small code model leaves this much room after the last global.
const MAX_OFFSET_FROM_GLOBAL: i64 = 16 << 20;

pub(crate) struct Addressing<'m> {
    is_position_independent: bool,
    is_dso_local: FxHashMap<Global<'m>, bool>,
}

impl<'m> Addressing<'m> {
    pub(crate) fn new(is_position_independent: bool) -> Self {
        Self {
            is_position_independent,
            is_dso_local: FxHashMap::default(),
        }
    }

    pub(crate) fn fits(&mut self, gep: Gep<'m>, displacement: &Displacement) -> bool {
        let scale = match displacement
            .strides
            .iter()
            .skip_while(|&&stride| stride == 0)
            .collect::<SmallVec<[_; 2]>>()[..]
        {
            [] => 0,
            [&stride] => stride,
            _ => return false,
        };
        let offset = displacement.constant;
        let mut base = gep.pointer();
        // Visited code holds no GEP that is its own base.
        while let Some(inner) = base.as_gep().filter(|inner| {
            inner
                .operands()
                .skip(1)
                .all(|index| index.as_i64() == Some(0))
        }) {
            base = inner.pointer();
        }
        let Some(global) = base.as_global() else {
            return matches!(scale, 0 | 1 | 2 | 4 | 8) && i32::try_from(offset).is_ok();
        };
        let fits_directly = if self.is_position_independent {
            scale <= 1 && offset == 0
        } else {
            // The base register is spare, and can hold the index once more.
            matches!(scale, 0..=5 | 8 | 9)
                && (i32::MIN.into()..MAX_OFFSET_FROM_GLOBAL).contains(&offset)
        };
        // Any other global is reached through the global offset table.
        fits_directly
            && *self
                .is_dso_local
                .entry(global)
                .or_insert_with(|| global.is_dso_local())
    }
}
