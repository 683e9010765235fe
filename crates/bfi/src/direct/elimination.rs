//! Gaussian elimination without subtraction (Grassmann, Taksar and Heyman, 1985).
//!
//! To remove a node, each arc into it is split among the arcs out of it. Arcs from a node
//! to itself are dropped: the chance of leaving, which would be `1 - P(v, v)`, is the sum of
//! the other arcs. So a loop that is left once in 10^15 trips loses no digit.
//!
//! The node with the fewest predecessors times successors goes first (Markowitz's rule).
//! On control-flow graphs that product stays small, and the cost is O(n log n).

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;
use std::mem::take;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::wide::Wide;

/// Bounds the time of a turn, as its room bounds the memory.
const UPDATES_PER_ARC_OF_ROOM: usize = 512;

#[derive(Clone, Default)]
struct Node {
    /// A map, so that changing one arc of a large switch does not cost a pass over all.
    rates: FxHashMap<u32, Wide>,
    /// May still list nodes that were removed.
    sources: SmallVec<[u32; 4]>,
    in_degree: u32,
    is_removed: bool,
}

impl Node {
    fn cost(&self) -> usize {
        self.in_degree as usize * self.rates.len()
    }
}

/// A strongly connected chain. Its solution gives the last node the value 1, and balances
/// every node: its value times the rates out of it equals what the other nodes send to it.
pub(super) struct System {
    nodes: Vec<Node>,
    arcs: usize,
    updates: usize,
    /// Per node, its place among the arcs out of the node being removed; stale for the others.
    places: Vec<u32>,
    /// The removed nodes in order, each with where its part of `terms` starts.
    removed: Vec<(u32, usize)>,
    /// A removed node's value is the sum of these multiples of nodes that outlived it.
    terms: Vec<(u32, Wide)>,
}

impl System {
    pub(super) fn new(nodes: usize) -> Self {
        Self {
            nodes: vec![Node::default(); nodes],
            arcs: 0,
            updates: 0,
            places: vec![0; nodes],
            removed: Vec::with_capacity(nodes),
            terms: Vec::with_capacity(2 * nodes),
        }
    }

    pub(super) fn arcs(&self) -> usize {
        self.arcs
    }

    #[inline]
    pub(super) fn add(&mut self, from: u32, to: u32, rate: Wide) {
        if from == to || rate.is_zero() {
            return;
        }
        match self.nodes[from as usize].rates.entry(to) {
            Entry::Occupied(arc) => *arc.into_mut() += rate,
            Entry::Vacant(arc) => {
                arc.insert(rate);
                let target = &mut self.nodes[to as usize];
                target.sources.push(from);
                target.in_degree += 1;
                self.arcs += 1;
            }
        }
    }

    /// The nodes that are not yet removed, in rising order.
    pub(super) fn remaining(&self) -> impl Iterator<Item = u32> {
        (0..)
            .zip(&self.nodes)
            .filter(|(_, node)| !node.is_removed)
            .map(|(id, _)| id)
    }

    /// Sorted, so that rounding does not depend on the layout of a hash table.
    pub(super) fn rates(&self, node: u32) -> SmallVec<[(u32, Wide); 8]> {
        let rates = self.nodes[node as usize].rates.iter();
        let mut rates: SmallVec<_> = rates.map(|(&to, &rate)| (to, rate)).collect();
        rates.sort_unstable_by_key(|&(to, _)| to);
        rates
    }

    /// Removes nodes until only the last is left, which gives `true`, or `room` is used up.
    pub(super) fn eliminate_within(&mut self, room: usize) -> bool {
        let last = self.nodes.len() as u32 - 1;
        // Each node is queued at a cost no higher than its true one, and corrected on arrival.
        let mut queued_at: Vec<usize> = self.nodes.iter().map(Node::cost).collect();
        let mut queue: BinaryHeap<_> = (self.remaining().filter(|&node| node != last))
            .map(|node| Reverse((queued_at[node as usize], node)))
            .collect();
        let mut neighbours = Vec::new();
        while let Some(Reverse((key, node))) = queue.pop() {
            if self.nodes[node as usize].is_removed || key != queued_at[node as usize] {
                continue;
            }
            let cost = self.nodes[node as usize].cost();
            if cost > key {
                queued_at[node as usize] = cost;
                queue.push(Reverse((cost, node)));
                continue;
            }
            if self.arcs + self.terms.len() > room || self.updates / UPDATES_PER_ARC_OF_ROOM > room
            {
                return false;
            }
            self.updates += cost;
            self.remove(node, &mut neighbours);
            for neighbour in neighbours.drain(..).filter(|&node| node != last) {
                let cost = self.nodes[neighbour as usize].cost();
                if cost < queued_at[neighbour as usize] {
                    queued_at[neighbour as usize] = cost;
                    queue.push(Reverse((cost, neighbour)));
                }
            }
        }
        true
    }

    fn remove(&mut self, node: u32, neighbours: &mut Vec<u32>) {
        let onward = self.rates(node);
        let sources = take(&mut self.nodes[node as usize]).sources;
        self.nodes[node as usize].is_removed = true;
        self.removed.push((node, self.terms.len()));
        let leaving: Wide = onward.iter().map(|&(_, rate)| rate).sum();
        for (place, &(to, _)) in (0..).zip(&onward) {
            self.places[to as usize] = place;
            self.nodes[to as usize].in_degree -= 1;
            self.arcs -= 1;
            neighbours.push(to);
        }
        for from in sources {
            let Some(rate) = self.nodes[from as usize].rates.remove(&node) else {
                continue;
            };
            self.arcs -= 1;
            let share = rate / leaving;
            self.terms.push((from, share));
            self.add_all(from, share, &onward);
            neighbours.push(from);
        }
    }

    /// Adds `share` of each of `arcs`, whose targets are noted in `places`, to `from`.
    fn add_all(&mut self, from: u32, share: Wide, arcs: &[(u32, Wide)]) {
        let rates = &mut self.nodes[from as usize].rates;
        let mut is_added = Vec::new();
        // Once the graph has filled up, a pass over the map beats looking each arc up.
        if arcs.len() >= 16 && rates.len() <= 4 * arcs.len() {
            is_added.resize(arcs.len(), false);
            for (&to, sum) in rates {
                let place = self.places[to as usize] as usize;
                if let Some(&(_, rate)) = arcs.get(place).filter(|arc| arc.0 == to) {
                    *sum += share * rate;
                    is_added[place] = true;
                }
            }
        }
        for (place, &(to, rate)) in arcs.iter().enumerate() {
            if is_added.get(place) != Some(&true) {
                self.add(from, to, share * rate);
            }
        }
    }

    /// The value of every node, given those of the remaining ones but the last.
    pub(super) fn substitute(&self, known: impl IntoIterator<Item = Wide>) -> Vec<Wide> {
        let mut values = vec![Wide::ONE; self.nodes.len()];
        for (value, node) in known.into_iter().zip(self.remaining()) {
            values[node as usize] = value;
        }
        let mut end = self.terms.len();
        for &(node, start) in self.removed.iter().rev() {
            let terms = self.terms[start..end].iter();
            values[node as usize] = terms
                .map(|&(from, share)| values[from as usize] * share)
                .sum();
            end = start;
        }
        values
    }
}
