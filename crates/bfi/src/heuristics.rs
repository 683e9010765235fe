//! Branch weights for code that has no profile.

use flowgraph::Graph;

use crate::loops::Loops;

/// Against 1 for a back edge or any other that stays: a loop with one exit makes 8 trips.
const LOOP_EXIT: f64 = 1.0 / 7.0;
const TOWARDS_COLD: f64 = 1.0 / 4096.0;

/// A weight for each edge, from the shape of the graph alone.
///
/// `cold` marks the blocks that end in a trap or in a call that does not return; blocks past
/// its end are not cold. An edge weighs 1/4096 if every path from it soon ends in a cold block,
/// else 1/7 if it leaves a loop, else 1.
///
/// ```
/// // Block 1 repeats, returns through block 2, or aborts in block 3.
/// let graph = flowgraph::Graph::new(4, [(0, 1), (1, 1), (1, 2), (1, 3)])?;
/// let weights = bfi::static_weights(&graph, &[false, false, false, true]);
/// let visits = bfi::frequencies(&graph, &weights)?;
/// assert!(visits[1] > 7.9 && visits[2] > 0.99 && visits[3] < 0.01);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn static_weights(graph: &Graph, cold: &[bool]) -> Vec<f64> {
    let loops = Loops::find(graph);
    let doomed = doomed(graph, cold);
    let weight = |edge| {
        if doomed[graph.target(edge)] {
            TOWARDS_COLD
        } else if loops.is_loop_exit(graph, edge) {
            LOOP_EXIT
        } else {
            1.0
        }
    };
    (0..graph.edges()).map(weight).collect()
}

/// The cold blocks, and those whose successors are all doomed. That spares loops: a server's
/// main loop is hot even if its only way out is to abort.
fn doomed(graph: &Graph, cold: &[bool]) -> Vec<bool> {
    let blocks = 0..graph.blocks();
    let mut doomed: Vec<bool> = blocks
        .clone()
        .map(|block| cold.get(block) == Some(&true))
        .collect();
    let mut ways_out: Vec<usize> = blocks
        .clone()
        .map(|block| graph.out_edges(block).len())
        .collect();
    let mut pending: Vec<usize> = blocks.filter(|&block| doomed[block]).collect();
    while let Some(block) = pending.pop() {
        for earlier in graph.predecessors(block) {
            ways_out[earlier] -= 1;
            if ways_out[earlier] == 0 && !std::mem::replace(&mut doomed[earlier], true) {
                pending.push(earlier);
            }
        }
    }
    doomed
}
