//! Joins isolated components: the cheapest flow may turn in a loop that nothing enters.
//!
//! Each such loop gets one more run, by the cheapest way from the entry to it and on to an end.
//! Two searches find those ways for all loops at once, and the runs are added up along their
//! trees, so the cost is O(m log n) however many loops there are.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::shape::Shape;
use crate::{Counted, Error, Flow, Graph, Piece, Problem};

pub(crate) fn join_components(
    problem: &Problem,
    shape: &Shape,
    flow: &mut Flow,
) -> Result<(), Error> {
    let graph = problem.graph;
    let mut reach = Reach {
        graph,
        carries: flow.edges.iter().map(|&count| count > 0).collect(),
        reached: vec![false; graph.blocks()],
        stack: Vec::with_capacity(32),
    };
    reach.flood(0);
    let is_isolated = |reach: &Reach, block: usize| flow.blocks[block] > 0 && !reach.reached[block];
    let wanted: Vec<bool> = (0..graph.blocks())
        .map(|block| is_isolated(&reach, block))
        .collect();
    if !wanted.contains(&true) {
        return Ok(());
    }

    let mut ways =
        [Toward::Entry, Toward::End].map(|end| Ways::find(problem, shape, flow, end, &wanted));
    // A run to an early loop tends to pass through the later ones.
    for &block in &shape.order {
        if is_isolated(&reach, block) {
            ways.iter_mut()
                .for_each(|ways| ways.start_run(block, &mut reach));
        }
    }
    ways.into_iter()
        .try_for_each(|ways| ways.add_runs(graph, flow))
}

/// The blocks that the entry reaches along edges with flow.
struct Reach<'a> {
    graph: &'a Graph,
    carries: Vec<bool>,
    reached: Vec<bool>,
    stack: Vec<usize>,
}

impl Reach<'_> {
    fn flood(&mut self, from: usize) {
        self.stack.push(from);
        while let Some(block) = self.stack.pop() {
            if !std::mem::replace(&mut self.reached[block], true) {
                let edges = self
                    .graph
                    .out_edges(block)
                    .filter(|&edge| self.carries[edge]);
                self.stack.extend(edges.map(|edge| self.graph.target(edge)));
            }
        }
    }

    fn open(&mut self, edge: usize) {
        self.carries[edge] = true;
        if self.reached[self.graph.source(edge)] {
            self.flood(self.graph.target(edge));
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Toward {
    Entry,
    End,
}

/// The cheapest way between each block and the entry, or an end.
struct Ways {
    toward: Toward,
    /// For each block, the first edge of its way and the block beyond.
    next: Vec<Option<(usize, usize)>>,
    nearest_first: Vec<usize>,
    opened: Vec<bool>,
    runs: Vec<u64>,
}

impl Ways {
    /// Searches only until each of the `wanted` blocks has its way.
    fn find(
        problem: &Problem,
        shape: &Shape,
        flow: &Flow,
        toward: Toward,
        wanted: &[bool],
    ) -> Self {
        let graph = problem.graph;
        let mut ways = Self {
            toward,
            next: vec![None; graph.blocks()],
            nearest_first: Vec::with_capacity(graph.blocks()),
            opened: vec![false; graph.blocks()],
            runs: vec![0; graph.blocks()],
        };
        // The cost of one more run comes first, and then the number of edges that had no flow.
        let length = |edge: usize| {
            let target = graph.target(edge);
            let cost = price(problem.cost(Counted::Edge(edge)), flow.edges[edge])
                + price(problem.cost(Counted::Block(target)), flow.blocks[target]);
            (cost << 32) + u128::from(flow.edges[edge] == 0)
        };
        let mut distances = vec![u128::MAX; graph.blocks()];
        // One number, the distance and then the block, keeps the heap fast.
        let mut queue = BinaryHeap::with_capacity(graph.blocks());
        let key = |distance: u128, block: usize| Reverse(distance << 32 | block as u128);
        let is_origin = |&&block: &&usize| match toward {
            Toward::Entry => block == 0,
            Toward::End => shape.may_end[block],
        };
        for &block in shape.order.iter().filter(is_origin) {
            distances[block] = 0;
            queue.push(key(0, block));
        }
        let mut missing = wanted.iter().filter(|&&is_wanted| is_wanted).count();
        while missing > 0
            && let Some(Reverse(nearest)) = queue.pop()
        {
            let (distance, block) = (nearest >> 32, nearest as u32 as usize);
            if distance > distances[block] {
                continue;
            }
            ways.nearest_first.push(block);
            missing -= usize::from(wanted[block]);
            let offer = |(edge, beyond): (usize, usize)| {
                let distance = distance + length(edge);
                if distance < distances[beyond] {
                    distances[beyond] = distance;
                    ways.next[beyond] = Some((edge, block));
                    queue.push(key(distance, beyond));
                }
            };
            match toward {
                Toward::Entry => {
                    (graph.out_edges(block).zip(graph.successors(block))).for_each(offer)
                }
                Toward::End => {
                    (graph.in_edges(block).zip(graph.predecessors(block))).for_each(offer)
                }
            }
        }
        ways
    }

    fn start_run(&mut self, mut block: usize, reach: &mut Reach) {
        self.runs[block] += 1;
        while !std::mem::replace(&mut self.opened[block], true)
            && let Some((edge, beyond)) = self.next[block]
        {
            reach.open(edge);
            block = beyond;
        }
    }

    fn add_runs(mut self, graph: &Graph, flow: &mut Flow) -> Result<(), Error> {
        for &block in self.nearest_first.iter().rev() {
            let runs = self.runs[block];
            let mut add = |block: usize| {
                let count = flow.blocks[block].checked_add(runs);
                flow.blocks[block] = count.ok_or(Error::Overflow { block })?;
                Ok(())
            };
            match self.next[block] {
                Some((edge, beyond)) => {
                    add(graph.target(edge))?;
                    flow.edges[edge] += runs;
                    self.runs[beyond] += runs;
                }
                None if self.toward == Toward::Entry => add(block)?,
                None => {}
            }
        }
        Ok(())
    }
}

/// What one run more than `count` adds to a cost, if anything.
fn price(pieces: &[Piece], count: u64) -> u128 {
    let begun = &pieces[..pieces.partition_point(|piece| piece.from <= count)];
    begun.last().map_or(0, |piece| piece.slope.max(0) as u128)
}
