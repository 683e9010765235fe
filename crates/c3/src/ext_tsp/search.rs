//! Local search: `A B C D` becomes `A C B D` whenever that raises the score.
//!
//! Each jump that does not fall through proposes two of the three cuts: those that make it fall
//! through, or those that bring the chains of its two ends together. The `shortlist` finds the third.
//!
//! When no exchange gains, each heavy jump is made to fall through at a loss, which is kept if a
//! few exchanges around it more than pay for it. That is a *gamble*.
//!
//! A jump is tried again only after one of its two blocks has got a new neighbour.

use smallvec::SmallVec;

use super::NEAR_JUMP;
use super::layout::{Cuts, Layout, Link, Taken};
use super::shortlist::{Joint, Shortlist};

/// Keeps the time linear. Only functions with a very large switch run out of it.
const WORK_PER_LINK: usize = 5_000;
/// A gain below this share of the jump's count is not worth an exchange.
const LEAST_GAIN: f64 = 1e-4;
/// How many exchanges are rated exactly for one jump.
const CLIMB_PLACES: usize = 12;
/// The same for one step of a gamble.
const GAMBLE_PLACES: usize = 2;
/// Only a jump with this share of the heaviest one's count is worth a gamble.
const LEAST_STAKE: f64 = 1e-3;
/// Nor is one that displaces a fall-through this many times heavier.
const MOST_ODDS: f64 = 2.0;
/// How many exchanges may follow a gamble to pay for it.
const MOST_REPAIRS: usize = 6;
/// How many links of a block beside a cut may propose a repair.
const REPAIR_LINKS: usize = 4;

struct Search<'a> {
    layout: &'a mut Layout,
    shortlist: Shortlist,
    work: usize,
    most_work: usize,
    /// Rises with each change that is kept.
    clock: usize,
    /// Per block: the clock when it last got a new neighbour.
    changed_at: Vec<usize>,
    /// The blocks beside the cuts of the exchanges that are neither kept nor undone yet.
    touched: Vec<usize>,
    /// During a gamble, the links that may propose a repair.
    loose: Vec<Taken>,
}

pub(super) fn improve(layout: &mut Layout) {
    let mut links: Vec<Taken> = (layout.outgoing.iter().enumerate())
        .flat_map(|(from, links)| links.iter().map(move |&link| (from, link)))
        .collect();
    links.sort_by(|a, b| b.1.count.total_cmp(&a.1.count));
    let heavy = links.partition_point(|(_, link)| link.count >= LEAST_STAKE * links[0].1.count);
    let mut search = Search {
        shortlist: Shortlist::default(),
        work: 0,
        most_work: WORK_PER_LINK.saturating_mul(links.len()),
        clock: 1,
        changed_at: vec![1; layout.outgoing.len()],
        touched: Vec::new(),
        loose: Vec::new(),
        layout,
    };
    let (mut climbed_at, mut gambled_at) = (vec![0; links.len()], vec![0; heavy]);
    loop {
        while search.pass(&links, &mut climbed_at, Search::climb) {}
        if !search.pass(&links[..heavy], &mut gambled_at, Search::gamble) {
            break;
        }
    }
}

impl Search<'_> {
    /// Whether `step` improved the layout for any of the links. `tried_at` holds the clock of
    /// each link's last try.
    fn pass(
        &mut self,
        links: &[Taken],
        tried_at: &mut [usize],
        step: fn(&mut Self, Taken),
    ) -> bool {
        let start = self.clock;
        for (&(from, link), tried_at) in links.iter().zip(tried_at) {
            let is_due = self.changed_at[from].max(self.changed_at[link.other]) > *tried_at;
            let (after, before) = self.joint((from, link));
            if is_due && after != before && self.work < self.most_work {
                *tried_at = self.clock;
                step(self, (from, link));
            }
        }
        self.work += links.len();
        self.clock > start
    }

    /// The joint that makes the link fall through.
    fn joint(&self, (from, link): Taken) -> Joint {
        (
            self.layout.position(from) + 1,
            self.layout.position(link.other),
        )
    }

    /// Makes the exchange proposed by this link that gains most, if any gains.
    fn climb(&mut self, taken @ (from, link): Taken) {
        let layout = &*self.layout;
        let (source, target) = (layout.position(from), layout.position(link.other));
        let end = |position| {
            layout
                .breaks_from(position + 1)
                .next()
                .unwrap_or(position + 1)
        };
        let start = |position| layout.breaks_until(position).next().unwrap_or(position);
        let joints = [
            (source + 1, target),
            (end(source), start(target)),
            (end(target), start(source)),
        ];
        self.shortlist.open(CLIMB_PLACES, None);
        for (index, &joint) in joints.iter().enumerate() {
            if !joints[..index].contains(&joint) {
                self.shortlist
                    .offer(layout, joint, taken, NEAR_JUMP * link.count);
            }
        }
        if let Some((gain, cuts)) = self.shortlist.best(layout, &mut self.work)
            && gain > LEAST_GAIN * link.count
        {
            self.exchange(cuts);
            self.keep();
        }
    }

    /// Makes the link fall through at a loss, and keeps that if repairs around it more than pay.
    fn gamble(&mut self, taken @ (from, link): Taken) {
        let joint @ (after, before) = self.joint(taken);
        if self.layout.bond(after).max(self.layout.bond(before)) > MOST_ODDS * link.count {
            return;
        }
        let least_gain = LEAST_GAIN * link.count;
        self.shortlist.open(GAMBLE_PLACES, None);
        self.shortlist
            .offer(self.layout, joint, taken, f64::INFINITY);
        let mut next = self.shortlist.best(self.layout, &mut self.work);
        let (mut total, mut undo) = (0.0, SmallVec::<[Cuts; MOST_REPAIRS + 1]>::new());
        self.loose.clear();
        while let Some((gain, cuts @ [first, middle, last])) = next {
            self.loosen(cuts);
            self.exchange(cuts);
            undo.push([first, first + last - middle, last]);
            total += gain;
            if undo.len() > MOST_REPAIRS {
                break;
            }
            next = self
                .best_repair(from)
                .filter(|&(gain, _)| gain > least_gain);
        }
        if total > least_gain {
            self.keep();
        } else {
            undo.into_iter().rev().for_each(|cuts| self.exchange(cuts));
            self.touched.clear();
        }
    }

    /// The best exchange that makes a loose link fall through, and leaves the fall-through out of
    /// the block `pinned` alone.
    fn best_repair(&mut self, pinned: usize) -> Option<(f64, Cuts)> {
        self.shortlist
            .open(GAMBLE_PLACES, Some(self.layout.position(pinned) + 1));
        for &taken in &self.loose {
            self.shortlist
                .offer(self.layout, self.joint(taken), taken, 0.0);
        }
        self.shortlist.best(self.layout, &mut self.work)
    }

    /// Notes the links out of the block before each cut, and into the block behind it.
    fn loosen(&mut self, cuts: Cuts) {
        let (layout, order) = (&*self.layout, self.layout.order());
        for cut in cuts {
            let tail = order[cut - 1];
            let outgoing = layout.outgoing[tail].iter().take(REPAIR_LINKS);
            self.loose.extend(outgoing.map(|&link| (tail, link)));
            if let Some(&other) = order.get(cut) {
                let incoming = layout.incoming[other].iter().take(REPAIR_LINKS);
                self.loose
                    .extend(incoming.map(|&link| (link.other, Link { other, ..link })));
            }
        }
        self.loose
            .sort_unstable_by_key(|&(from, link)| (from, link.other));
        self.loose
            .dedup_by_key(|&mut (from, link)| (from, link.other));
    }

    fn exchange(&mut self, cuts: Cuts) {
        let order = self.layout.order();
        for cut in cuts {
            self.touched.extend(order[cut - 1..].iter().take(2));
        }
        self.layout.exchange(cuts, &mut self.work);
    }

    /// Makes the links beside the latest cuts due for another try.
    fn keep(&mut self) {
        self.clock += 1;
        for block in self.touched.drain(..) {
            self.changed_at[block] = self.clock;
        }
    }
}
