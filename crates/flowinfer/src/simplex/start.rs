//! The first flow and tree.
//!
//! Each arc starts at its cheapest corner, where many will stay. What that leaves over or missing
//! at a node goes over an *artificial* arc to or from a new root, at a prohibitive cost. So the
//! first pivots repair small, local differences, on short cycles.

use super::basis::{Basis, Branch};
use super::{Arc, Arcs, PROHIBITIVE};
use crate::groups::Groups;

pub(super) fn first_basis<'a>(
    arcs: &'a mut Arcs,
    incident: &Groups,
    mut surpluses: Vec<i128>,
) -> Basis<'a> {
    let nodes = arcs.nodes;
    let mut corners = Vec::with_capacity(arcs.list.len() + nodes);
    for arc in &arcs.list {
        let corner = arcs.cheapest_corner(arc);
        let flow = i128::from(arcs.corners[corner].flow);
        surpluses[arc.head] += flow;
        surpluses[arc.tail] -= flow;
        corners.push(corner);
    }

    let mut start = Start {
        arcs,
        corners,
        branches: Vec::with_capacity(nodes),
        attached: vec![false; nodes],
    };
    for (node, &surplus) in surpluses.iter().enumerate() {
        if surplus != 0 {
            start.hang_from_root(node, surplus);
        }
    }
    // Balanced nodes, such as all of cold code, hang from the others by real arcs if they can.
    let mut grown = 0;
    for node in 0..nodes {
        while let Some(branch) = start.branches.get(grown) {
            start.grow_from(branch.node, incident);
            grown += 1;
        }
        if !start.attached[node] {
            start.hang_from_root(node, 0);
        }
    }
    Basis::new(start.arcs, start.corners, &start.branches)
}

struct Start<'a> {
    arcs: &'a mut Arcs,
    corners: Vec<usize>,
    branches: Vec<Branch>,
    attached: Vec<bool>,
}

impl Start<'_> {
    fn hang_from_root(&mut self, node: usize, surplus: i128) {
        const CAPACITY: i128 = u64::MAX as i128;
        let root = self.arcs.nodes;
        let (tail, head) = if surplus >= 0 {
            (node, root)
        } else {
            (root, node)
        };
        // The sum of several huge counts fills whole arcs. The last must have room to the root.
        let full = (surplus.abs() - i128::from(surplus < 0)) / CAPACITY;
        for index in 0..=full {
            self.corners
                .push(self.arcs.corners.len() + usize::from(index < full));
            self.arcs.push(tail, head, PROHIBITIVE, [], u64::MAX);
        }
        let flow = (surplus.abs() - full * CAPACITY) as u64;
        self.attached[node] = true;
        self.branches.push(Branch {
            node,
            arc: self.arcs.list.len() - 1,
            sent: if surplus >= 0 { flow } else { u64::MAX - flow },
        });
    }

    /// Attaches the neighbours that have room to send flow to `parent`.
    fn grow_from(&mut self, parent: usize, incident: &Groups) {
        for &arc in incident.of(parent) {
            let Arc {
                tail,
                head,
                first,
                last,
            } = self.arcs.list[arc];
            let (node, stop) = if head == parent {
                (tail, last)
            } else {
                (head, first)
            };
            if !self.attached[node] && self.corners[arc] != stop {
                self.attached[node] = true;
                self.corners[arc] -= usize::from(node == head);
                self.branches.push(Branch { node, arc, sent: 0 });
            }
        }
    }
}
