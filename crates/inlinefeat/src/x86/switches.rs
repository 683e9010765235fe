//! How the code generator would lower a switch.

use super::{Cpu, POINTER_BITS};

/// For 1, 2 and 3 distinct targets, the fewest cases that are worth a bit test.
const MIN_BIT_TEST_CASES: [usize; 3] = [3, 5, 6];
const MIN_JUMP_TABLE_CASES: usize = 4;
const MIN_DENSITY_PERCENT: u128 = 10;
const MIN_DENSITY_PERCENT_FOR_SIZE: u128 = 40;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Lowering {
    JumpTable {
        entries: u32,
    },
    /// Groups of cases that one comparison tells apart.
    Comparisons {
        clusters: u32,
    },
}

impl Cpu {
    /// `values` are signed; `targets` holds the block of each case.
    pub(crate) fn lower_switch(
        &self,
        values: impl Iterator<Item = i128>,
        targets: &[u32],
    ) -> Lowering {
        let cases = targets.len();
        let (low, high) = values.fold((i128::MAX, i128::MIN), |(low, high), value| {
            (low.min(value), high.max(value))
        });
        let range = high.abs_diff(low).saturating_add(1);
        if range <= POINTER_BITS.into() {
            let mut distinct = targets.to_vec();
            distinct.sort_unstable();
            distinct.dedup();
            if MIN_BIT_TEST_CASES
                .get(distinct.len().wrapping_sub(1))
                .is_some_and(|&fewest| cases >= fewest)
            {
                return Lowering::Comparisons { clusters: 1 };
            }
        }
        let density = if self.optimises_for_size {
            MIN_DENSITY_PERCENT_FOR_SIZE
        } else {
            MIN_DENSITY_PERCENT
        };
        if self.allows_jump_tables
            && cases >= MIN_JUMP_TABLE_CASES
            && 100 * cases as u128 >= range.saturating_mul(density)
        {
            return Lowering::JumpTable {
                entries: range as u32,
            };
        }
        Lowering::Comparisons {
            clusters: cases as u32,
        }
    }
}
