//! A circulation of least cost, by the network simplex method on convex arcs.
//!
//! The flow of each arc of a spanning tree lies within one piece of its cost; that of every other
//! arc is at a corner. A *pivot* sends flow round the cycle that one of the others closes, as long
//! as that pays, and exchanges it for the tree arc that reaches a corner first. The tree is kept
//! *strongly feasible* (Cunningham, 1976): every node can send some flow to the root. So pivots
//! that move no flow cannot go on for ever.

mod arcs;
mod tree;

pub(crate) use arcs::{Arc, Arcs, Cost};

use crate::groups::Groups;
use tree::{DOWN, Link, Tree, UP};

pub(crate) struct Optimum {
    pub(crate) flows: Vec<u64>,
    /// The proof: below an arc's flow no slope exceeds the tail's potential less the head's,
    /// and above it none falls short of that.
    pub(crate) potentials: Vec<Cost>,
}

/// `start` is a circulation with each arc at a corner. It must have room for a way from any node
/// to any other of the same component: if it is all 0, every arc must lie on a cycle.
pub(crate) fn minimise(arcs: &Arcs, start: impl IntoIterator<Item = u64>) -> Optimum {
    let corners = arcs.list.iter().zip(start).map(|(arc, flow)| {
        arc.first + arcs.corners[arc.first..arc.last].partition_point(|corner| corner.flow < flow)
    });
    let mut simplex = Simplex::new(arcs, corners.collect());
    let mut candidates = Vec::new();
    loop {
        simplex.find_potentials();
        candidates.extend((0..arcs.list.len()).filter_map(|arc| Some((simplex.gain(arc)?, arc))));
        if candidates.is_empty() {
            return simplex.finish();
        }
        candidates.sort_unstable();
        while let Some((_, mut arc)) = candidates.pop() {
            while let Some(left) = simplex.pivot(arc) {
                arc = left;
            }
        }
    }
}

struct Simplex<'a> {
    arcs: &'a Arcs,
    /// The arcs at each node.
    incident: Groups,
    /// For each arc: the corner that its flow is at or, in the tree, that starts its piece.
    corner: Vec<usize>,
    in_tree: Vec<bool>,
    tree: Tree,
    roots: Vec<usize>,
    potentials: Vec<Cost>,
}

impl<'a> Simplex<'a> {
    fn new(arcs: &'a Arcs, corner: Vec<usize>) -> Self {
        let ends = arcs.list.iter().enumerate();
        let ends = ends.flat_map(|(id, arc)| [(arc.tail, id), (arc.head, id)]);
        let mut simplex = Self {
            arcs,
            incident: Groups::new(arcs.nodes, ends),
            corner,
            in_tree: vec![false; arcs.list.len()],
            tree: Tree::new(arcs.nodes),
            roots: Vec::new(),
            potentials: vec![0; arcs.nodes],
        };
        simplex.plant();
        simplex
    }

    /// Grows the first tree of each component backwards from its root, over arcs with room.
    fn plant(&mut self) {
        let mut attached = vec![false; self.arcs.nodes];
        let mut queue = std::collections::VecDeque::new();
        for root in 0..self.arcs.nodes {
            if std::mem::replace(&mut attached[root], true) {
                continue;
            }
            self.roots.push(root);
            queue.push_back(root);
            while let Some(parent) = queue.pop_front() {
                for &id in self.incident.of(parent) {
                    let Arc { tail, head, .. } = self.arcs.list[id];
                    let forward = head == parent;
                    let node = if forward { tail } else { head };
                    if let Some(piece) = self.next_piece(id, forward).filter(|_| !attached[node]) {
                        attached[node] = true;
                        (self.corner[id], self.in_tree[id]) = (piece, true);
                        let link = self.link(id, piece, forward, UP, 0);
                        self.tree.attach(node, parent, link);
                        queue.push_back(node);
                    }
                }
            }
        }
    }

    /// The piece that an arc at a corner enters when its flow rises (`forward`) or falls.
    fn next_piece(&self, id: usize, forward: bool) -> Option<usize> {
        let (arc, corner) = (&self.arcs.list[id], self.corner[id]);
        match forward {
            true => (corner < arc.last).then_some(corner),
            false => (corner > arc.first).then(|| corner - 1),
        }
    }

    fn width(&self, piece: usize) -> u64 {
        self.arcs.corners[piece + 1].flow - self.arcs.corners[piece].flow
    }

    /// An arc that has gone `sent` into `piece`, with flow that runs in `direction` in the tree.
    fn link(&self, id: usize, piece: usize, forward: bool, direction: usize, sent: u64) -> Link {
        let mut room = [sent; 2];
        room[direction] = self.width(piece) - sent;
        let points_up = forward == (direction == UP);
        let slope = self.arcs.corners[piece].slope;
        let cost = if points_up { slope } else { -slope };
        Link {
            arc: id as u32,
            points_up,
            room,
            cost,
        }
    }

    /// The cost of going from each node to its root.
    fn find_potentials(&mut self) {
        let mut stack: Vec<_> = self.roots.iter().map(|&root| (root, usize::MAX)).collect();
        while let Some((node, came_by)) = stack.pop() {
            for &id in self.incident.of(node) {
                if self.in_tree[id] && id != came_by {
                    let Arc { tail, head, .. } = self.arcs.list[id];
                    let slope = self.arcs.corners[self.corner[id]].slope;
                    let (child, cost) = if head == node {
                        (tail, slope)
                    } else {
                        (head, -slope)
                    };
                    self.potentials[child] = self.potentials[node] + cost;
                    stack.push((child, id));
                }
            }
        }
    }

    /// Whether it pays to raise (`true`) or lower the flow of an arc outside the tree, given
    /// the cost of the tree's path from its tail to its head; the piece that it then enters;
    /// and what each unit gains.
    fn improvement(&self, id: usize, by_tree: Cost) -> Option<(bool, usize, Cost)> {
        [true, false].into_iter().find_map(|forward| {
            let piece = self.next_piece(id, forward)?;
            let saved = by_tree - self.arcs.corners[piece].slope;
            let gain = if forward { saved } else { -saved };
            (gain > 0).then_some((forward, piece, gain))
        })
    }

    /// By the potentials as last found.
    fn gain(&self, id: usize) -> Option<Cost> {
        if self.in_tree[id] {
            return None;
        }
        let Arc { tail, head, .. } = self.arcs.list[id];
        let by_tree = self.potentials[tail] - self.potentials[head];
        self.improvement(id, by_tree).map(|(_, _, gain)| gain)
    }

    /// Pivots on an arc if that pays, and returns the arc that leaves the tree.
    fn pivot(&mut self, id: usize) -> Option<usize> {
        if self.in_tree[id] {
            return None;
        }
        let Arc { tail, head, .. } = self.arcs.list[id];
        let [of_tail, of_head] = self.tree.paths(tail, head);
        let by_tree = self.tree.cost_up(of_tail) - self.tree.cost_up(of_head);
        loop {
            let (forward, piece, _) = self.improvement(id, by_tree)?;
            // From the apex, the cycle goes down to `from`, over the arc, and up from `to`.
            let ((from, down), (to, up)) = match forward {
                true => ((tail, of_tail), (head, of_head)),
                false => ((head, of_head), (tail, of_tail)),
            };
            let (room_down, room_up) = (self.tree.room(down, DOWN), self.tree.room(up, UP));
            let width = self.width(piece);
            let sent = [room_down, room_up]
                .into_iter()
                .flatten()
                .fold(width, u64::min);
            self.tree.send(down, DOWN, sent);
            self.tree.send(up, UP, sent);

            // The last full arc on the cycle leaves, which keeps the tree strongly feasible.
            let (path, direction, parent) = if room_up == Some(sent) {
                (up, UP, from)
            } else if width == sent {
                self.corner[id] = piece + usize::from(forward);
                continue;
            } else {
                (down, DOWN, to)
            };
            let link = self.link(id, piece, forward, 1 - direction, sent);
            let left = self.tree.exchange(path, direction, parent, link);
            (self.corner[id], self.in_tree[id]) = (piece, true);
            let left_id = left.arc as usize;
            self.in_tree[left_id] = false;
            self.corner[left_id] += usize::from(left.points_up == (direction == UP));
            return Some(left_id);
        }
    }

    fn finish(self) -> Optimum {
        let mut flows: Vec<u64> = self
            .corner
            .iter()
            .map(|&c| self.arcs.corners[c].flow)
            .collect();
        for link in self.tree.into_links() {
            flows[link.arc as usize] += link.room[if link.points_up { DOWN } else { UP }];
        }
        Optimum {
            flows,
            potentials: self.potentials,
        }
    }
}
