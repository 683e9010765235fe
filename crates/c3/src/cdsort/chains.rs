//! Chains of nodes, and the links that hold all calls between two chains.
//!
//! Each node knows its offset in its chain, so rating a join never walks the chains.

use std::mem::take;

use super::model::{EPSILON, Load, Model};
use super::queue::Join;
use crate::numbering::{Edge, NONE, densest_first, follow};

/// Lives in the slot of the node that it grew from.
#[derive(Clone, Copy)]
struct Chain {
    load: Load,
    /// The first node, which is also the chain's id in ties.
    head: u32,
    tail: u32,
    /// 0 once absorbed.
    len: u32,
    /// Scratch: this chain's link to the chain being built, or `NONE`.
    mark: u32,
}

#[derive(Clone, Copy)]
struct Link {
    /// The slots of the caller and callee of the call that made the link.
    ends: [u32; 2],
    /// `NONE` once the link is dropped.
    first_call: u32,
    last_call: u32,
}

impl Link {
    fn other_end(&self, slot: u32) -> u32 {
        self.ends[0] ^ self.ends[1] ^ slot
    }
}

struct Call {
    count: f64,
    offset: f64,
    caller: u32,
    callee: u32,
    /// The next call of the same link.
    next: u32,
}

#[derive(Clone, Copy)]
struct Place {
    slot: u32,
    start: f64,
}

pub(super) struct Chains {
    model: Model,
    max_len: u32,
    chains: Vec<Chain>,
    /// By slot. May hold dropped links, which go when the chain next grows.
    links_of: Vec<Vec<u32>>,
    links: Vec<Link>,
    calls: Vec<Call>,
    places: Vec<Place>,
    next_node: Vec<u32>,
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
                .map(|(&(count, bytes), node)| Chain {
                    load: model.load(count, bytes),
                    head: node,
                    tail: node,
                    len: 1,
                    mark: NONE,
                })
                .collect(),
            model,
            max_len,
            links_of: degrees.into_iter().map(Vec::with_capacity).collect(),
            links: Vec::with_capacity(edges.len()),
            calls: Vec::with_capacity(edges.len()),
            places: (0..nodes.len() as u32)
                .map(|slot| Place { slot, start: 0.0 })
                .collect(),
            next_node: vec![NONE; nodes.len()],
        };
        for edges in edges.chunk_by(|a, b| a.caller == b.caller) {
            this.add_calls_of(edges[0].caller, edges);
        }
        this
    }

    fn add_calls_of(&mut self, caller: u32, edges: &[Edge]) {
        let mut list = take(&mut self.links_of[caller as usize]);
        for &link in &list {
            let neighbour = self.links[link as usize].other_end(caller);
            self.chains[neighbour as usize].mark = link;
        }
        for &Edge {
            callee,
            count,
            offset,
            ..
        } in edges
        {
            let call = self.calls.len() as u32;
            let (count, offset) = (count as f64, offset as f64);
            self.calls.push(Call {
                count,
                offset,
                caller,
                callee,
                next: NONE,
            });
            let link = Link {
                ends: [caller, callee],
                first_call: call,
                last_call: call,
            };
            match self.chains[callee as usize].mark {
                NONE => {
                    let index = self.links.len() as u32;
                    self.links.push(link);
                    self.chains[callee as usize].mark = index;
                    self.links_of[callee as usize].push(index);
                    list.push(index);
                }
                existing => self.append_calls(existing, link),
            }
        }
        self.store_links(caller, list);
    }

    fn append_calls(&mut self, link: u32, from: Link) {
        let link = &mut self.links[link as usize];
        self.calls[link.last_call as usize].next = from.first_call;
        link.last_call = from.last_call;
    }

    fn store_links(&mut self, slot: u32, list: Vec<u32>) {
        for &link in &list {
            let neighbour = self.links[link as usize].other_end(slot);
            self.chains[neighbour as usize].mark = NONE;
        }
        self.links_of[slot as usize] = list;
    }

    pub(super) fn slots(&self) -> usize {
        self.chains.len()
    }

    /// Collects the worthwhile joins of one chain. With `outgoing_only`, doing this for
    /// every chain rates each link once.
    pub(super) fn rate_links(&mut self, slot: u32, outgoing_only: bool, joins: &mut Vec<Join>) {
        let list = take(&mut self.links_of[slot as usize]);
        for &link in &list {
            if !outgoing_only || self.links[link as usize].ends[0] == slot {
                joins.extend(self.rate(link));
            }
        }
        self.links_of[slot as usize] = list;
    }

    #[inline]
    fn rate(&mut self, link: u32) -> Option<Join> {
        let Link {
            ends, first_call, ..
        } = self.links[link as usize];
        let [x, y] = ends.map(|slot| &self.chains[slot as usize]);
        if x.len + y.len > self.max_len {
            return None;
        }
        let (mut apart, mut xy, mut yx) = (0.0, 0.0, 0.0);
        let mut next = first_call;
        while let Some(call) = self.calls.get(next as usize) {
            let from = self.places[call.caller as usize];
            let site = from.start + call.offset;
            let target = self.places[call.callee as usize].start;
            // From the end in X to the end in Y, were both chains to start at 0.
            let gap = if from.slot == ends[0] {
                target - site
            } else {
                site - target
            };
            apart += call.count * self.model.far_score;
            xy += call.count * self.model.call_score((gap + x.load.bytes).abs());
            yx += call.count * self.model.call_score((gap - y.load.bytes).abs());
            next = call.next;
        }
        let [xy, yx] = self.model.gains(&x.load, &y.load, [xy - apart, yx - apart]);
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
            len: x.len + y.len,
            swapped,
        })
    }

    /// Whether neither chain has changed since `join` was rated. Chains only grow.
    pub(super) fn is_current(&self, join: &Join) -> bool {
        let link = &self.links[join.link as usize];
        let [x, y] = link.ends.map(|slot| self.chains[slot as usize].len);
        link.first_call != NONE && x + y == join.len
    }

    /// Lets the link's first end absorb its second, and returns their slots.
    pub(super) fn join(&mut self, join: &Join) -> [u32; 2] {
        let link = &mut self.links[join.link as usize];
        link.first_call = NONE;
        let [kept, absorbed] = link.ends;
        let [x, y] = link.ends.map(|slot| self.chains[slot as usize]);
        let (front, back) = if join.swapped { (y, x) } else { (x, y) };

        for node in follow(&self.next_node, y.head) {
            self.places[node].slot = kept;
        }
        for node in follow(&self.next_node, back.head) {
            self.places[node].start += front.load.bytes;
        }
        self.next_node[front.tail as usize] = back.head;
        self.chains[absorbed as usize].len = 0;
        self.chains[kept as usize] = Chain {
            load: self.model.joined(&x.load, &y.load),
            head: front.head,
            tail: back.tail,
            len: join.len,
            mark: NONE,
        };
        self.merge_links(kept, absorbed);
        [kept, absorbed]
    }

    /// Leaves one link to each neighbour that the chain can still join. Where both had
    /// one, that of `kept` survives.
    fn merge_links(&mut self, kept: u32, absorbed: u32) {
        let room = self.max_len - self.chains[kept as usize].len;
        let lists = [kept, absorbed].map(|slot| (slot, take(&mut self.links_of[slot as usize])));
        let mut merged = Vec::with_capacity(lists[0].1.len() + lists[1].1.len());
        for (slot, list) in lists {
            for index in list {
                let link = &mut self.links[index as usize];
                if link.first_call == NONE {
                    continue;
                }
                let neighbour = &mut self.chains[link.other_end(slot) as usize];
                if neighbour.len > room {
                    link.first_call = NONE;
                } else if neighbour.mark == NONE {
                    neighbour.mark = index;
                    link.ends = link.ends.map(|end| if end == slot { kept } else { end });
                    merged.push(index);
                } else {
                    let (survivor, calls) = (neighbour.mark, *link);
                    link.first_call = NONE;
                    self.append_calls(survivor, calls);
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
