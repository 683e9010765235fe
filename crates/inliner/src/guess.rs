//! Linear guesses at the bytes of a call, in hundredths of a byte.
//!
//! Trees are poor at sums and quotients, so they get these as further columns. The weights are
//! robust least-squares fits to the measurements of the built-in corpus. Model files refer to the
//! guesses by name, so a change here needs a new name.

use crate::question::Question;

/// An input, and what one unit of it adds to the caller's growth and to the callee's size.
const WEIGHTS: [(&str, i64, i64); 17] = [
    ("sroa_savings", -60, 38),
    ("sroa_losses", -33, 73),
    ("call_penalty", 18, 18),
    ("call_argument_setup", 109, 103),
    ("lowered_call_arg_setup", 79, 74),
    ("jump_table_penalty", 13, -30),
    ("case_cluster_penalty", 32, 43),
    ("switch_penalty", 58, 30),
    ("unsimplified_common_instructions", 63, 76),
    ("num_loops", 26, 10),
    ("dead_blocks", -137, 886),
    ("simplified_instructions", 97, 138),
    ("constant_args", -66, 89),
    ("constant_offset_ptr_args", -168, -360),
    ("callsite_cost", 25, -18),
    ("is_multiple_blocks", -786, -116),
    ("threshold", -112, -40),
];

/// What inlining adds to the caller.
pub(crate) fn growth(question: &Question) -> i64 {
    let terms = WEIGHTS.map(|(input, weight, _)| weight * question.get(input));
    124 + terms.iter().sum::<i64>()
}

/// The growth, less the call's share of the callee.
pub(crate) fn net(question: &Question) -> i64 {
    let terms = WEIGHTS.map(|(input, _, weight)| weight * question.get(input));
    let callee = terms.iter().sum::<i64>() - 556;
    growth(question) - callee / question.get("callee_users").max(1)
}

/// The same from the scalar cost alone, so that the comparison of [`Inputs`](crate::Inputs) is fair.
pub(crate) fn plain_net(question: &Question) -> i64 {
    let growth = 700 + 55 * question.plain_cost();
    growth - (growth + 2200) / question.get("callee_users").max(1)
}
