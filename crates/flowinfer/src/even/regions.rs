//! The groups of loose arcs that can trade flow.
//!
//! An arc's flow differs between cheapest flows only if it lies on a cycle with room: inside a
//! strongly connected component of the residual graph, and not as a bridge. Every cycle stays
//! within one biconnected component, so those are independent: a row of diamonds is as many
//! regions of two arcs. What remains does not depend on which cheapest flow was found first.

use std::ops::Range;

use super::Loose;
use crate::Graph;
use crate::groups::Groups;

const NONE: usize = usize::MAX;

pub(super) struct Regions {
    /// Region by region, between new nodes of which no two regions share any.
    pub(super) arcs: Vec<Loose>,
    pub(super) nodes: usize,
    /// The nodes of each region.
    pub(super) spans: Vec<Range<usize>>,
}

impl Regions {
    pub(super) fn of(nodes: usize, mut loose: Vec<Loose>) -> Self {
        keep_strongly_connected(nodes, &mut loose);
        let mut regions = Self {
            arcs: Vec::new(),
            nodes: 0,
            spans: Vec::new(),
        };
        let mut renamed = vec![NONE; nodes];
        biconnected_components(nodes, &loose, |members| {
            let first = regions.nodes;
            for &member in members {
                let ends = loose[member].ends.map(|node| {
                    if !(first..regions.nodes).contains(&renamed[node]) {
                        renamed[node] = regions.nodes;
                        regions.nodes += 1;
                    }
                    renamed[node]
                });
                regions.arcs.push(Loose {
                    ends,
                    ..loose[member]
                });
            }
            regions.spans.push(first..regions.nodes);
        });
        regions
    }

    /// The excess that starts at each node; negative where some ends.
    pub(super) fn supplies(&self) -> Vec<i128> {
        let mut supplies = vec![0; self.nodes];
        for arc in &self.arcs {
            supplies[arc.ends[0]] += i128::from(arc.excess);
            supplies[arc.ends[1]] -= i128::from(arc.excess);
        }
        supplies
    }
}

fn keep_strongly_connected(nodes: usize, loose: &mut Vec<Loose>) {
    let mut residual = Vec::with_capacity(2 * loose.len());
    for &Loose {
        ends: [tail, head],
        excess,
        capacity,
        ..
    } in &*loose
    {
        residual.extend((excess < capacity).then_some((tail, head)));
        residual.extend((excess > 0).then_some((head, tail)));
    }
    let residual = Graph::new(nodes, residual).expect("arcs join nodes of the network");
    let components = residual.components();
    loose.retain(|arc| components.of(arc.ends[0]) == components.of(arc.ends[1]));
}

/// Hopcroft and Tarjan's search. `found` gets the arcs of each component that has more than one.
fn biconnected_components(nodes: usize, arcs: &[Loose], mut found: impl FnMut(&[usize])) {
    let ends = arcs
        .iter()
        .enumerate()
        .flat_map(|(id, arc)| arc.ends.map(|node| (node, id)));
    let incident = Groups::new(nodes, ends);
    let mut depth = vec![NONE; nodes];
    // The least depth to which an arc leads from a node's subtree.
    let mut highest = vec![NONE; nodes];
    let mut open_arcs = Vec::new();
    // A node, the place in `open_arcs` of the arc that led to it, and its arcs not yet tried.
    let mut stack = Vec::new();
    for root in 0..nodes {
        if depth[root] == NONE {
            depth[root] = 0;
            stack.push((root, NONE, incident.of(root).iter()));
        }
        while let Some((node, came_by, untried)) = stack.last_mut() {
            let (node, came_by) = (*node, *came_by);
            if let Some(&id) = untried.next() {
                let other = arcs[id].ends[usize::from(arcs[id].ends[0] == node)];
                if depth[other] == NONE {
                    depth[other] = stack.len();
                    stack.push((other, open_arcs.len(), incident.of(other).iter()));
                    open_arcs.push(id);
                } else if depth[other] < depth[node] && id != open_arcs[came_by] {
                    highest[node] = highest[node].min(depth[other]);
                    open_arcs.push(id);
                }
                continue;
            }
            stack.pop();
            let Some(&(parent, ..)) = stack.last() else {
                break;
            };
            highest[parent] = highest[parent].min(highest[node]);
            if highest[node] >= depth[parent] {
                if open_arcs.len() - came_by > 1 {
                    found(&open_arcs[came_by..]);
                }
                open_arcs.truncate(came_by);
            }
        }
    }
}
