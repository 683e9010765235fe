//! Orders for compression.
use crate::{Config, Error, Graph};

/// Orders all items so that similar contents are near each other.
pub fn order_for_compression(contents: &[&[u8]], config: &Config) -> Result<Vec<u32>, Error> {
    let mut graph = Graph::new();
    for content in contents {
        let grams = content
            .array_windows()
            .map(|&w| u32::from_le_bytes(w).wrapping_mul(0x9e37_79b1));
        graph.add_item(grams.filter(|hash| hash >> 29 == 0))?;
    }
    Ok(crate::order(&graph, config))
}
