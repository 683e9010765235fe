//! Finds the callers in a sample's stack.
//!
//! The unwind tables, which compilers emit with or without debug information, say where each
//! return address lies. Where they do not, the stack is searched for the return address of a call
//! that can lead to the function. Stale words are common, so that search trusts direct calls most.

use binary::{Binary, Callee, Frames, FuncId, LinkAddress, ReturnSlot};

use super::Stack;
use super::graph::Graph;
use crate::Samples;
use crate::x86_64::RETURN_ADDRESS_BYTES;

/// Without a trace, these are all that is known to have run.
pub(super) fn functions_seen(binary: &Binary, samples: &Samples, stacks: &[Stack]) -> Vec<FuncId> {
    let hits = samples.hits().iter().map(|&(address, _)| address);
    let words = stacks.iter().flat_map(|stack| {
        let words = stack.words.iter().map(|&(_, word)| word);
        words.chain(stack.chain.iter().copied())
    });
    // A function pointer proves nothing, but even a stale return address was once a live one.
    let returns = words.filter(|&word| {
        let function = binary.containing(word);
        function.is_some_and(|id| binary.function(id).address != word)
    });
    let mut seen: Vec<_> = hits
        .chain(returns)
        .filter_map(|at| binary.containing(at))
        .collect();
    seen.sort_unstable();
    seen.dedup();
    seen
}

pub(super) fn note_stacks(graph: &mut Graph, stacks: &[Stack]) {
    if stacks.is_empty() {
        return;
    }
    let frames = graph.binary.frames(|id| graph.has(id));
    let mut edges = Vec::new();
    for stack in stacks {
        let mut walk = Walk {
            address: LinkAddress(stack.address),
            depth: 0,
            words: &stack.words,
            chain: &stack.chain,
        };
        while let Some(path) = walk.next_call(graph, &frames) {
            edges.extend(path);
        }
        // A recursive call is one sighting, however deep.
        edges.sort_unstable();
        edges.dedup();
        for edge in edges.drain(..) {
            graph.edges[edge].seen = graph.edges[edge].seen.saturating_add(1);
        }
    }
}

/// One frame of a stack, and what lies above it.
struct Walk<'a> {
    address: LinkAddress,
    /// Where the frame's stack pointer is.
    depth: u32,
    words: &'a [(u32, u64)],
    chain: &'a [u64],
}

impl Walk<'_> {
    /// Moves to the caller's frame, and returns the edges between the two.
    fn next_call(&mut self, graph: &mut Graph, frames: &Frames) -> Option<Vec<usize>> {
        let callee = graph.function_at(self.address)?;
        let slot = frames.return_slot(self.address.0);
        let (site, path) = match self.chain.split_off_first() {
            Some(&word) => {
                let site = graph.site_before(LinkAddress(word))?;
                match slot {
                    Some(ReturnSlot::Framed(_)) => (site, graph.path(site, callee)?),
                    // The chain has skipped this function's caller, or is no chain at all.
                    _ => (site, graph.known_path(site, callee).unwrap_or_default()),
                }
            }
            None => {
                let (place, site) = self.find_return(graph, slot, callee)?;
                self.depth = self.words[place].0.saturating_add(RETURN_ADDRESS_BYTES);
                self.words = &self.words[place + 1..];
                (site, graph.path(site, callee)?)
            }
        };
        self.address = graph.sites[site].address;
        Some(path)
    }

    /// The place in `words` of the return address, and its site.
    fn find_return(
        &self,
        graph: &Graph,
        slot: Option<ReturnSlot>,
        callee: usize,
    ) -> Option<(usize, usize)> {
        let (least, is_exact) = match slot {
            Some(ReturnSlot::At(depth)) => (depth, true),
            Some(ReturnSlot::Framed(depth)) => (depth, false),
            _ => (0, false),
        };
        let least = self.depth.saturating_add(least);
        let above = (self.words.iter().enumerate()).skip_while(|(_, word)| word.0 < least);
        let mut sites = above.filter_map(|(place, &(depth, word))| {
            Some((depth, place, graph.site_before(LinkAddress(word))?))
        });
        let (depth, place, site) = sites.clone().next()?;
        let is_indirect = graph.sites[site].target == Callee::Indirect;
        if depth == least && (is_exact || is_indirect && slot.is_some()) {
            return Some((place, site));
        }
        if is_exact {
            return None;
        }
        let found = sites.find(|&(.., site)| graph.known_path(site, callee).is_some())?;
        Some((found.1, found.2))
    }
}
