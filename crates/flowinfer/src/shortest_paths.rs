//! A flow of least cost by successive shortest paths: the quick way for most real functions.
//!
//! Each arc starts at its cheapest corner, which leaves some nodes a surplus and others a
//! shortage. Dijkstra's search leads each surplus to the nearest shortage, and raises the
//! potentials of the nodes that it passed so that no reduced cost is negative. A search sees only
//! its neighbourhood, and cold code is never looked at. Where searches grow wide, as round a
//! giant switch or in a tangle, this gives up in favour of the simplex method.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use crate::simplex::{Arcs, Corner, Cost, Optimum, scatter};

/// How many moves may be looked at for each path found: about the price of a pivot.
const LOOKS_PER_PATH: usize = 180;
const LOOKS_PER_ARC: usize = 16;
const NONE: u32 = u32::MAX;

/// Raising (even numbers) or lowering (odd ones) the flow of an arc, within one piece.
#[derive(Clone, Copy)]
struct Move {
    cost: Cost,
    room: u64,
    to: u32,
    /// The next move from the same node.
    next: u32,
}

#[derive(Clone, Copy)]
struct Node {
    potential: Cost,
    distance: Cost,
    surplus: i128,
    first_move: u32,
    came_by: u32,
    /// The last searches that reached this node, and that settled it.
    reached: u32,
    settled: u32,
}

struct Solver<'a> {
    arcs: &'a Arcs,
    nodes: Vec<Node>,
    moves: Vec<Move>,
    flows: Vec<u64>,
    searches: u32,
    looks: usize,
    /// Nodes as near as the last one settled, which need no heap.
    level: VecDeque<u32>,
    farther: BinaryHeap<Reverse<(Cost, u32, u32)>>,
    settled: Vec<u32>,
}

/// As [`simplex::minimise`](crate::simplex::minimise), or `None` if that is likely to be faster.
pub(crate) fn minimise(arcs: &Arcs, supplies: &[i128]) -> Option<Optimum> {
    let mut solver = Solver::new(arcs, supplies);
    let mut sources: Vec<_> = (0..arcs.nodes)
        .filter(|&node| solver.nodes[node].surplus > 0)
        .collect();
    sources.sort_unstable_by_key(|&node| scatter(node));
    let mut sources = VecDeque::from(sources);
    while let Some(source) = sources.pop_front() {
        // Paths can be arbitrarily many, so only as many count as there are corners.
        let paths = arcs.corners.len().min(solver.searches as usize);
        if solver.looks > LOOKS_PER_ARC * arcs.list.len() + LOOKS_PER_PATH * paths {
            return None;
        }
        let sink = solver.nearest_shortage(source)?;
        solver.send(source, sink);
        if solver.nodes[source].surplus > 0 {
            sources.push_back(source);
        }
    }
    let potentials = solver.nodes.iter().map(|node| node.potential).collect();
    Some(Optimum {
        flows: solver.flows,
        potentials,
    })
}

/// The cost and room of raising `flow`, and of lowering it. `below` corners lie below it.
#[inline]
fn offers(corners: &[Corner], below: usize, flow: u64) -> [(Cost, u64); 2] {
    let above = below + usize::from(corners[below].flow == flow);
    let rise = (corners.get(above)).map(|end| (corners[above - 1].slope, end.flow - flow));
    let fall = (corners[..below].last()).map(|start| (-start.slope, flow - start.flow));
    [rise.unwrap_or((0, 0)), fall.unwrap_or((0, 0))]
}

impl<'a> Solver<'a> {
    fn new(arcs: &'a Arcs, supplies: &[i128]) -> Self {
        let node = |&surplus| Node {
            potential: 0,
            distance: 0,
            surplus,
            first_move: NONE,
            came_by: NONE,
            reached: 0,
            settled: 0,
        };
        let mut solver = Self {
            arcs,
            nodes: supplies.iter().map(node).collect(),
            moves: Vec::with_capacity(2 * arcs.list.len()),
            flows: Vec::with_capacity(arcs.list.len()),
            searches: 0,
            looks: 0,
            level: VecDeque::with_capacity(32),
            farther: BinaryHeap::with_capacity(16),
            settled: Vec::with_capacity(arcs.nodes),
        };
        for arc in &arcs.list {
            let corner = arcs.cheapest_corner(arc);
            let flow = arcs.corners[corner].flow;
            let offers = offers(
                &arcs.corners[arc.first..=arc.last],
                corner - arc.first,
                flow,
            );
            let ends = [(arc.tail, arc.head), (arc.head, arc.tail)];
            for ((from, to), (cost, room)) in ends.into_iter().zip(offers) {
                let id = solver.moves.len() as u32;
                solver.moves.push(Move {
                    cost,
                    room,
                    to: to as u32,
                    next: std::mem::replace(&mut solver.nodes[from].first_move, id),
                });
            }
            solver.nodes[arc.head].surplus += i128::from(flow);
            solver.nodes[arc.tail].surplus -= i128::from(flow);
            solver.flows.push(flow);
        }
        solver
    }

    fn refresh_moves(&mut self, id: usize) {
        let (arc, flow) = (&self.arcs.list[id], self.flows[id]);
        let corners = &self.arcs.corners[arc.first..=arc.last];
        let below = corners.partition_point(|corner| corner.flow < flow);
        for (step, offer) in self.moves[2 * id..]
            .iter_mut()
            .zip(offers(corners, below, flow))
        {
            (step.cost, step.room) = offer;
        }
    }

    fn nearest_shortage(&mut self, source: usize) -> Option<usize> {
        self.searches += 1;
        let search = self.searches;
        self.level.clear();
        self.farther.clear();
        (self.nodes[source].distance, self.nodes[source].reached) = (0, search);
        let mut at = source as u32;
        while self.nodes[at as usize].surplus >= 0 {
            let node = self.nodes[at as usize];
            if node.settled != search {
                self.nodes[at as usize].settled = search;
                self.settled.push(at);
                self.look_from(&node);
            }
            at = self
                .level
                .pop_front()
                .or_else(|| Some(self.farther.pop()?.0.2))?;
        }
        let reach = self.nodes[at as usize].distance;
        for node in self.settled.drain(..) {
            let node = &mut self.nodes[node as usize];
            node.potential += reach - node.distance;
        }
        Some(at as usize)
    }

    fn look_from(&mut self, node: &Node) {
        let mut id = node.first_move;
        while let Some(step) = self.moves.get(id as usize) {
            self.looks += 1;
            let other = &mut self.nodes[step.to as usize];
            let reduced = step.cost + other.potential - node.potential;
            let distance = node.distance + reduced;
            if step.room > 0 && (other.reached != self.searches || distance < other.distance) {
                (other.reached, other.distance, other.came_by) = (self.searches, distance, id);
                match reduced {
                    0 => self.level.push_back(step.to),
                    _ => self
                        .farther
                        .push(Reverse((distance, self.settled.len() as u32, step.to))),
                }
            }
            id = step.next;
        }
    }

    /// Sends as much as fits along the path that the last search found.
    fn send(&mut self, source: usize, sink: usize) {
        let mut amount = self.nodes[source].surplus.min(-self.nodes[sink].surplus);
        let mut at = sink;
        while at != source {
            let id = self.nodes[at].came_by as usize;
            amount = amount.min(self.moves[id].room.into());
            at = self.moves[id ^ 1].to as usize;
        }
        at = sink;
        while at != source {
            let id = self.nodes[at].came_by as usize;
            let change = if id & 1 == 0 { amount } else { -amount };
            self.flows[id / 2] = (i128::from(self.flows[id / 2]) + change) as u64;
            self.refresh_moves(id / 2);
            at = self.moves[id ^ 1].to as usize;
        }
        self.nodes[source].surplus -= amount;
        self.nodes[sink].surplus += amount;
    }
}
