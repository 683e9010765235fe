//! The amounts behind the features and the scalar cost: LLVM 22's defaults.

/// One instruction (`-inline-instr-cost`). Also one argument, and one use of a stack slot.
pub(crate) const INSTRUCTION: i32 = 5;
/// A real call, on top of its instruction and arguments (`-inline-call-penalty`).
pub(crate) const CALL_PENALTY: i32 = 25;
/// A loop, when the caller is `minsize`.
pub(crate) const LOOP_PENALTY: i32 = 25;
/// `llvm.load.relative`, on top of its instruction.
pub(crate) const LOAD_RELATIVE: i32 = 3 * INSTRUCTION;
/// A comparison and a branch: one step of a switch, or the check before a jump table.
pub(crate) const COMPARE_AND_BRANCH: i32 = 2 * INSTRUCTION;
/// A load and a jump: the use of a jump table, on top of its entries.
pub(crate) const TABLE_JUMP: i32 = 2 * INSTRUCTION;
/// A switch with at most this many clusters is a chain of comparisons, not a tree.
pub(crate) const MAX_CHAINED_CLUSTERS: i32 = 3;
/// A load and a store: one word of a `byval` argument.
pub(crate) const BYVAL_WORD: i32 = 2 * INSTRUCTION;
/// A longer `byval` argument is copied by a call, which costs no more.
pub(crate) const MAX_BYVAL_WORDS: u64 = 8;

/// Added to the scalar cost for a `coldcc` callee.
pub(crate) const COLD_CC_PENALTY: i32 = 2000;
/// Taken from the scalar cost if inlining would remove the callee.
pub(crate) const LAST_CALL_TO_STATIC_BONUS: i32 = 15_000;

/// Where the `threshold` feature starts, before its bonuses.
pub(crate) const STARTING_THRESHOLD: i32 = 5;
/// The threshold against which the scalar cost tries a resolved indirect call.
pub(crate) const INDIRECT_CALL_THRESHOLD: i32 = 100;
/// A threshold's bonus for a callee of one block.
pub(crate) const SINGLE_BLOCK_BONUS_PERCENT: i32 = 50;
/// A threshold's bonus for vector code.
pub(crate) const VECTOR_BONUS_PERCENT: i32 = 150;
/// The whole vector bonus needs more than one vector instruction in this many.
pub(crate) const WHOLE_VECTOR_BONUS_ONE_IN: u32 = 2;
/// Half of it needs more than one in this many.
pub(crate) const HALF_VECTOR_BONUS_ONE_IN: u32 = 10;

/// Stack that a callee may bring into a recursive caller (`-recursive-inline-max-stacksize`).
pub(crate) const RECURSIVE_CALLER_STACK_BYTES: u64 = 1024;
/// Stack that a callee may use when an argument sizes one of its allocas.
pub(crate) const PROPAGATED_ALLOCA_STACK_BYTES: u64 = 65_536;
