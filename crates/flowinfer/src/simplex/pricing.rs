//! Which arcs to pivot on.
//!
//! A *pass* prices all arcs at once and tries the best in turn. Passes alone are correct, but two
//! shapes would need one for every few pivots. In a long, narrow graph each pivot makes the next
//! worthwhile right beside it, so the neighbours are tried too. Round a giant switch each pivot
//! changes the price of most arcs, so arcs are also probed all over the graph.

use std::cmp::Reverse;

use super::PROHIBITIVE;
use super::basis::Basis;
use crate::groups::Groups;

/// Up to so many arcs, a pass costs no more than a few pivots.
const SMALL: usize = 256;
/// The neighbours at a node with more arcs are left to the probes.
const HUB: usize = 8;
/// Probing goes on while one probe in so many leads to a pivot.
const PROBES_PER_HIT: usize = 16;
/// A pass costs about as much as trying one arc in so many.
const ARCS_PER_TRY: usize = 128;

pub(super) fn pivot_until_cheapest(basis: &mut Basis, incident: &Groups) {
    let arcs = basis.arcs.list.len();
    let mut search = Search {
        basis,
        incident,
        pending: Vec::new(),
        neighbours_left: 0,
        probes: 0,
    };
    let mut candidates = Vec::new();
    let (mut lean_passes, mut passes_per_probing) = (0, 1);
    loop {
        // Mending the real costs before draining more artificial arcs takes fewer pivots.
        let rank = |(arc, gain)| {
            (
                gain > PROHIBITIVE / 2,
                Reverse(gain),
                scatter(arc),
                arc as u32,
            )
        };
        candidates.extend(search.basis.gains().map(rank));
        if candidates.is_empty() {
            return;
        }
        // The others would be stale by their turn.
        let most = SMALL / 4 + arcs / 10;
        if candidates.len() > most {
            candidates.select_nth_unstable(most);
            candidates.truncate(most);
        }
        candidates.sort_unstable();
        search.neighbours_left = if arcs > SMALL && candidates.len() * 50 < arcs {
            arcs / 4
        } else {
            0
        };
        let hits = search.try_each(candidates.drain(..).map(|(.., arc)| arc as usize));

        if arcs > SMALL && hits * ARCS_PER_TRY < arcs {
            lean_passes += 1;
            if lean_passes >= passes_per_probing {
                lean_passes = 0;
                passes_per_probing = if search.probe() > hits {
                    1
                } else {
                    2 * passes_per_probing
                };
            }
        }
    }
}

/// Spreads consecutive numbers evenly over all of `u32`, by the golden ratio. Taking equal arcs
/// in their own order would grow one long path, and then move it again and again.
pub(crate) fn scatter(number: usize) -> u32 {
    (number as u32).wrapping_mul(0x9E37_79B9)
}

struct Search<'a, 'b> {
    basis: &'a mut Basis<'b>,
    incident: &'a Groups,
    pending: Vec<usize>,
    /// How many more neighbours of pivots may be tried in this pass.
    neighbours_left: usize,
    probes: usize,
}

impl Search<'_, '_> {
    /// Stops when most candidates turn out stale. Returns how many were not.
    fn try_each(&mut self, candidates: impl Iterator<Item = usize>) -> usize {
        let (mut hits, mut misses) = (0, 0);
        for arc in candidates {
            if self.follow(arc) {
                hits += 1;
            } else if misses < 2 * hits + 8 + self.basis.arcs.list.len() / ARCS_PER_TRY {
                misses += 1;
            } else {
                break;
            }
        }
        hits
    }

    /// Returns how many probes led to a pivot.
    fn probe(&mut self) -> usize {
        let arcs = self.basis.arcs.list.len();
        let full_patience = 8 + arcs / ARCS_PER_TRY;
        let (mut hits, mut patience) = (0, full_patience);
        while patience > 0 {
            self.probes += 1;
            let arc = ((u64::from(scatter(self.probes)) * arcs as u64) >> 32) as usize;
            if self.follow(arc) {
                hits += 1;
                patience = full_patience.min(patience + PROBES_PER_HIT);
            } else if !self.basis.in_tree[arc] {
                patience -= 1;
            }
        }
        hits
    }

    /// Pivots on `arc`, and on what that makes worthwhile nearby. Says if the tree changed.
    fn follow(&mut self, arc: usize) -> bool {
        let mut changed = false;
        self.pending.push(arc);
        while let Some(arc) = self.pending.pop() {
            if let Some(left) = self.basis.pivot(arc) {
                changed = true;
                if self.neighbours_left > 0 {
                    self.queue_neighbours(arc, left.arc);
                }
                self.pending.extend(left.still_gains.then_some(left.arc));
            }
        }
        changed
    }

    fn queue_neighbours(&mut self, entered: usize, left: usize) {
        let before = self.pending.len();
        for arc in [entered, left].map(|id| self.basis.arcs.list[id]) {
            for around in [arc.tail, arc.head].map(|node| self.incident.of(node)) {
                if around.len() < HUB {
                    let outside = around
                        .iter()
                        .filter(|&&id| id != left && !self.basis.in_tree[id]);
                    self.pending.extend(outside);
                }
            }
        }
        self.neighbours_left = self
            .neighbours_left
            .saturating_sub(self.pending.len() - before);
    }
}
