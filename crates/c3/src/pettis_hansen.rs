//! "Closest is best" (Pettis and Hansen, PLDI 1990).
//!
//! The two chains with the most calls between them, in either direction, are joined until
//! no call leaves a chain. Each is first turned so that the pair of functions with the
//! most calls lands as close as it can: if that pair is `a` and `c`, the chains `a b` and
//! `c d` become `b a c d`.
//!
//! Cost: the smaller chain is always the one that moves and hands over its links, so
//! nothing moves more than log n times, however many callers a function has.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::collections::{BinaryHeap, VecDeque};
use std::mem::take;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::graph::{CallGraph, FuncId};
use crate::numbering::{Edge, Numbered, densest_first, sum_repeats};

/// Orders functions by the method of Pettis and Hansen.
///
/// Self-calls and counts of 0 are ignored, except that they give their ends a place.
/// Unconnected parts of the graph follow each other by falling calls per byte.
pub fn pettis_hansen(graph: &CallGraph) -> Vec<FuncId> {
    let calls = sum_repeats(graph, |call| unordered(call.caller, call.callee));
    let Numbered {
        functions,
        mut edges,
    } = Numbered::new(graph, calls);
    edges.retain(|edge| edge.caller != edge.callee && edge.count > 0);

    let mut chains = Chains::new(functions.iter().map(|&id| graph.size(id)).collect(), &edges);
    let mut queue: BinaryHeap<_> = chains.links.values().copied().collect();
    while let Some(link) = queue.pop() {
        let edge = &edges[link.heaviest.1.0 as usize];
        // A link that has grown outranks its older entries, which then find one chain.
        if chains.chain_of[edge.caller as usize] != chains.chain_of[edge.callee as usize] {
            chains.join(edge, link.count, &mut queue);
        }
        // Sweeping outdated entries out together is far cheaper than popping each.
        if queue.len() > 2 * chains.links.len() {
            chains.links.shrink_to_fit();
            queue = chains.links.values().copied().collect();
        }
    }
    chains
        .order()
        .map(|node| functions[node as usize])
        .collect()
}

fn unordered<T: Ord + Copy>(a: T, b: T) -> (T, T) {
    (a.min(b), a.max(b))
}

/// All calls between two chains. The greatest link is the next to be joined.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Link {
    count: u128,
    /// Count and index of the heaviest edge, the earliest of equals.
    heaviest: (u64, Reverse<u32>),
}

#[derive(Default)]
struct Chain {
    nodes: VecDeque<u32>,
    /// The chain reads from the back of `nodes`: turning it moves nothing.
    reversed: bool,
    /// The span on the chain's own axis, which grows both ways from 0.
    low: i128,
    high: i128,
    /// Calls inside the chain.
    count: u128,
    /// May still name chains that have been absorbed.
    neighbours: Vec<u32>,
}

struct Chains {
    chains: Vec<Chain>,
    links: FxHashMap<(u32, u32), Link>,
    sizes: Vec<u64>,
    chain_of: Vec<u32>,
    /// Where each node begins on its chain's axis.
    starts: Vec<i128>,
}

impl Chains {
    fn new(sizes: Vec<u64>, edges: &[Edge]) -> Self {
        let mut chains: Vec<_> = (sizes.iter().zip(0..))
            .map(|(&size, node)| Chain {
                nodes: [node].into(),
                high: size.into(),
                ..Chain::default()
            })
            .collect();
        let mut links = FxHashMap::with_capacity_and_hasher(edges.len(), FxBuildHasher);
        for (edge, index) in edges.iter().zip(0..) {
            chains[edge.caller as usize].neighbours.push(edge.callee);
            chains[edge.callee as usize].neighbours.push(edge.caller);
            let link = Link {
                count: edge.count.into(),
                heaviest: (edge.count, Reverse(index)),
            };
            links.insert(unordered(edge.caller, edge.callee), link);
        }
        Self {
            chains,
            links,
            chain_of: (0..sizes.len() as u32).collect(),
            starts: vec![0; sizes.len()],
            sizes,
        }
    }

    /// Puts the caller's chain before the callee's, and queues the links that grow.
    fn join(&mut self, edge: &Edge, count: u128, queue: &mut BinaryHeap<Link>) {
        let front = self.turn(edge.caller, true);
        let back = self.turn(edge.callee, false);
        let bulk = |chain: u32| {
            let chain = &self.chains[chain as usize];
            chain.nodes.len() + chain.neighbours.len()
        };
        let (kept, moved) = if bulk(front) >= bulk(back) {
            (front, back)
        } else {
            (back, front)
        };
        let absorbed = take(&mut self.chains[moved as usize]);
        self.chains[kept as usize].count += absorbed.count + count;
        self.attach(kept, &absorbed, kept == front);

        self.links.remove(&unordered(kept, moved));
        for neighbour in absorbed.neighbours {
            let Some(link) = self.links.remove(&unordered(moved, neighbour)) else {
                continue;
            };
            match self.links.entry(unordered(kept, neighbour)) {
                Entry::Occupied(mut entry) => {
                    let shared = entry.get_mut();
                    shared.count += link.count;
                    shared.heaviest = shared.heaviest.max(link.heaviest);
                    queue.push(*shared);
                }
                Entry::Vacant(entry) => {
                    entry.insert(link);
                    self.chains[kept as usize].neighbours.push(neighbour);
                    self.chains[neighbour as usize].neighbours.push(kept);
                }
            }
        }
    }

    /// Turns the node's chain if that brings the node nearer its end (or its start).
    fn turn(&mut self, node: u32, to_end: bool) -> u32 {
        let index = self.chain_of[node as usize];
        let chain = &mut self.chains[index as usize];
        let start = self.starts[node as usize];
        let below = start - chain.low;
        let above = chain.high - start - i128::from(self.sizes[node as usize]);
        if below != above {
            chain.reversed = (below < above) == to_end;
        }
        index
    }

    /// Moves the nodes of `absorbed` behind (or before) those of the chain `kept`.
    fn attach(&mut self, kept: u32, absorbed: &Chain, behind: bool) {
        let chain = &mut self.chains[kept as usize];
        let upwards = behind != chain.reversed;
        for node in read(&absorbed.nodes, absorbed.reversed == behind) {
            let size = i128::from(self.sizes[node as usize]);
            self.chain_of[node as usize] = kept;
            if upwards {
                self.starts[node as usize] = chain.high;
                chain.high += size;
                chain.nodes.push_back(node);
            } else {
                chain.low -= size;
                self.starts[node as usize] = chain.low;
                chain.nodes.push_front(node);
            }
        }
    }

    fn order(&self) -> impl Iterator<Item = u32> {
        let ranks = self.chains.iter().filter_map(|chain| {
            let earliest = *chain.nodes.iter().min()?;
            Some((
                chain.count as f64 / (chain.high - chain.low).max(1) as f64,
                earliest,
            ))
        });
        densest_first(ranks).flat_map(|node| {
            let chain = &self.chains[self.chain_of[node as usize] as usize];
            read(&chain.nodes, chain.reversed)
        })
    }
}

fn read(nodes: &VecDeque<u32>, backwards: bool) -> impl Iterator<Item = u32> {
    (0..nodes.len()).map(move |i| nodes[if backwards { nodes.len() - 1 - i } else { i }])
}
