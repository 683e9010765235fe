//! The nesting of loops, in any graph (Havlak 1997, in Ramalingam's almost linear form).
//!
//! A depth-first search finds the loops. A loop's head is the block at which the search first
//! entered it, and an edge into the side of a loop counts as entering at its head.

use flowgraph::Graph;

/// What an edge does. Edges out of blocks that the entry cannot reach do nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Unreached,
    /// Returns to the head of a loop that holds its source.
    Back,
    /// Leads to this block: its target, or the head of the outermost loop that it enters.
    Forward(usize),
}

pub(crate) struct Loops {
    /// The blocks that the entry reaches, each after those that its forward edges lead to.
    pub(crate) post_order: Vec<usize>,
    /// Per block, the head of the innermost loop around it, not counting one that it heads.
    pub(crate) parent: Vec<Option<usize>>,
    pub(crate) is_head: Vec<bool>,
    pub(crate) roles: Vec<Role>,
    /// Per block, the forward edges that lead to it.
    pub(crate) entering: Vec<smallvec::SmallVec<[u32; 4]>>,
    /// Union-find: leads to the head of the outermost loop found so far.
    outermost: Vec<usize>,
}

impl Loops {
    pub(crate) fn find(graph: &Graph) -> Self {
        let blocks = graph.blocks();
        let mut loops = Self {
            post_order: Vec::with_capacity(blocks),
            parent: vec![None; blocks],
            is_head: vec![false; blocks],
            roles: vec![Role::Unreached; graph.edges()],
            entering: vec![Default::default(); blocks],
            outermost: (0..blocks).collect(),
        };
        let mut visit_time = vec![None; blocks];
        visit_time[0] = Some(0);
        // Each step holds the forward edges whose ends have it as nearest common ancestor.
        let mut path = vec![(0, graph.out_edges(0), Vec::new())];
        let mut clock = 0;
        while let Some((_, edges, forward)) = path.last_mut() {
            let Some(edge) = edges.next() else {
                let (block, _, forward) = path.pop().expect("the path has a last step");
                loops.finish(graph, block, forward);
                continue;
            };
            let target = graph.target(edge);
            if visit_time[target].is_none() {
                clock += 1;
                visit_time[target] = Some(clock);
                forward.push(edge);
                path.push((target, graph.out_edges(target), Vec::new()));
                continue;
            }
            let depth = path.partition_point(|step| visit_time[step.0] <= visit_time[target]);
            let (ancestor, _, forward) = &mut path[depth - 1];
            if *ancestor == target {
                loops.roles[edge] = Role::Back;
            } else {
                forward.push(edge);
            }
        }
        loops
    }

    /// Every loop below `block` in the search is known. Adds the one that it heads, if any.
    fn finish(&mut self, graph: &Graph, block: usize, forward: Vec<usize>) {
        self.post_order.push(block);
        for edge in forward {
            let entered = self.outermost(graph.target(edge));
            self.roles[edge] = Role::Forward(entered);
            self.entering[entered].push(edge as u32);
        }
        let mut pending: Vec<usize> = self.back_edges(graph, block).collect();
        self.is_head[block] = !pending.is_empty();
        while let Some(edge) = pending.pop() {
            let member = self.outermost(graph.source(edge));
            if member != block {
                self.parent[member] = Some(block);
                self.outermost[member] = block;
                pending.extend(self.entering[member].iter().map(|&edge| edge as usize));
            }
        }
    }

    fn outermost(&mut self, mut block: usize) -> usize {
        while self.outermost[block] != block {
            self.outermost[block] = self.outermost[self.outermost[block]];
            block = self.outermost[block];
        }
        block
    }

    pub(crate) fn back_edges(&self, graph: &Graph, head: usize) -> impl Iterator<Item = usize> {
        graph
            .in_edges(head)
            .filter(|&edge| self.roles[edge] == Role::Back)
    }

    /// Whether `edge` leaves the innermost loop around its source.
    pub(crate) fn is_loop_exit(&self, graph: &Graph, edge: usize) -> bool {
        let source = graph.source(edge);
        let innermost = if self.is_head[source] {
            Some(source)
        } else {
            self.parent[source]
        };
        match self.roles[edge] {
            Role::Unreached => false,
            Role::Back => innermost != Some(graph.target(edge)),
            Role::Forward(entered) => innermost != self.parent[entered],
        }
    }
}
