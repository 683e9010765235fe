//! Executions of blocks and edges.

use binary::{Binary, Cfg, FuncId};

use crate::{Event, Samples};

/// How often each part of one function ran.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FunctionCounts {
    /// Never a `.cold` part, whose blocks are in its owner's graph.
    pub id: FuncId,
    /// Its blocks and edges.
    pub cfg: Cfg,
    /// Executions of each block of `cfg`.
    pub blocks: Vec<f64>,
    /// Executions of each edge of `cfg`.
    pub edges: Vec<f64>,
}

/// Estimates executions, on one scale for the whole program, for every function that is in `ran`
/// or has a sample. They come by rising id.
///
/// `ran` lists exactly the functions that ran, or is empty if that is not known.
pub fn estimate_blocks(binary: &Binary, ran: &[FuncId], samples: &Samples) -> Vec<FunctionCounts> {
    let flow = binary.control_flow();
    let hit = (samples.hits().iter()).filter_map(|&(address, _)| binary.containing(address));
    let mut ids: Vec<_> = (ran.iter().copied().chain(hit))
        .map(|id| flow.owner(id))
        .collect();
    ids.sort_unstable();
    ids.dedup();
    let estimate = |id| {
        let cfg = flow.of(id);
        let blocks: Vec<_> = (cfg.blocks.iter())
            .map(|block| {
                let hits = samples.within(block.address..block.address + block.size);
                let hits: f64 = hits.iter().map(|hit| hit.1 as f64).sum();
                let length = match samples.event() {
                    Event::Blocks => 1,
                    _ => block.instructions.max(1),
                };
                1.0 + hits * samples.period() as f64 / f64::from(length)
            })
            .collect();
        let edges = (cfg.edges.iter())
            .map(|&(source, target)| blocks[source].min(blocks[target]))
            .collect();
        FunctionCounts {
            id,
            cfg,
            blocks,
            edges,
        }
    };
    ids.into_iter().map(estimate).collect()
}
