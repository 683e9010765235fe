//! An independent checker of what must hold between the features of any call. It shares no
//! code with the walk, and states its numbers afresh.

use crate::Feature::*;
use crate::{Cost, Feature};

/// A rule that a [`Cost`] breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Violation {
    /// A feature has a value that it can never have.
    #[error("{} cannot be {value}", .feature.name())]
    Value {
        /// Which one.
        feature: Feature,
        /// What it is.
        value: i32,
    },
    /// Features contradict each other.
    #[error("it must hold that {0}")]
    Relation(&'static str),
}

fn is_possible(feature: Feature, value: i32) -> bool {
    let is_count_of = |unit: i32| value >= 0 && value % unit == 0;
    match feature {
        SroaSavings
        | SroaLosses
        | CallArgumentSetup
        | LoweredCallArgSetup
        | UnsimplifiedCommonInstructions => is_count_of(5),
        CallPenalty | NumLoops => is_count_of(25),
        LoadRelativeIntrinsic => is_count_of(15),
        IndirectCallPenalty => value == 0,
        JumpTablePenalty => value == 0 || (is_count_of(5) && value >= 30),
        CaseClusterPenalty => value % 10 == 0,
        SwitchDefaultDestPenalty => is_count_of(10),
        SwitchPenalty => value == 0 || (is_count_of(10) && value >= 50),
        LoadElimination
        | DeadBlocks
        | SimplifiedInstructions
        | ConstantArgs
        | ConstantOffsetPtrArgs
        | NestedInlines => value >= 0,
        CallsiteCost => value <= -30 && value % 5 == 0,
        ColdCcPenalty | LastCallToStaticBonus | IsMultipleBlocks => matches!(value, 0 | 1),
        NestedInlineCostEstimate => true,
        Threshold => value <= 14,
    }
}

/// Finds the first rule that the features and the scalar cost break.
pub fn check(cost: &Cost) -> Result<(), Violation> {
    if let Some(&feature) = Feature::ALL
        .iter()
        .find(|&&feature| !is_possible(feature, cost.features[feature]))
    {
        return Err(Violation::Value {
            feature,
            value: cost.features[feature],
        });
    }
    let of = |feature: Feature| i64::from(cost.features[feature]);
    let (free, charged) = (
        of(SimplifiedInstructions),
        of(UnsimplifiedCommonInstructions) / 5,
    );
    let credited = (of(SroaSavings) + of(SroaLosses)) / 5;
    let parts = [
        SroaLosses,
        CallPenalty,
        CallArgumentSetup,
        LoadRelativeIntrinsic,
        LoweredCallArgSetup,
        JumpTablePenalty,
        CaseClusterPenalty,
        SwitchDefaultDestPenalty,
        SwitchPenalty,
        UnsimplifiedCommonInstructions,
        NumLoops,
        CallsiteCost,
    ];
    let sum = parts.map(of).iter().sum::<i64>() + 2000 * of(ColdCcPenalty);
    let estimate = i64::from(cost.estimate)
        .checked_div(cost.multiplier.into())
        .unwrap_or(sum);
    // A switch without cases overflows the scalar cost.
    let has_overflowed = estimate > i64::from(i32::MAX / 2);
    let repeated_loads = if of(LoadElimination) == 1 {
        free - credited
    } else {
        0
    };
    let rules = [
        (
            credited <= free,
            "each credited use of a stack slot is a free instruction",
        ),
        (
            credited == 0 || of(ConstantOffsetPtrArgs) > 0,
            "a stack slot is passed as a pointer with a base",
        ),
        (
            of(SroaLosses) == 0 || of(LoadElimination) == 1,
            "losing a stack slot clobbers memory",
        ),
        (
            of(LoadElimination) <= (free - credited).max(1),
            "each repeated load is a free instruction",
        ),
        (
            of(CallPenalty) / 25
                + of(LoadRelativeIntrinsic) / 15
                + of(NestedInlines)
                + of(SwitchDefaultDestPenalty) / 10
                <= charged,
            "each penalty belongs to a charged instruction",
        ),
        (
            of(LoweredCallArgSetup) == 0 || charged > 0,
            "arguments belong to a charged call",
        ),
        (
            3 * of(SwitchDefaultDestPenalty) <= of(JumpTablePenalty),
            "each range check has a jump table",
        ),
        (
            of(JumpTablePenalty) + of(SwitchPenalty) == 0 || of(IsMultipleBlocks) == 1,
            "a switch with cases is a branch",
        ),
        (
            of(NestedInlines) > 0 || of(NestedInlineCostEstimate) == 0,
            "a nested cost has a nested call",
        ),
        (
            of(Threshold) >= 7 - 2 * (free + charged) || free + charged == 0,
            "each visited block has an instruction",
        ),
        (
            of(NestedInlines) > 0 || estimate >= sum - 15_000 * of(LastCallToStaticBonus),
            "the scalar cost is at least the sum of its parts, less the bonus",
        ),
        (
            has_overflowed || estimate <= sum + 5 * repeated_loads,
            "the scalar cost is at most the sum of its parts and the repeated loads",
        ),
    ];
    match rules.into_iter().find(|&(holds, _)| !holds) {
        Some((_, rule)) => Err(Violation::Relation(rule)),
        None => Ok(()),
    }
}
