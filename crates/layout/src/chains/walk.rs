//! A made-up execution that makes each call as often as a real one did.
//!
//! Lay a function's calls end to end, each as long as its count, and stride along them by the
//! number of times that the function was entered, from a random start. The calls met are those of
//! one entry: a call made on every entry is met once, one in a loop many times, a rare one seldom.
//! Calls of equal count are taken together, as they probably stand under one condition.

use rand::Rng;
use rand_chacha::ChaCha8Rng;

use crate::executed::ItemCall;

/// Calls that one function makes equally often. They occupy `start..end` of its line.
struct Group {
    callees: Vec<u32>,
    start: f64,
    end: f64,
}

/// One way of being called, which occupies the callee's entries up to `end`.
struct Origin {
    caller: u32,
    group: usize,
    /// The callee's place in the group.
    place: usize,
    end: f64,
}

#[derive(Default)]
struct Node {
    groups: Vec<Group>,
    origins: Vec<Origin>,
}

impl Node {
    fn calls_in(&self) -> f64 {
        self.origins.last().map_or(0.0, |origin| origin.end)
    }

    /// A function that none of the program's own calls is taken to be entered once.
    fn entries(&self) -> f64 {
        self.calls_in().max(1.0)
    }
}

pub(super) struct Graph {
    nodes: Vec<Node>,
    /// The calls into each node and all earlier ones.
    calls_so_far: Vec<f64>,
}

impl Graph {
    /// `calls` must not be empty.
    pub(super) fn new(items: usize, calls: &[ItemCall]) -> Self {
        let mut calls = calls.to_vec();
        calls.sort_unstable();
        let mut groups: Vec<_> = calls
            .chunk_by(|a, b| (a.caller, a.count) == (b.caller, b.count))
            .collect();
        groups.sort_by_key(|calls| (calls[0].caller, calls[0].offset));

        let mut nodes: Vec<Node> = (0..items).map(|_| Node::default()).collect();
        for calls in groups {
            let (caller, count) = (calls[0].caller, calls[0].count as f64);
            let earlier = &mut nodes[caller as usize].groups;
            let (group, start) = (earlier.len(), earlier.last().map_or(0.0, |group| group.end));
            let callees = calls.iter().map(|call| call.callee).collect();
            earlier.push(Group {
                callees,
                start,
                end: start + count,
            });
            for (place, call) in calls.iter().enumerate() {
                let callee = &mut nodes[call.callee as usize];
                callee.origins.push(Origin {
                    caller,
                    group,
                    place,
                    end: callee.calls_in() + count,
                });
            }
        }
        let mut sum = 0.0;
        let calls_so_far = nodes
            .iter()
            .map(|node| {
                sum += node.calls_in();
                sum
            })
            .collect();
        Self {
            nodes,
            calls_so_far,
        }
    }
}

/// A function under way.
struct Frame<'a> {
    item: u32,
    /// Where on its line its next group is.
    position: f64,
    /// The rest of its present group.
    pending: &'a [u32],
}

/// Yields, without end, each function that is called or returned to.
pub(super) struct Walk<'a> {
    graph: &'a Graph,
    random: &'a mut ChaCha8Rng,
    stack: Vec<Frame<'a>>,
}

impl<'a> Walk<'a> {
    /// Begins at a random moment of the run. Who called that function is decided on returning.
    pub(super) fn new(graph: &'a Graph, random: &'a mut ChaCha8Rng) -> Self {
        Self {
            graph,
            random,
            stack: Vec::new(),
        }
    }

    fn node(&self, item: u32) -> &'a Node {
        &self.graph.nodes[item as usize]
    }

    fn below(&mut self, limit: f64) -> f64 {
        self.random.random::<f64>() * limit
    }

    fn enter(&mut self, item: u32) -> u32 {
        let position = self.below(self.node(item).entries());
        self.stack.push(Frame {
            item,
            position,
            pending: &[],
        });
        item
    }

    fn enter_anywhere(&mut self) -> u32 {
        let (total, earlier) = self
            .graph
            .calls_so_far
            .split_last()
            .expect("the graph has a call");
        let draw = self.below(*total);
        self.enter(earlier.partition_point(|&calls| calls <= draw) as u32)
    }

    fn return_to_some_caller(&mut self, item: u32) -> u32 {
        let node = self.node(item);
        let draw = self.below(node.calls_in());
        let Some(origin) = node
            .origins
            .get(node.origins.partition_point(|origin| origin.end <= draw))
        else {
            return self.enter_anywhere();
        };
        let caller = self.node(origin.caller);
        let group = &caller.groups[origin.group];
        let position = group.start + self.below(group.end - group.start) + caller.entries();
        self.stack.push(Frame {
            item: origin.caller,
            position,
            pending: &group.callees[origin.place + 1..],
        });
        origin.caller
    }
}

impl Iterator for Walk<'_> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        let Some(frame) = self.stack.last_mut() else {
            return Some(self.enter_anywhere());
        };
        let node = &self.graph.nodes[frame.item as usize];
        if frame.pending.is_empty()
            && let Some(group) = node.groups.get(
                node.groups
                    .partition_point(|group| group.end <= frame.position),
            )
        {
            frame.pending = &group.callees;
            frame.position += node.entries();
        }
        if let Some(&callee) = frame.pending.split_off_first() {
            return Some(self.enter(callee));
        }
        let finished = self.stack.pop()?.item;
        let caller = self.stack.last().map(|frame| frame.item);
        Some(caller.unwrap_or_else(|| self.return_to_some_caller(finished)))
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn functions_are_entered_as_often_as_in_the_run() {
        // 0 calls 1 in a loop; 1 calls 2 thrice an entry, and 3 and 4 together on a tenth of them.
        let calls =
            [(0, 1, 100), (1, 2, 300), (1, 3, 10), (1, 4, 10)].map(|(caller, callee, count)| {
                ItemCall {
                    caller,
                    count,
                    offset: Some(callee),
                    callee,
                }
            });
        let graph = Graph::new(5, &calls);
        let steps: Vec<_> = Walk::new(&graph, &mut ChaCha8Rng::seed_from_u64(1))
            .take(200_000)
            .collect();
        let visits = |leaf| steps.iter().filter(|&&item| item == leaf).count() as f64;
        assert!(
            (27.0..33.0).contains(&(visits(2) / visits(3))),
            "{}",
            visits(2) / visits(3)
        );
        assert!(
            steps
                .array_windows()
                .all(|&[first, _, third]| first != 3 || third == 4)
        );
    }
}
