//! Folding an intrinsic whose arguments are all constants. The common ones on integers are
//! computed here, for speed alone.

use smallvec::SmallVec;

use super::{ConstId, Constants};
use crate::int::Int;
use crate::llvm::{Function, Instruction, Opcode};

impl<'m> Constants<'m> {
    pub(crate) fn fold_intrinsic(
        &mut self,
        call: Instruction<'m>,
        intrinsic: Function<'m>,
        arguments: &[ConstId],
    ) -> Option<ConstId> {
        let name = str::from_utf8(intrinsic.name())
            .ok()?
            .strip_prefix("llvm.")?;
        let stem = name.rsplit_once('.').map_or(name, |(stem, _type)| stem);
        let ints: Option<SmallVec<[Int; 3]>> = arguments.iter().map(|&id| self.int(id)).collect();
        if let Some(ints) = ints {
            if let Some(result) = on_integers(stem, &ints) {
                return Some(self.of_int(result));
            }
            if let (Some(operation), &[a, b]) = (stem.strip_suffix(".with.overflow"), &ints[..])
                && let Some((result, overflows)) = checked(operation, a, b)
            {
                let [result, overflows] =
                    [result, Int::bool(overflows)].map(|int| self.of_int(int));
                return Some(self.intern(self.context.pair(self.get(result), self.get(overflows))));
            }
        }
        self.fold_slowly(*intrinsic, call, arguments)
    }
}

/// `None` for what is not known here, and where the result may be poison.
fn on_integers(name: &str, arguments: &[Int]) -> Option<Int> {
    Some(match (name, arguments) {
        ("ctpop", &[a]) => a.with(a.unsigned().count_ones().into()),
        ("ctlz" | "cttz", &[a, is_poison]) if a.unsigned() == 0 => {
            (is_poison.unsigned() == 0).then(|| a.with(a.bits().into()))?
        }
        ("ctlz", &[a, _]) => a.with(a.leading_zeros().into()),
        ("cttz", &[a, _]) => a.with(a.unsigned().trailing_zeros().into()),
        ("bswap", &[a]) => a.with(a.unsigned().swap_bytes() >> (Int::MAX_BITS - a.bits())),
        ("abs", &[a, _]) if !a.is_signed_minimum() => a.with(a.signed().unsigned_abs()),
        ("umin", &[a, b]) => a.with(a.unsigned().min(b.unsigned())),
        ("umax", &[a, b]) => a.with(a.unsigned().max(b.unsigned())),
        ("smin", &[a, b]) => a.with(a.signed().min(b.signed()) as u128),
        ("smax", &[a, b]) => a.with(a.signed().max(b.signed()) as u128),
        ("usub.sat", &[a, b]) => a.with(a.unsigned().saturating_sub(b.unsigned())),
        ("uadd.sat", &[a, b]) => a.with(
            a.unsigned()
                .saturating_add(b.unsigned())
                .min(Int::mask(a.bits())),
        ),
        ("fshl" | "fshr", &[high, low, amount]) => {
            let amount = (amount.unsigned() % u128::from(high.bits())) as u32;
            let left = if name == "fshl" {
                amount
            } else {
                high.bits() - amount
            };
            high.with(
                high.unsigned().unbounded_shl(left)
                    | low.unsigned().unbounded_shr(high.bits() - left),
            )
        }
        _ => return None,
    })
}

/// The wrapped result of `uadd`, `smul` and the like, and whether it is not the true one.
fn checked(operation: &str, a: Int, b: Int) -> Option<(Int, bool)> {
    let (ua, ub, sa, sb) = (a.unsigned(), b.unsigned(), a.signed(), b.signed());
    let (opcode, unsigned, signed) = match operation.get(1..)? {
        "add" => (Opcode::LLVMAdd, ua.checked_add(ub), sa.checked_add(sb)),
        "sub" => (Opcode::LLVMSub, ua.checked_sub(ub), sa.checked_sub(sb)),
        "mul" => (Opcode::LLVMMul, ua.checked_mul(ub), sa.checked_mul(sb)),
        _ => return None,
    };
    let wrapped = a.binary(opcode, b)?;
    let is_true = if operation.starts_with('u') {
        unsigned == Some(wrapped.unsigned())
    } else {
        signed == Some(wrapped.signed())
    };
    Some((wrapped, !is_true))
}
