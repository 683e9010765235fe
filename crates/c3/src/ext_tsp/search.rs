//! Local search: `A B C D` becomes `A C B D` whenever that raises the score.
//!
//! Each jump that does not fall through proposes two of the three cuts: those that make it fall
//! through, or those that bring the chains of its two ends together. The third cut is tried near
//! them, at the ends of nearby chains, and wherever it makes one more fall-through.
//!
//! When no exchange gains, each heavy jump is made to fall through at a loss, which is kept if a
//! few exchanges around it more than pay for it.

use super::NEAR_JUMP;
use super::layout::{Cuts, Layout, Link};

/// How many blocks, how many chain ends, and how many links of a block are tried for a third cut.
const BREADTH: usize = 4;
/// How far to look for the end of a chain, in blocks.
const SIGHT: usize = 128;
/// Keeps the time linear. Only functions with a very large switch run out of it.
const WORK_PER_LINK: usize = 50_000;
/// A gain below this share of the jump's count is not worth another pass.
const LEAST_GAIN: f64 = 1e-4;
/// Only a jump with this share of the heaviest one's count is worth a gamble.
const LEAST_STAKE: f64 = 1e-3;
/// Nor is one that displaces a fall-through this many times heavier.
const MOST_ODDS: f64 = 3.0;
/// How many exchanges may follow a gamble to pay for it.
const MOST_REPAIRS: usize = 6;

/// A link, with the block that it leaves.
type Taken = (usize, Link);

struct Search<'a> {
    layout: &'a mut Layout,
    work: usize,
    most_work: usize,
    thirds: Vec<usize>,
    /// During a gamble, the block whose new fall-through must stay.
    pinned: Option<usize>,
}

pub(super) fn improve(layout: &mut Layout) {
    let mut links: Vec<Taken> = (layout.outgoing.iter().enumerate())
        .flat_map(|(from, links)| links.iter().map(move |&link| (from, link)))
        .collect();
    links.sort_by(|a, b| b.1.count.total_cmp(&a.1.count));
    let heavy = links.partition_point(|(_, link)| link.count >= LEAST_STAKE * links[0].1.count);
    let most_work = WORK_PER_LINK.saturating_mul(links.len());
    let mut search = Search {
        layout,
        work: 0,
        most_work,
        thirds: Vec::new(),
        pinned: None,
    };
    loop {
        while search.pass(&links, Search::climb) {}
        if !search.pass(&links[..heavy], Search::gamble) {
            break;
        }
    }
}

impl Search<'_> {
    /// Whether `step` improved the layout for any of the links.
    fn pass(&mut self, links: &[Taken], step: fn(&mut Self, Taken) -> bool) -> bool {
        let mut has_changed = false;
        for &(from, link) in links {
            let falls_through = self.layout.position(from) + 1 == self.layout.position(link.other);
            if !falls_through && self.work < self.most_work {
                has_changed |= step(self, (from, link));
            }
        }
        has_changed
    }

    fn climb(&mut self, taken: Taken) -> bool {
        let best = self.best_exchange(taken);
        best.inspect(|&(_, cuts)| self.exchange(cuts)).is_some()
    }

    /// Makes the link fall through at a loss, and keeps that if repairs around it more than pay.
    fn gamble(&mut self, (from, link): Taken) -> bool {
        let proposal = (
            self.layout.position(from) + 1,
            self.layout.position(link.other),
        );
        if self
            .layout
            .bond(proposal.0)
            .max(self.layout.bond(proposal.1))
            > MOST_ODDS * link.count
        {
            return false;
        }
        let mut next = self.best_third(proposal, f64::INFINITY);
        let (mut total, mut undo, mut loose) = (0.0, Vec::new(), Vec::new());
        self.pinned = Some(from);
        while let Some((gain, [first, middle, last])) = next.filter(|_| undo.len() <= MOST_REPAIRS)
        {
            let (layout, order) = (&*self.layout, self.layout.order());
            for cut in [first, middle, last] {
                let tail = order[cut - 1];
                loose.extend(
                    layout.outgoing[tail]
                        .iter()
                        .take(BREADTH)
                        .map(|&link| (tail, link)),
                );
                if let Some(&head) = order.get(cut) {
                    let incoming = layout.incoming[head].iter().take(BREADTH);
                    loose.extend(incoming.map(|&link| {
                        (
                            link.other,
                            Link {
                                other: head,
                                ..link
                            },
                        )
                    }));
                }
            }
            self.exchange([first, middle, last]);
            undo.push([first, first + last - middle, last]);
            total += gain;
            loose.sort_by_key(|&(from, link)| (from, link.other));
            loose.dedup_by_key(|&mut (from, link)| (from, link.other));
            next = loose
                .iter()
                .filter_map(|&taken| self.best_exchange(taken))
                .max_by(by_gain);
        }
        self.pinned = None;
        let has_paid = total > LEAST_GAIN * link.count;
        if !has_paid {
            undo.into_iter().rev().for_each(|cuts| self.exchange(cuts));
        }
        has_paid
    }

    fn exchange(&mut self, cuts: Cuts) {
        self.layout.exchange(cuts);
        self.work += (cuts[2] - cuts[0]) / 4;
    }

    /// The exchange proposed by this link that gains most, if any gains.
    fn best_exchange(&mut self, (from, link): Taken) -> Option<(f64, Cuts)> {
        let (source, target) = (self.layout.position(from), self.layout.position(link.other));
        if source + 1 == target {
            return None;
        }
        let end = |position| {
            self.breaks_from(position + 1)
                .next()
                .unwrap_or(position + 1)
        };
        let start = |position| self.breaks_until(position).next().unwrap_or(position);
        let proposals = [
            (source + 1, target),
            (end(source), start(target)),
            (end(target), start(source)),
        ];
        (0..proposals.len())
            .filter(|&index| !proposals[..index].contains(&proposals[index]))
            .filter_map(|index| self.best_third(proposals[index], 2.0 * NEAR_JUMP * link.count))
            .max_by(by_gain)
            .filter(|&(gain, _)| gain > LEAST_GAIN * link.count)
    }

    /// The best exchange after which the block before the cut `after` precedes the block behind
    /// the cut `before`. `hope` is what shorter jumps might add to the fall-throughs.
    fn best_third(&mut self, (after, before): (usize, usize), hope: f64) -> Option<(f64, Cuts)> {
        if after == before || before == 0 {
            return None;
        }
        self.list_thirds(after, before);
        let pinned = self.pinned.map(|block| self.layout.position(block) + 1);
        let cuts = self.thirds.iter().map(|&third| {
            let mut cuts = [after, before, third];
            cuts.sort_unstable();
            cuts
        });
        cuts.filter(|cuts| pinned.is_none_or(|pinned| !cuts.contains(&pinned)))
            .filter(|&cuts| rough_gain(self.layout, cuts) + hope > 0.0)
            .map(|cuts| (self.layout.gain(cuts, &mut self.work), cuts))
            .max_by(by_gain)
    }

    /// Cuts that no fall-through crosses, from `cut` upwards.
    fn breaks_from(&self, cut: usize) -> impl Iterator<Item = usize> {
        let cuts = cut..self.layout.order().len() + 1;
        cuts.take(SIGHT).filter(|&cut| self.layout.bond(cut) == 0.0)
    }

    /// The same from `cut` downwards.
    fn breaks_until(&self, cut: usize) -> impl Iterator<Item = usize> {
        (0..cut + 1)
            .rev()
            .take(SIGHT)
            .filter(|&cut| self.layout.bond(cut) == 0.0)
    }

    /// Third cuts with which the block before the cut `after` comes to precede the block behind
    /// the cut `before`.
    fn list_thirds(&mut self, after: usize, before: usize) {
        let mut thirds = std::mem::take(&mut self.thirds);
        let (layout, order) = (&*self.layout, self.layout.order());
        thirds.clear();
        thirds.extend([1, order.len()]);
        for (cut, upwards) in [(after, false), (before, true)] {
            if upwards {
                thirds.extend(cut + 1..=cut + BREADTH);
                thirds.extend(self.breaks_from(cut + 1).take(BREADTH));
            } else {
                thirds.extend(cut.saturating_sub(BREADTH)..cut);
                thirds.extend(self.breaks_until(cut - 1).take(BREADTH));
            }
        }
        // The other sides of the two cuts come loose, and would like new neighbours.
        let position = |link: &Link| layout.position(link.other);
        if let Some(&loose) = order.get(after) {
            thirds.extend(
                layout.incoming[loose]
                    .iter()
                    .take(4 * BREADTH)
                    .map(|link| position(link) + 1),
            );
        }
        thirds.extend(
            layout.outgoing[order[before - 1]]
                .iter()
                .take(4 * BREADTH)
                .map(position),
        );
        thirds.retain(|&third| {
            if after < before {
                (1..after).contains(&third) || (before + 1..=order.len()).contains(&third)
            } else {
                (before + 1..after).contains(&third)
            }
        });
        thirds.sort_unstable();
        thirds.dedup();
        self.work += thirds.len();
        self.thirds = thirds;
    }
}

/// From the fall-throughs alone, assuming that the lost ones become short jumps.
fn rough_gain(layout: &Layout, cuts: Cuts) -> f64 {
    let [first, middle, last] = cuts;
    let lost: f64 = cuts.iter().map(|&cut| layout.bond(cut)).sum();
    let joints = [(first, middle), (last, first), (middle, last)];
    let won: f64 = joints
        .iter()
        .map(|&(end, start)| layout.fall_through(end - 1, start))
        .sum();
    won - (1.0 - NEAR_JUMP) * lost
}

fn by_gain(a: &(f64, Cuts), b: &(f64, Cuts)) -> std::cmp::Ordering {
    a.0.total_cmp(&b.0)
}
