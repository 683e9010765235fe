//! The graph as a circulation: a run leaves node 0, the outside, and comes back to it.
//!
//! Nodes are only the places where paths join or fork. All that lies in a straight line between
//! two of them has one count, so it becomes one arc with the sum of their costs. A diamond
//! makes four arcs between three nodes, however long its arms.

use crate::shape::Shape;
use crate::simplex::{Arcs, Cost};
use crate::{Counted, Flow, Piece, Problem};

const OUTSIDE: usize = 0;
const NONE: usize = usize::MAX;

/// What a unit of the problem's cost is worth. A call, a back edge and an end in an endless loop
/// cost 1 each, which no cycle can add up to a unit. That breaks ties towards the flow that
/// invents least, and leaves no cycle on which flow could turn for free.
const UNIT: Cost = 1 << 33;
/// More than any cycle can cost.
const OVERRIDING: Cost = 1 << 110;

pub(crate) struct Network {
    pub(crate) arcs: Arcs,
    /// For each arc, the branch weight of the edge with which it starts, or 1.
    pub(crate) weights: Vec<f64>,
    arc_of_block: Vec<usize>,
    arc_of_edge: Vec<usize>,
}

/// A place on a straight line.
#[derive(Clone, Copy)]
enum Step {
    Call,
    Block(usize),
    Edge(usize),
    End(usize),
}

impl Network {
    pub(crate) fn new(problem: &Problem, shape: &Shape) -> Self {
        let graph = problem.graph;
        let mut starts = Vec::with_capacity(graph.edges() + 1);
        starts.push((OUTSIDE, Step::Call));
        let mut nodes = 1;
        let (mut join, mut fork) = (vec![NONE; graph.blocks()], vec![NONE; graph.blocks()]);
        for &block in &shape.order {
            if shape.ways_into(graph, block) > 1 {
                join[block] = nodes;
                starts.push((nodes, Step::Block(block)));
                nodes += 1;
            }
            if graph.out_edges(block).len() + usize::from(shape.may_end[block]) > 1 {
                fork[block] = nodes;
                starts.extend(graph.out_edges(block).map(|edge| (nodes, Step::Edge(edge))));
                starts.extend(shape.may_end[block].then_some((nodes, Step::End(block))));
                nodes += 1;
            }
        }

        let mut network = Self {
            arcs: Arcs::new(nodes, starts.len()),
            weights: Vec::with_capacity(starts.len()),
            arc_of_block: vec![NONE; graph.blocks()],
            arc_of_edge: vec![NONE; graph.edges()],
        };
        // At each of these counts, the slope rises by so much.
        let mut bends: Vec<(u64, Cost)> = Vec::with_capacity(32);
        for (arc, (tail, mut step)) in starts.into_iter().enumerate() {
            network.weights.push(match step {
                Step::Edge(edge) => problem.weights[edge],
                _ => 1.0,
            });
            let mut slope = 0;
            let head = loop {
                let (node, next) = match step {
                    Step::Call => {
                        slope += 1 - OVERRIDING;
                        bends.push((problem.least_entry, OVERRIDING));
                        slope += add_bends(problem.cost(Counted::Calls), &mut bends);
                        (join[0], Step::Block(0))
                    }
                    Step::Block(block) => {
                        network.arc_of_block[block] = arc;
                        slope += add_bends(problem.cost(Counted::Block(block)), &mut bends);
                        let edge = graph.out_edges(block).next();
                        (fork[block], edge.map_or(Step::End(block), Step::Edge))
                    }
                    Step::Edge(edge) => {
                        network.arc_of_edge[edge] = arc;
                        let target = graph.target(edge);
                        slope += add_bends(problem.cost(Counted::Edge(edge)), &mut bends);
                        slope += Cost::from(shape.is_back_edge(graph.source(edge), target));
                        (join[target], Step::Block(target))
                    }
                    Step::End(block) => {
                        slope += Cost::from(!graph.is_exit(block));
                        break OUTSIDE;
                    }
                };
                if node != NONE {
                    break node;
                }
                step = next;
            };
            bends.sort_unstable_by_key(|&(count, _)| count);
            network
                .arcs
                .push(tail, head, slope, bends.drain(..), u64::MAX);
        }
        network
    }

    /// The counts that `flows`, one for each arc, stand for.
    pub(crate) fn counts(&self, flows: &[u64]) -> Flow {
        let count = |&arc: &usize| if arc == NONE { 0 } else { flows[arc] };
        Flow {
            blocks: self.arc_of_block.iter().map(count).collect(),
            edges: self.arc_of_edge.iter().map(count).collect(),
        }
    }
}

/// Returns the first slope.
#[inline]
fn add_bends(pieces: &[Piece], bends: &mut Vec<(u64, Cost)>) -> Cost {
    let slope = |piece: &Piece| Cost::from(piece.slope) * UNIT;
    for pair in pieces.windows(2) {
        bends.push((pair[1].from, slope(&pair[1]) - slope(&pair[0])));
    }
    pieces.first().map_or(0, slope)
}
