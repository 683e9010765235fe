//! The cost of going from each node to the root of the tree.
//!
//! A node keeps only the number of its tree arcs and their exclusive or. That is all it takes to
//! peel the tree leaf by leaf, since a leaf's sum is its one arc; and a pivot updates it in four
//! places, however much of the tree it turns over.

use super::{Arc, Arcs, Cost};

#[derive(Clone, Copy, Default)]
struct Star {
    degree: u32,
    neighbours: u32,
    /// Twice the piece that each arc is in, plus 1 at its head.
    pieces: usize,
}

pub(super) struct Potentials {
    /// As of the last [`update`](Self::update).
    pub(super) values: Vec<Cost>,
    stars: Vec<Star>,
    peeled: Vec<Star>,
    leaves_first: Vec<usize>,
}

impl Potentials {
    /// The last node is the root.
    pub(super) fn new(nodes: usize) -> Self {
        Self {
            values: vec![0; nodes],
            stars: vec![Star::default(); nodes],
            peeled: Vec::new(),
            leaves_first: Vec::with_capacity(nodes),
        }
    }

    /// Notes that an arc, with its flow in `piece`, enters the tree (1) or leaves it (-1).
    pub(super) fn change(&mut self, arc: &Arc, piece: usize, degree: i32) {
        for (node, other, end) in [(arc.tail, arc.head, 0), (arc.head, arc.tail, 1)] {
            let star = &mut self.stars[node];
            star.degree = star.degree.wrapping_add_signed(degree);
            star.neighbours ^= other as u32;
            star.pieces ^= 2 * piece + end;
        }
    }

    pub(super) fn update(&mut self, arcs: &Arcs) {
        self.peeled.clone_from(&self.stars);
        let root = self.stars.len() - 1;
        for mut node in 0..root {
            while node != root && self.peeled[node].degree == 1 {
                self.peeled[node].degree = 0;
                self.leaves_first.push(node);
                let leaf = self.peeled[node];
                let parent = &mut self.peeled[leaf.neighbours as usize];
                parent.degree -= 1;
                parent.neighbours ^= node as u32;
                parent.pieces ^= leaf.pieces ^ 1;
                node = leaf.neighbours as usize;
            }
        }
        for node in self.leaves_first.drain(..).rev() {
            let leaf = self.peeled[node];
            let slope = arcs.corners[leaf.pieces / 2].slope;
            let cost = if leaf.pieces & 1 == 0 { slope } else { -slope };
            self.values[node] = self.values[leaf.neighbours as usize] + cost;
        }
    }
}
