//! What LLVM tells a policy about one call.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::facts::FACTS;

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

/// The values of [`INPUTS`] for one call, and then those of [`FACTS`] if the module is known.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Question(Box<[i32]>);

impl Question {
    pub(crate) fn new(values: [i64; INPUTS.len()]) -> Self {
        Self(values.map(narrow).into())
    }

    pub(crate) fn with_facts(self, facts: [i64; FACTS.len()]) -> Self {
        Self(self.0.into_iter().chain(facts.map(narrow)).collect())
    }

    pub(crate) fn without_facts(&self) -> Self {
        Self(self.0[..INPUTS.len()].into())
    }

    pub(crate) fn has_facts(&self) -> bool {
        self.0.len() > INPUTS.len()
    }

    pub(crate) fn at(&self, input: usize) -> i64 {
        self.0.get(input).copied().unwrap_or(0).into()
    }

    pub(crate) fn get(&self, name: &str) -> i64 {
        let input = INPUTS.iter().chain(&FACTS).position(|&it| it == name);
        self.at(input.expect("the crate names only inputs that exist"))
    }

    /// The scalar cost without the bonus for a last call: five for each instruction added.
    pub(crate) fn plain_cost(&self) -> i64 {
        let cost = self.get("cost_estimate");
        cost + LAST_CALL_BONUS * i64::from(self.has_bonus())
    }

    /// Nothing else takes the scalar cost this low.
    fn has_bonus(&self) -> bool {
        self.get("cost_estimate") < -LAST_CALL_BONUS / 30
    }

    /// The part of the callee's bytes that this call may answer for.
    pub(crate) fn share_of_callee(&self) -> f64 {
        let calls = match self.has_facts() {
            _ if self.has_bonus() => 1,
            true if self.may_free_callee() => self.get("callee_calls_left"),
            true => return 0.0,
            false => self.get("callee_users"),
        };
        1.0 / calls.max(1) as f64
    }

    /// Whether the callee goes if this call and all later ones are inlined.
    pub(crate) fn may_free_callee(&self) -> bool {
        self.get("callee_can_go") > 0 && self.get("callee_times_refused") == 0
    }

    /// Only what LLVM sent.
    pub(crate) fn hash_into(&self, hasher: &mut Xxh3) {
        for value in &self.0[..INPUTS.len()] {
            hasher.update(&value.to_le_bytes());
        }
    }
}

fn narrow(value: i64) -> i32 {
    value.clamp(i32::MIN.into(), i32::MAX.into()) as i32
}
