//! Where the iteration starts: loops are scaled by their trip counts, innermost first.
//!
//! Like LLVM's usual method, this is right up to rounding when every loop has one entry. Flow
//! into the side of a loop is moved to its head, where LLVM shares it among several heads.

use crate::chain::Chain;
use crate::loops::Loops;
use crate::wide::Wide;

/// Frequencies relative to enclosing loops, as a union-find whose links carry factors.
struct Relative {
    /// A block runs this many times for each run of that block; a root links to itself.
    links: Vec<(usize, Wide)>,
}

impl Relative {
    /// Runs of `block` for each run of the head of the outermost loop that it has joined.
    fn runs_per_root(&mut self, mut block: usize) -> Wide {
        let mut product = Wide::ONE;
        while self.links[block].0 != block {
            let (parent, near) = self.links[block];
            let (grandparent, far) = self.links[parent];
            self.links[block] = (grandparent, near * far);
            product = product * near * far;
            block = grandparent;
        }
        product
    }

    fn flow(&mut self, chain: &Chain, edges: impl Iterator<Item = usize>) -> Wide {
        edges
            .map(|edge| self.runs_per_root(chain.graph.source(edge)) * chain.probability[edge])
            .sum()
    }
}

/// Visits per call: positive for the blocks that the entry reaches, and 0 for the others.
pub(super) fn estimate(chain: &Chain) -> Vec<Wide> {
    let graph = &*chain.graph;
    let loops = Loops::find(graph);
    // The whole function is one more loop, headed by the call.
    let call = graph.blocks();
    let mut members = vec![Vec::new(); call + 1];
    for &block in loops.post_order.iter().rev() {
        members[loops.parent[block].unwrap_or(call)].push(block);
    }
    let mut relative = Relative {
        links: (0..=call).map(|block| (block, Wide::ONE)).collect(),
    };
    let mut trips = vec![Wide::ONE; call];
    for &head in loops.post_order.iter().chain([&call]) {
        for &member in &members[head] {
            let entering = loops.entering[member].iter().map(|&edge| edge as usize);
            let entries = if member == 0 {
                Wide::ONE
            } else {
                relative.flow(chain, entering)
            };
            relative.links[member] = (head, entries * trips[member]);
        }
        if head != call {
            let returning = relative.flow(chain, loops.back_edges(graph, head)).to_f64();
            trips[head] = Wide::new(1.0 / (1.0 - returning).max(f64::EPSILON));
        }
    }
    let visits = |block| {
        if chain.is_reached(block) {
            relative.runs_per_root(block)
        } else {
            Wide::ZERO
        }
    };
    (0..call).map(visits).collect()
}
