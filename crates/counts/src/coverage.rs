//! Which blocks ran, as one-shot breakpoints show it, and a sample of the paths through them.

use binary::{Cfg, FuncId};
use flowgraph::Graph;
use profile::Executions;
use rustc_hash::FxHashSet;

/// What some runs showed of their blocks.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// The functions of which every block had a breakpoint.
    pub watched: FxHashSet<FuncId>,
    /// The addresses of the blocks that were reached.
    pub reached: FxHashSet<u64>,
    /// Stretches of the runs, taken at random.
    pub paths: Executions,
    /// How many executions each one in `paths` stands for.
    pub period: f64,
    /// Whether to prefer, of equally likely flows, the one that spreads most evenly.
    pub is_even: bool,
}

/// What they showed of one function.
pub(crate) struct Seen {
    /// For each block, if the function was watched and ran.
    pub has_run: Option<Vec<bool>>,
    /// How often the paths went through each block, and along each edge.
    pub blocks: Vec<u64>,
    pub edges: Vec<u64>,
}

impl Coverage {
    pub(crate) fn of(&self, id: FuncId, cfg: &Cfg, graph: &Graph) -> Seen {
        let is_reached = |block: usize| self.reached.contains(&cfg.blocks[block].address);
        // An empty block, which holds a tail call, has no breakpoint.
        let has_run = |block: usize| match cfg.blocks[block].size {
            0 => graph.predecessors(block).any(is_reached),
            _ => is_reached(block),
        };
        let is_known = self.watched.contains(&id) && is_reached(0);
        let has_run = is_known.then(|| Vec::from_iter((0..graph.blocks()).map(has_run)));
        let (mut blocks, mut edges) = (self.paths.of_blocks(cfg), self.paths.of_edges(cfg));
        // A path was only foreseen, and another thread may have turned it aside.
        if let Some(has_run) = &has_run {
            (blocks.iter_mut().zip(has_run)).for_each(|(count, &ran)| *count *= u64::from(ran));
            (edges.iter_mut().zip(&cfg.edges))
                .for_each(|(count, &(_, to))| *count *= u64::from(has_run[to]));
        }
        Seen {
            has_run,
            blocks,
            edges,
        }
    }
}
