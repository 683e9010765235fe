//! Completes two cuts to an exchange, and picks the best of many such exchanges.
//!
//! The third cut is tried near the two, at the ends of nearby chains, and wherever it makes one
//! more fall-through. Rating an exchange exactly is the dearest step of the search, so each gets a
//! guess in constant time, and only the few with the best guesses are rated.

use super::NEAR_JUMP;
use super::layout::{Cuts, Layout, Link, Taken};

/// How many blocks, and how many chain ends, are tried for a third cut beside each of the two.
const BREADTH: usize = 2;
/// How many links of a block are tried for a third cut.
const MOST_LINKS: usize = 16;

/// Two cuts, `(after, before)`. The block before the first is to precede the block behind the second.
pub(super) type Joint = (usize, usize);

#[derive(Default)]
pub(super) struct Shortlist {
    /// Exchanges with their guessed gains, the best first.
    listed: Vec<(f64, Cuts)>,
    places: usize,
    forbidden: Option<usize>,
    /// How many exchanges were considered since the list was opened.
    offered: usize,
    thirds: Vec<usize>,
}

impl Shortlist {
    /// Starts an empty list, for exchanges that do not cut at `forbidden`.
    pub(super) fn open(&mut self, places: usize, forbidden: Option<usize>) {
        self.listed.clear();
        (self.places, self.forbidden, self.offered) = (places, forbidden, 0);
    }

    /// Considers the exchanges that make `joint` for the sake of the link `taken`. `hope` is what
    /// a guess may overlook: an exchange that seems to lose more is left out.
    pub(super) fn offer(&mut self, layout: &Layout, joint: Joint, taken: Taken, hope: f64) {
        let (after, before) = joint;
        if after == before || before == 0 || best_case(layout, joint, &taken.1) + hope < 0.0 {
            return;
        }
        self.list_thirds(layout, joint);
        self.offered += self.thirds.len();
        let (low, high) = (after.min(before), after.max(before));
        for &third in &self.thirds {
            let cuts = [low.min(third), third.clamp(low, high), high.max(third)];
            if self.forbidden.is_some_and(|cut| cuts.contains(&cut)) {
                continue;
            }
            let guess = layout.guess(cuts, taken);
            if guess + hope > 0.0 && self.listed.iter().all(|listed| listed.1 != cuts) {
                let place = self.listed.partition_point(|listed| listed.0 >= guess);
                self.listed.insert(place, (guess, cuts));
                self.listed.truncate(self.places);
            }
        }
    }

    /// The best exchange on the list, with its exact gain. Adds what finding it took to `work`.
    pub(super) fn best(&self, layout: &Layout, work: &mut usize) -> Option<(f64, Cuts)> {
        *work += self.offered;
        (self.listed.iter())
            .map(|&(_, cuts)| (layout.gain(cuts, work), cuts))
            .max_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// Third cuts with which an exchange makes the joint.
    fn list_thirds(&mut self, layout: &Layout, (after, before): Joint) {
        let (thirds, order) = (&mut self.thirds, layout.order());
        thirds.clear();
        thirds.extend([1, order.len()]);
        thirds.extend(after.saturating_sub(BREADTH)..after);
        thirds.extend(layout.breaks_until(after - 1).take(BREADTH));
        thirds.extend(before + 1..before + 1 + BREADTH);
        thirds.extend(layout.breaks_from(before + 1).take(BREADTH));
        let [into_head, out_of_tail] = loose_links(layout, (after, before));
        thirds.extend(into_head.iter().map(|link| layout.position(link.other) + 1));
        thirds.extend(out_of_tail.iter().map(|link| layout.position(link.other)));
        thirds.retain(|&third| {
            if after < before {
                (1..after).contains(&third) || (before + 1..=order.len()).contains(&third)
            } else {
                (before + 1..after).contains(&third)
            }
        });
        thirds.sort_unstable();
        thirds.dedup();
    }
}

/// The other sides of a joint's two cuts come loose, and would like new neighbours. These are the
/// links into the block behind the cut `after`, and those out of the block before the cut `before`.
fn loose_links(layout: &Layout, (after, before): Joint) -> [&[Link]; 2] {
    let order = layout.order();
    let into_head = order
        .get(after)
        .map_or(&[][..], |&head| &layout.incoming[head]);
    let out_of_tail = &layout.outgoing[order[before - 1]][..];
    [into_head, out_of_tail].map(|links| &links[..links.len().min(MOST_LINKS)])
}

/// The guess for a third cut that breaks nothing, and gives both loose blocks their best new
/// neighbours. If even that loses, no third cut needs trying.
fn best_case(layout: &Layout, joint @ (after, before): Joint, link: &Link) -> f64 {
    let best_except = |links: &[Link], neighbour: usize| {
        let others = links
            .iter()
            .filter(|link| layout.position(link.other) != neighbour);
        others.map(|link| link.adjacent).fold(0.0, f64::max)
    };
    let [into_head, out_of_tail] = loose_links(layout, joint);
    let won = layout.fall_through(after - 1, before)
        + best_except(into_head, after - 1)
        + best_except(out_of_tail, before);
    let lost = layout.bond(after) + layout.bond(before);
    won + NEAR_JUMP * link.count - (1.0 - NEAR_JUMP) * lost
}
