//! Names each function that another reaches through tables of pointers by the way to it.
//!
//! Say that the instruction at byte 12 of `main` mentions a vtable, whose word 3 points to
//! `draw`. The way to `draw` is (12, 3) wherever a linker puts the three, and a profile stores a
//! hash of that way. So the hash, the limits and the order of the search must not change.

use std::collections::{HashSet, VecDeque};

use binary::{Binary, DataTables, FuncId, Pointee};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The most pointers followed from one address in code, those of nested tables included.
const POINTER_BUDGET: usize = 4096;
/// A slot of the global offset table, a static slice, its array, and a vtable.
const DEEPEST_TABLE: u32 = 4;

/// The functions in the tables that `id` mentions, and in the tables that those point to. Each
/// comes with a 52-bit hash of the way to it, and is sorted by that.
pub(super) fn slots(binary: &Binary, tables: &DataTables, id: FuncId) -> Vec<(u64, FuncId)> {
    let mut found = Vec::new();
    let mut waiting = VecDeque::new();
    let mut seen = HashSet::new();
    for (offset, table) in binary.mentioned_addresses(id) {
        let mut budget = POINTER_BUDGET;
        waiting.push_back((u64::from(offset), table, 1));
        while let Some((way, table, depth)) = waiting.pop_front() {
            if !seen.insert(table) {
                continue;
            }
            for (word, pointee) in tables.entries(table).take(budget) {
                budget -= 1;
                let way = xxh3_64_with_seed(&word.to_le_bytes(), way) >> 12;
                match pointee {
                    Pointee::Function(function) => found.push((way, function)),
                    Pointee::Data(nested) if depth < DEEPEST_TABLE => {
                        waiting.push_back((way, nested, depth + 1))
                    }
                    Pointee::Data(_) => {}
                }
            }
        }
    }
    found.sort();
    found
}
