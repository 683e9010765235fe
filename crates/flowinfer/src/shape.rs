//! Facts about the graph alone, which several steps need.

use crate::Graph;

pub(crate) struct Shape {
    /// The blocks that the entry reaches, such that only back edges lead backwards.
    pub(crate) order: Vec<usize>,
    position: Vec<usize>,
    /// For each block, whether a run may end there: at an exit, or in a loop with no way out.
    pub(crate) may_end: Vec<bool>,
}

const UNREACHABLE: usize = usize::MAX;

impl Shape {
    pub(crate) fn of(graph: &Graph) -> Self {
        let mut order = graph.reverse_post_order();
        order.drain(..order.iter().take_while(|&&block| block != 0).count());
        let mut position = vec![UNREACHABLE; graph.blocks()];
        for (index, &block) in order.iter().enumerate() {
            position[block] = index;
        }

        let mut may_end: Vec<bool> = (0..graph.blocks()).map(|b| graph.is_exit(b)).collect();
        // Two sweeps nearly always show that there is no loop without a way out. Such a loop has a
        // block that leads to no exit, and from which only back edges lead.
        let mut leads_out = may_end.clone();
        for &block in order.iter().rev().chain(&order) {
            leads_out[block] = leads_out[block] || graph.successors(block).any(|to| leads_out[to]);
        }
        let is_stuck = |&block: &usize| {
            !leads_out[block]
                && graph
                    .successors(block)
                    .all(|to| !leads_out[to] && position[to] <= position[block])
        };
        if order.iter().any(is_stuck) {
            let components = graph.components();
            for (index, blocks) in components.iter().enumerate() {
                let mut targets = blocks.iter().flat_map(|&block| graph.successors(block));
                if targets.all(|target| components.of(target) == index) {
                    blocks.iter().for_each(|&block| may_end[block] = true);
                }
            }
        }
        Self {
            order,
            position,
            may_end,
        }
    }

    pub(crate) fn is_reachable(&self, block: usize) -> bool {
        self.position[block] != UNREACHABLE
    }

    /// The edges into `block` that a run can take, and the call if it is the entry.
    pub(crate) fn ways_into(&self, graph: &Graph, block: usize) -> usize {
        let sources = graph.predecessors(block);
        let edges = match self.order.len() == graph.blocks() {
            true => sources.len(),
            false => sources.filter(|&from| self.is_reachable(from)).count(),
        };
        edges + usize::from(block == 0)
    }

    /// Every cycle has one. `source` must be reachable.
    pub(crate) fn is_back_edge(&self, source: usize, target: usize) -> bool {
        self.position[target] <= self.position[source]
    }
}
