//! Chains of nodes, and the links that hold all calls between two chains.
//!
//! A link stores the span of each of its calls and adjusts it when a chain moves, so
//! rating a join reads the link and its two chains, and never walks their nodes.

use std::mem::take;

use smallvec::{SmallVec, smallvec};

use super::model::{EPSILON, Load, Model};
use super::queue::Join;
use crate::numbering::{Edge, NONE, densest_first, follow};

/// Lives in the slot of the node that it grew from.
#[derive(Clone, Copy)]
struct Chain {
    load: Load,
    /// The first node, which is also the chain's id in ties.
    head: u32,
    /// 0 once absorbed.
    len: u32,
}

struct Link {
    /// The slots of the caller and callee of the call that made the link.
    ends: [u32; 2],
    /// Empty once the link is dropped.
    calls: Calls,
}

/// Most links never hold a second call, and then cost no allocation and no cache miss.
type Calls = SmallVec<[Call; 1]>;

#[derive(Clone, Copy)]
struct Call {
    count: f64,
    /// The offset of the call's end in the link's second chain, minus that of its end in
    /// the first. Which of them is the caller makes no difference to the score.
    span: f64,
}

impl Link {
    fn other_end(&self, slot: u32) -> u32 {
        self.ends[0] ^ self.ends[1] ^ slot
    }

    /// Takes over `calls`, whose spans start in the chain `from`.
    fn append(&mut self, calls: &[Call], from: u32) {
        let sign = if self.ends[0] == from { 1.0 } else { -1.0 };
        self.calls.extend(calls.iter().map(|call| Call {
            span: sign * call.span,
            ..*call
        }));
    }

    /// Re-attaches the link after its chain `slot` became the part of `whole` at `start`.
    fn move_end(&mut self, slot: u32, whole: u32, start: f64) {
        let end = usize::from(self.ends[1] == slot);
        self.ends[end] = whole;
        for call in &mut self.calls {
            call.span += [-start, start][end];
        }
    }
}

pub(super) struct Chains {
    model: Model,
    max_len: u32,
    chains: Vec<Chain>,
    tails: Vec<u32>,
    next_node: Vec<u32>,
    links: Vec<Link>,
    /// By slot. May hold dropped links, which go when the chain next grows.
    links_of: Vec<Vec<u32>>,
    /// By slot: the link to the chain that is being built. All `NONE` in between.
    marks: Vec<u32>,
}

impl Chains {
    /// One chain for each node, given as its count and size.
    pub(super) fn new(
        model: Model,
        max_len: u32,
        nodes: &[(f64, f64)],
        mut edges: Vec<Edge>,
    ) -> Self {
        // This decides which way each link points, and the sequence in which calls are summed.
        edges.sort_by_key(|edge| edge.caller);
        let mut degrees = vec![0; nodes.len()];
        for edge in &edges {
            degrees[edge.caller as usize] += 1;
            degrees[edge.callee as usize] += 1;
        }
        let mut this = Self {
            chains: (nodes.iter().zip(0..))
                .map(|(&(count, bytes), head)| Chain {
                    load: model.load(count, bytes),
                    head,
                    len: 1,
                })
                .collect(),
            model,
            max_len,
            tails: (0..nodes.len() as u32).collect(),
            next_node: vec![NONE; nodes.len()],
            links: Vec::with_capacity(edges.len()),
            links_of: degrees.into_iter().map(Vec::with_capacity).collect(),
            marks: vec![NONE; nodes.len()],
        };
        for edges in edges.chunk_by(|a, b| a.caller == b.caller) {
            this.add_calls_of(edges[0].caller, edges);
        }
        this
    }

    fn add_calls_of(&mut self, caller: u32, edges: &[Edge]) {
        let mut list = take(&mut self.links_of[caller as usize]);
        for &link in &list {
            self.marks[self.links[link as usize].other_end(caller) as usize] = link;
        }
        for edge in edges {
            let call = Call {
                count: edge.count as f64,
                span: -(edge.offset as f64),
            };
            match self.marks[edge.callee as usize] {
                NONE => {
                    let index = self.links.len() as u32;
                    self.links.push(Link {
                        ends: [caller, edge.callee],
                        calls: smallvec![call],
                    });
                    self.marks[edge.callee as usize] = index;
                    self.links_of[edge.callee as usize].push(index);
                    list.push(index);
                }
                existing => self.links[existing as usize].append(&[call], caller),
            }
        }
        self.store_links(caller, list);
    }

    fn store_links(&mut self, slot: u32, list: Vec<u32>) {
        for &link in &list {
            self.marks[self.links[link as usize].other_end(slot) as usize] = NONE;
        }
        self.links_of[slot as usize] = list;
    }

    pub(super) fn slots(&self) -> usize {
        self.chains.len()
    }

    /// Collects the worthwhile joins of one chain. With `outgoing_only`, doing this for
    /// every chain rates each link once.
    pub(super) fn rate_links(&mut self, slot: u32, outgoing_only: bool, joins: &mut Vec<Join>) {
        for &index in &self.links_of[slot as usize] {
            let link = &self.links[index as usize];
            let [x, y] = link.ends.map(|end| &self.chains[end as usize]);
            if (!outgoing_only || link.ends[0] == slot) && x.len + y.len <= self.max_len {
                joins.extend(rate(
                    &mut self.model,
                    [index, link.other_end(slot)],
                    &link.calls,
                    x,
                    y,
                ));
            }
        }
    }

    /// Whether the other chain is as it was when the one in `slot` rated `join`. Chains only grow.
    pub(super) fn is_current(&self, slot: usize, join: &Join) -> bool {
        self.chains[slot].len + self.chains[join.other as usize].len == join.len
    }

    /// Lets the link's first end absorb its second, and returns their slots.
    pub(super) fn join(&mut self, join: &Join) -> [u32; 2] {
        let link = &mut self.links[join.link as usize];
        link.calls = Calls::new();
        let [kept, absorbed] = link.ends;
        let [x, y] = link.ends.map(|slot| self.chains[slot as usize]);
        let (front, back, starts) = if join.swapped {
            (absorbed as usize, kept as usize, [y.load.bytes, 0.0])
        } else {
            (kept as usize, absorbed as usize, [0.0, x.load.bytes])
        };
        self.next_node[self.tails[front] as usize] = self.chains[back].head;
        self.tails[kept as usize] = self.tails[back];
        self.chains[kept as usize] = Chain {
            load: self.model.joined(&x.load, &y.load),
            head: self.chains[front].head,
            len: join.len,
        };
        self.chains[absorbed as usize].len = 0;
        self.merge_links([kept, absorbed], starts);
        [kept, absorbed]
    }

    /// Leaves one link to each neighbour that the chain can still join. Where both parts
    /// had one, that of the first survives.
    fn merge_links(&mut self, parts: [u32; 2], starts: [f64; 2]) {
        let kept = parts[0];
        let room = self.max_len - self.chains[kept as usize].len;
        let lists = parts.map(|slot| take(&mut self.links_of[slot as usize]));
        let mut merged = Vec::with_capacity(lists[0].len() + lists[1].len());
        for ((slot, start), list) in parts.into_iter().zip(starts).zip(lists) {
            for index in list {
                let link = &mut self.links[index as usize];
                if link.calls.is_empty() {
                    continue;
                }
                let neighbour = link.other_end(slot) as usize;
                if self.chains[neighbour].len > room {
                    link.calls = Calls::new();
                    continue;
                }
                link.move_end(slot, kept, start);
                match self.marks[neighbour] {
                    NONE => {
                        self.marks[neighbour] = index;
                        merged.push(index);
                    }
                    survivor => {
                        let (calls, from) = (take(&mut link.calls), link.ends[0]);
                        self.links[survivor as usize].append(&calls, from);
                    }
                }
            }
        }
        self.store_links(kept, merged);
    }

    /// All nodes, the densest chain first.
    pub(super) fn order(&self) -> impl Iterator<Item = usize> {
        let chains = self.chains.iter().filter(|chain| chain.len > 0);
        densest_first(chains.map(|chain| (chain.load.count / chain.load.bytes, chain.head)))
            .flat_map(|head| follow(&self.next_node, head))
    }
}

/// The better way round to join a link's first chain `x` and second chain `y`, if it gains.
#[inline]
fn rate(
    model: &mut Model,
    [link, other]: [u32; 2],
    calls: &[Call],
    x: &Chain,
    y: &Chain,
) -> Option<Join> {
    let (mut apart, mut xy, mut yx) = (0.0, 0.0, 0.0);
    for call in calls {
        apart += call.count * model.far_score;
        xy += call.count * model.call_score((call.span + x.load.bytes).abs());
        yx += call.count * model.call_score((call.span - y.load.bytes).abs());
    }
    let [xy, yx] = model.gains(&x.load, &y.load, [xy - apart, yx - apart]);
    let swapped = if (xy - yx).abs() < EPSILON {
        y.head < x.head
    } else {
        yx > xy
    };
    let gain = if swapped { yx } else { xy };
    (gain > EPSILON).then_some(Join {
        gain,
        heads: [x.head, y.head],
        link,
        other,
        len: x.len + y.len,
        swapped,
    })
}
