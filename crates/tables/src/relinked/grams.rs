//! Functions as the sets of short strings that they contain, apart from any solver's own sampling.

use anyhow::Result;
use binary::{Binary, FuncId};
use xxhash_rust::xxh3::xxh3_64;

/// About this many strings are kept of a large program.
const SAMPLE: f64 = 6e6;

/// An item for each of `functions`, whose utilities are its strings of `length` bytes, without the
/// addresses in its code. A string is sampled by its hash, so every layout gives the same sets.
pub(crate) fn graph(binary: &Binary, functions: &[FuncId], length: usize) -> Result<bp::Graph> {
    let bytes: u64 = binary
        .functions()
        .iter()
        .map(|function| function.size)
        .sum();
    // The cast saturates, so a small program keeps all.
    let highest = (SAMPLE / bytes as f64 * u64::MAX as f64) as u64;
    let mut graph = bp::Graph::new();
    for &id in functions {
        let code = binary.masked_code(id);
        let sampled = code
            .windows(length)
            .map(xxh3_64)
            .filter(|&hash| hash <= highest);
        graph.add_item(sampled.map(|hash| hash as u32))?;
    }
    Ok(graph)
}

/// Every function that a linker can order, by rising address.
pub(crate) fn orderable(binary: &Binary) -> Vec<FuncId> {
    binary.ids().filter(|&id| binary.in_text(id)).collect()
}

/// The log-gap cost of `order` for each membership of an item in a utility, in bits.
pub(crate) fn bits_per_gap(graph: &bp::Graph, order: &[u32]) -> Result<f64> {
    let memberships: usize = graph.items().map(<[u32]>::len).sum();
    Ok(bp::check::log_gap_cost(graph, order)? / memberships.max(1) as f64)
}
