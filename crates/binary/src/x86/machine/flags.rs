//! The flags that branches test.

use iced_x86::ConditionCode;

use super::{mask, signed};

#[derive(Clone, Copy, Default)]
pub(super) struct Flags {
    pub carry: bool,
    pub parity: bool,
    pub zero: bool,
    pub sign: bool,
    pub overflow: bool,
}

/// Of those five in `rflags`.
const BITS: [u32; 5] = [0, 2, 6, 7, 11];

impl Flags {
    pub(super) fn from_bits(bits: u64) -> Self {
        let [carry, parity, zero, sign, overflow] = BITS.map(|bit| bits >> bit & 1 == 1);
        Self {
            carry,
            parity,
            zero,
            sign,
            overflow,
        }
    }

    pub(super) fn to_bits(self) -> u64 {
        let all = [self.carry, self.parity, self.zero, self.sign, self.overflow];
        (all.into_iter().zip(BITS))
            .map(|(is_set, bit)| u64::from(is_set) << bit)
            .sum()
    }

    /// As a logical instruction leaves them.
    pub(super) fn of(result: u64, bytes: usize) -> Self {
        Self {
            parity: (result as u8).count_ones().is_multiple_of(2),
            zero: result & mask(bytes) == 0,
            sign: signed(result, bytes) < 0,
            ..Self::default()
        }
    }

    /// Of `a + b + carry` if `direction` is 1, and of `a - b - carry` if it is -1.
    pub(super) fn of_sum(
        a: u64,
        b: u64,
        carry: bool,
        direction: i128,
        bytes: usize,
    ) -> (u64, Self) {
        let sum = |a: i128, b: i128| a + direction * (b + i128::from(carry));
        let unsigned = sum((a & mask(bytes)).into(), (b & mask(bytes)).into());
        let result = unsigned as u64 & mask(bytes);
        let flags = Self {
            carry: unsigned != result.into(),
            overflow: sum(signed(a, bytes).into(), signed(b, bytes).into())
                != signed(result, bytes).into(),
            ..Self::of(result, bytes)
        };
        (result, flags)
    }

    pub(super) fn holds(self, condition: ConditionCode) -> bool {
        let is_less = self.sign != self.overflow;
        match condition {
            ConditionCode::None => true,
            ConditionCode::o => self.overflow,
            ConditionCode::no => !self.overflow,
            ConditionCode::b => self.carry,
            ConditionCode::ae => !self.carry,
            ConditionCode::e => self.zero,
            ConditionCode::ne => !self.zero,
            ConditionCode::be => self.carry || self.zero,
            ConditionCode::a => !(self.carry || self.zero),
            ConditionCode::s => self.sign,
            ConditionCode::ns => !self.sign,
            ConditionCode::p => self.parity,
            ConditionCode::np => !self.parity,
            ConditionCode::l => is_less,
            ConditionCode::ge => !is_less,
            ConditionCode::le => is_less || self.zero,
            ConditionCode::g => !(is_less || self.zero),
        }
    }
}
