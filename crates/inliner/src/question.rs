//! What LLVM tells a policy about one call.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

/// LLVM 22's names: the 25 cost features, then the 13 other inputs.
pub(crate) const INPUTS: [&str; 38] = [
    "sroa_savings",
    "sroa_losses",
    "load_elimination",
    "call_penalty",
    "call_argument_setup",
    "load_relative_intrinsic",
    "lowered_call_arg_setup",
    "indirect_call_penalty",
    "jump_table_penalty",
    "case_cluster_penalty",
    "switch_default_dest_penalty",
    "switch_penalty",
    "unsimplified_common_instructions",
    "num_loops",
    "dead_blocks",
    "simplified_instructions",
    "constant_args",
    "constant_offset_ptr_args",
    "callsite_cost",
    "cold_cc_penalty",
    "last_call_to_static_bonus",
    "is_multiple_blocks",
    "nested_inlines",
    "nested_inline_cost_estimate",
    "threshold",
    "callee_basic_block_count",
    "callsite_height",
    "node_count",
    "nr_ctant_params",
    "cost_estimate",
    "edge_count",
    "caller_users",
    "caller_conditionally_executed_blocks",
    "caller_basic_block_count",
    "callee_conditionally_executed_blocks",
    "callee_users",
    "is_callee_avail_external",
    "is_caller_avail_external",
];
pub(crate) const COST_FEATURES: usize = 25;

/// What the scalar cost grants to the only call of a local function.
const LAST_CALL_BONUS: i64 = 15_000;

/// The values of [`INPUTS`] for one call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Question(Box<[i32]>);

impl Question {
    pub(crate) fn new(values: [i64; INPUTS.len()]) -> Self {
        let narrow = |value: i64| value.clamp(i32::MIN.into(), i32::MAX.into()) as i32;
        Self(values.map(narrow).into())
    }

    pub(crate) fn at(&self, input: usize) -> i64 {
        self.0.get(input).copied().unwrap_or(0).into()
    }

    pub(crate) fn get(&self, name: &str) -> i64 {
        let input = INPUTS.iter().position(|&known| known == name);
        self.at(input.expect("the crate names only inputs that exist"))
    }

    /// The scalar cost without the bonus for a last call: five for each instruction added.
    pub(crate) fn plain_cost(&self) -> i64 {
        let cost = self.get("cost_estimate");
        let has_bonus = self.get("callee_users") == 1 && cost < -LAST_CALL_BONUS / 30;
        cost + if has_bonus { LAST_CALL_BONUS } else { 0 }
    }

    pub(crate) fn hash_into(&self, hasher: &mut Xxh3) {
        for value in &self.0 {
            hasher.update(&value.to_le_bytes());
        }
    }
}
