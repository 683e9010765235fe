//! Solves parallel arcs as one: the cases of a switch, which all lead to the same block.
//!
//! Flow through a bundle fills the cheapest pieces of its arcs first. So it is one convex arc, with
//! those pieces in order of slope, and a sort replaces thousands of searches round the switch.

use crate::simplex::{Arcs, Cost, Optimum};

/// Sorting the arcs pays only if so many leave one node.
const HUB: usize = 32;

struct Piece {
    slope: Cost,
    width: u64,
    arc: usize,
}

/// What `solve` would give for `arcs`, or `None` if bundles are of no use.
pub(crate) fn minimise(arcs: &Arcs, solve: impl FnOnce(&mut Arcs) -> Optimum) -> Option<Optimum> {
    if !has_hub(arcs) {
        return None;
    }
    let ends = |&id: &usize| (arcs.list[id].tail, arcs.list[id].head);
    let mut ids = Vec::from_iter(0..arcs.list.len());
    ids.sort_by_key(ends);
    let mut bundled = Arcs::new(arcs.nodes, ids.len());
    let mut pieces = Vec::with_capacity(arcs.corners.len());
    let mut spans = Vec::new();
    for bundle in ids.chunk_by(|a, b| ends(a) == ends(b)) {
        let start = pieces.len();
        pieces.extend(bundle.iter().flat_map(|&id| pieces_of(arcs, id)));
        pieces[start..].sort_by_key(|piece| piece.slope);
        push(&mut bundled, ends(&bundle[0]), &pieces[start..]);
        spans.push(start..pieces.len());
    }

    let optimum = solve(&mut bundled);
    // A bundle is capped at what 64 bits hold, though its arcs together might carry more.
    if optimum.flows.contains(&u64::MAX) {
        return None;
    }
    let mut flows = vec![0; arcs.list.len()];
    for (span, mut left) in spans.into_iter().zip(optimum.flows) {
        for piece in &pieces[span] {
            let filled = left.min(piece.width);
            flows[piece.arc] += filled;
            left -= filled;
        }
    }
    Some(Optimum { flows, ..optimum })
}

fn has_hub(arcs: &Arcs) -> bool {
    arcs.list.len() >= HUB && {
        let mut degrees = vec![0; arcs.nodes];
        arcs.list.iter().for_each(|arc| degrees[arc.tail] += 1);
        degrees.iter().any(|&degree| degree >= HUB)
    }
}

fn pieces_of(arcs: &Arcs, arc: usize) -> impl Iterator<Item = Piece> {
    let corners = &arcs.corners[arcs.list[arc].first..=arcs.list[arc].last];
    corners.windows(2).map(move |ends| Piece {
        slope: ends[0].slope,
        width: ends[1].flow - ends[0].flow,
        arc,
    })
}

fn push(arcs: &mut Arcs, (tail, head): (usize, usize), pieces: &[Piece]) {
    let capacity = (pieces.iter()).fold(0, |sum, piece| piece.width.saturating_add(sum));
    let mut flow = 0u64;
    let bends = pieces.windows(2).map(|pair| {
        flow = flow.saturating_add(pair[0].width);
        (flow, pair[1].slope - pair[0].slope)
    });
    arcs.push(tail, head, pieces[0].slope, bends, capacity);
}
