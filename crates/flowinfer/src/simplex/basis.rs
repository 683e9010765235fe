//! The flow and its spanning tree, and a pivot on them.

use super::potentials::Potentials;
use super::tree::{DOWN, Link, Tree, UP};
use super::{Arc, Arcs, Cost, Optimum};

/// How a node hangs in the first tree: by an arc that has gone `sent` into its piece, counted
/// towards the root.
pub(super) struct Branch {
    pub(super) node: usize,
    pub(super) arc: usize,
    pub(super) sent: u64,
}

pub(super) struct Basis<'a> {
    pub(super) arcs: &'a Arcs,
    pub(super) in_tree: Vec<bool>,
    /// For each arc: the corner that its flow is at or, in the tree, that starts its piece.
    corners: Vec<usize>,
    /// For each arc outside the tree: what a unit less saves, and what a unit more costs.
    slopes: Vec<[Cost; 2]>,
    tree: Tree,
    potentials: Potentials,
}

/// The arc that a pivot took out of the tree.
pub(super) struct Left {
    pub(super) arc: usize,
    /// Whether it pays to take it on, into its next piece.
    pub(super) still_gains: bool,
}

/// Slopes with which no move pays.
const STUCK: [Cost; 2] = [Cost::MIN, Cost::MAX];

impl<'a> Basis<'a> {
    pub(super) fn new(arcs: &'a Arcs, corners: Vec<usize>, branches: &[Branch]) -> Self {
        let mut basis = Self {
            arcs,
            in_tree: vec![false; corners.len()],
            slopes: vec![STUCK; corners.len()],
            corners,
            tree: Tree::new(arcs.nodes + 1),
            potentials: Potentials::new(arcs.nodes + 1),
        };
        for id in 0..arcs.list.len() {
            basis.rest_at(id, basis.corners[id]);
        }
        for &Branch {
            node,
            arc: id,
            sent,
        } in branches
        {
            let Arc { tail, head, .. } = arcs.list[id];
            let link = basis.enter(id, basis.corners[id], node == tail, UP, sent);
            basis
                .tree
                .attach(node, if node == tail { head } else { tail }, link);
        }
        basis
    }

    /// Each arc on which a pivot pays, with what a unit gains.
    pub(super) fn gains(&mut self) -> impl Iterator<Item = (usize, Cost)> {
        self.potentials.update(self.arcs);
        let potentials = &self.potentials.values;
        let arcs = self.arcs.list.iter().zip(&self.slopes).enumerate();
        arcs.filter_map(|(id, (arc, slopes))| {
            let (_, gain) = improvement(slopes, potentials[arc.tail] - potentials[arc.head])?;
            Some((id, gain))
        })
    }

    /// Moves an arc's flow as far as that pays, or until the arc enters the tree.
    pub(super) fn pivot(&mut self, id: usize) -> Option<Left> {
        if self.in_tree[id] {
            return None;
        }
        let Arc { tail, head, .. } = self.arcs.list[id];
        let [of_tail, of_head] = self.tree.paths(tail, head);
        let by_tree = self.tree.cost_up(of_tail) - self.tree.cost_up(of_head);
        loop {
            let (rises, gain) = improvement(&self.slopes[id], by_tree)?;
            let piece = self.corners[id] - usize::from(!rises);
            // From the apex, the cycle goes down to `from`, over the arc, and up from `to`.
            let ((from, down), (to, up)) = match rises {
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
                self.rest_at(id, piece + usize::from(rises));
                continue;
            } else {
                (down, DOWN, to)
            };
            let link = self.enter(id, piece, rises, 1 - direction, sent);
            let full = self.tree.exchange(path, direction, parent, link);
            return Some(self.leave(full.arc as usize, full.points_up == (direction == UP), gain));
        }
    }

    /// The potentials are those of the last [`gains`](Self::gains).
    pub(super) fn finish(self, real_arcs: usize) -> Optimum {
        let corners = self.corners[..real_arcs].iter();
        let mut flows: Vec<u64> = corners
            .map(|&corner| self.arcs.corners[corner].flow)
            .collect();
        for link in self.tree.into_links() {
            if let Some(flow) = flows.get_mut(link.arc as usize) {
                *flow += link.room[if link.points_up { DOWN } else { UP }];
            }
        }
        Optimum {
            flows,
            potentials: self.potentials.values,
        }
    }

    fn width(&self, piece: usize) -> u64 {
        self.arcs.corners[piece + 1].flow - self.arcs.corners[piece].flow
    }

    fn rest_at(&mut self, id: usize, corner: usize) {
        let Arc { first, last, .. } = self.arcs.list[id];
        let slope = |piece: usize| self.arcs.corners[piece].slope;
        self.corners[id] = corner;
        self.slopes[id] = [
            if corner > first {
                slope(corner - 1)
            } else {
                STUCK[0]
            },
            if corner < last {
                slope(corner)
            } else {
                STUCK[1]
            },
        ];
    }

    /// The link for an arc that flow running in `direction` has moved `sent` into `piece`.
    fn enter(&mut self, id: usize, piece: usize, rises: bool, direction: usize, sent: u64) -> Link {
        (self.corners[id], self.slopes[id], self.in_tree[id]) = (piece, STUCK, true);
        self.potentials.change(&self.arcs.list[id], piece, 1);
        let mut room = [sent; 2];
        room[direction] = self.width(piece) - sent;
        let points_up = rises == (direction == UP);
        let slope = self.arcs.corners[piece].slope;
        let cost = if points_up { slope } else { -slope };
        Link {
            arc: id as u32,
            points_up,
            room,
            cost,
        }
    }

    /// For an arc that a cycle with `gain` has moved to an end of its piece.
    fn leave(&mut self, id: usize, rose: bool, gain: Cost) -> Left {
        let piece = self.corners[id];
        self.in_tree[id] = false;
        self.potentials.change(&self.arcs.list[id], piece, -1);
        self.rest_at(id, piece + usize::from(rose));
        // It closes the same cycle as the arc that entered.
        let by_tree = self.arcs.corners[piece].slope + if rose { gain } else { -gain };
        Left {
            arc: id,
            still_gains: improvement(&self.slopes[id], by_tree).is_some(),
        }
    }
}

/// Whether an arc's flow should rise or fall, and what a unit gains, given the cost of the tree's
/// path from its tail to its head.
fn improvement(&[less, more]: &[Cost; 2], by_tree: Cost) -> Option<(bool, Cost)> {
    if by_tree > more {
        Some((true, by_tree - more))
    } else {
        (by_tree < less).then(|| (false, less - by_tree))
    }
}
