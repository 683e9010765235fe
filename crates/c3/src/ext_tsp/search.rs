//! Local search: `A B C D` becomes `A C B D` whenever that raises the score.
//!
//! Each jump that does not fall through proposes two of the three cuts: those that make it fall
//! through, or those that bring the chains of its two ends together. The third cut is tried near
//! them, at the ends of nearby chains, and wherever it makes one more fall-through.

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

struct Search<'a> {
    layout: &'a mut Layout,
    work: usize,
    thirds: Vec<usize>,
}

pub(super) fn improve(layout: &mut Layout) {
    let mut links: Vec<(usize, Link)> = (layout.outgoing.iter().enumerate())
        .flat_map(|(from, links)| links.iter().map(move |&link| (from, link)))
        .collect();
    links.sort_by(|a, b| b.1.count.total_cmp(&a.1.count));
    let most_work = WORK_PER_LINK.saturating_mul(links.len());
    let mut search = Search {
        layout,
        work: 0,
        thirds: Vec::new(),
    };
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (from, link) in &links {
            if search.work > most_work {
                return;
            }
            if let Some(cuts) = search.best_exchange(*from, link) {
                search.layout.exchange(cuts);
                search.work += (cuts[2] - cuts[0]) / 4;
                has_changed = true;
            }
        }
    }
}

impl Search<'_> {
    fn best_exchange(&mut self, from: usize, link: &Link) -> Option<Cuts> {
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
        let mut best = (LEAST_GAIN * link.count, None);
        for (index, &(after, before)) in proposals.iter().enumerate() {
            if after == before || before == 0 || proposals[..index].contains(&(after, before)) {
                continue;
            }
            self.list_thirds(after, before);
            for &third in &self.thirds {
                let mut cuts = [after, before, third];
                cuts.sort_unstable();
                if self.is_promising(cuts, link) {
                    let gain = self.layout.gain(cuts, &mut self.work);
                    if gain > best.0 {
                        best = (gain, Some(cuts));
                    }
                }
            }
        }
        best.1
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

    /// Rules out, from the fall-throughs alone, what short jumps are unlikely to pay for.
    fn is_promising(&self, cuts: Cuts, link: &Link) -> bool {
        let [first, middle, last] = cuts;
        let lost: f64 = cuts.iter().map(|&cut| self.layout.bond(cut)).sum();
        let joints = [(first, middle), (last, first), (middle, last)];
        let won: f64 = joints
            .iter()
            .map(|&(end, start)| self.layout.fall_through(end - 1, start))
            .sum();
        won + NEAR_JUMP * (lost + 2.0 * link.count) > lost
    }
}
