//! The columns: what each number is called, and where it stands.

use std::ops::{Index, IndexMut};

/// Rises whenever a feature or an input changes its name, its place or its meaning.
/// Version 1 is what LLVM 22 computes.
pub const SCHEMA_VERSION: u32 = 1;

/// Declares an enum of columns, and a vector that it indexes.
macro_rules! columns {
    (
        $(#[$column_doc:meta])* $column:ident,
        $(#[$vector_doc:meta])* $vector:ident of $number:ty,
        $($(#[$doc:meta])* $variant:ident = $name:literal,)*
    ) => {
        $(#[$column_doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum $column {
            $($(#[$doc])* $variant,)*
        }

        impl $column {
            /// In LLVM's order.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// LLVM's name for it.
            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }
        }

        $(#[$vector_doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $vector(pub(crate) [$number; $column::ALL.len()]);

        impl $vector {
            /// The values, in LLVM's order.
            pub fn as_slice(&self) -> &[$number] {
                &self.0
            }

            /// Each column with its value, in LLVM's order.
            pub fn iter(&self) -> impl Iterator<Item = ($column, $number)> + use<> {
                $column::ALL.iter().copied().zip(self.0)
            }
        }

        impl Index<$column> for $vector {
            type Output = $number;
            fn index(&self, column: $column) -> &$number {
                &self.0[column as usize]
            }
        }

        impl IndexMut<$column> for $vector {
            fn index_mut(&mut self, column: $column) -> &mut $number {
                &mut self.0[column as usize]
            }
        }
    };
}

columns! {
    /// One part of the inline cost.
    Feature,
    /// The 25 features of a call, indexed by [`Feature`].
    Features of i32,
    /// Credit for uses of the caller's stack slots that could still become registers.
    SroaSavings = "sroa_savings",
    /// Credit that slots held when a use ruled that out.
    SroaLosses = "sroa_losses",
    /// Repeated loads; overwritten with 1 when memory is first clobbered.
    LoadElimination = "load_elimination",
    /// For real direct calls and expensive floating-point operations.
    CallPenalty = "call_penalty",
    /// For the arguments of unresolved indirect calls and inline assembly.
    CallArgumentSetup = "call_argument_setup",
    /// For calls of `llvm.load.relative`.
    LoadRelativeIntrinsic = "load_relative_intrinsic",
    /// For the arguments of real calls, direct or resolved.
    LoweredCallArgSetup = "lowered_call_arg_setup",
    /// Always 0.
    IndirectCallPenalty = "indirect_call_penalty",
    /// For switches that become a jump table.
    JumpTablePenalty = "jump_table_penalty",
    /// For switches that become a few comparisons.
    CaseClusterPenalty = "case_cluster_penalty",
    /// For the range checks before jump tables.
    SwitchDefaultDestPenalty = "switch_default_dest_penalty",
    /// For switches that become a tree of comparisons.
    SwitchPenalty = "switch_penalty",
    /// For each instruction that would remain.
    UnsimplifiedCommonInstructions = "unsimplified_common_instructions",
    /// For live outermost loops, only if the caller is `minsize`.
    NumLoops = "num_loops",
    /// Blocks that the arguments make unreachable.
    DeadBlocks = "dead_blocks",
    /// Instructions that fold or cost nothing.
    SimplifiedInstructions = "simplified_instructions",
    /// Parameters that are given a constant.
    ConstantArgs = "constant_args",
    /// Pointer parameters at a known offset from a base.
    ConstantOffsetPtrArgs = "constant_offset_ptr_args",
    /// What the call itself costs, negated.
    CallsiteCost = "callsite_cost",
    /// 1 if the callee is `coldcc`.
    ColdCcPenalty = "cold_cc_penalty",
    /// 1 if this is the only use of a local callee.
    LastCallToStaticBonus = "last_call_to_static_bonus",
    /// 1 if a branch remains.
    IsMultipleBlocks = "is_multiple_blocks",
    /// Indirect calls that the arguments resolve, and that can be analysed.
    NestedInlines = "nested_inlines",
    /// The sum of their scalar costs.
    NestedInlineCostEstimate = "nested_inline_cost_estimate",
    /// In effect, a count of visited blocks and of vector instructions.
    Threshold = "threshold",
}

columns! {
    /// One of the values that LLVM's learned inliner sees beside the features.
    Input,
    /// The 13 other inputs for a call, indexed by [`Input`].
    Inputs of i64,
    /// The callee's reachable blocks.
    CalleeBasicBlockCount = "callee_basic_block_count",
    /// The caller's height in the call graph; a leaf has 0.
    CallsiteHeight = "callsite_height",
    /// Functions that the module defines.
    NodeCount = "node_count",
    /// Constant arguments.
    NrCtantParams = "nr_ctant_params",
    /// The scalar cost.
    CostEstimate = "cost_estimate",
    /// Reachable direct calls of defined functions, in the whole module.
    EdgeCount = "edge_count",
    /// Uses of the caller, plus 1 unless it is local.
    CallerUsers = "caller_users",
    /// Successor slots of the caller's conditional branches and switches.
    CallerConditionallyExecutedBlocks = "caller_conditionally_executed_blocks",
    /// The caller's reachable blocks.
    CallerBasicBlockCount = "caller_basic_block_count",
    /// Successor slots of the callee's conditional branches and switches.
    CalleeConditionallyExecutedBlocks = "callee_conditionally_executed_blocks",
    /// Uses of the callee, plus 1 unless it is local.
    CalleeUsers = "callee_users",
    /// 1 if the callee is `available_externally`.
    IsCalleeAvailExternal = "is_callee_avail_external",
    /// 1 if the caller is `available_externally`.
    IsCallerAvailExternal = "is_caller_avail_external",
}
