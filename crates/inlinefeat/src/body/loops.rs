//! The outermost natural loops. A cycle with two ways in is not one.
//!
//! Dominators are by Cooper, Harvey and Kennedy's iteration. Blocks are named by their rank in
//! reverse post-order, so a dominator has a lower number than the blocks it dominates.

use super::Body;

const UNREACHED: usize = usize::MAX;

pub(super) fn outermost_headers(body: &Body) -> Vec<u32> {
    let order = reverse_post_order(body);
    let mut ranks = vec![UNREACHED; body.blocks.len()];
    for (rank, &block) in order.iter().enumerate() {
        ranks[block as usize] = rank;
    }
    let mut predecessors = vec![Vec::new(); order.len()];
    for (rank, &block) in order.iter().enumerate() {
        for &successor in body.successors(block) {
            predecessors[ranks[successor as usize]].push(rank);
        }
    }
    let dominators = immediate_dominators(&predecessors);

    // An outer header comes before those inside its loop, and claims them.
    let mut is_in_loop = vec![false; order.len()];
    let mut headers = Vec::new();
    for header in 0..order.len() {
        if is_in_loop[header] {
            continue;
        }
        let is_latch = |&block: &usize| {
            block >= header && common_dominator(&dominators, header, block) == header
        };
        let mut open: Vec<_> = predecessors[header]
            .iter()
            .copied()
            .filter(is_latch)
            .collect();
        if !open.is_empty() {
            headers.push(order[header]);
            is_in_loop[header] = true;
        }
        while let Some(block) = open.pop() {
            if !std::mem::replace(&mut is_in_loop[block], true) {
                open.extend(&predecessors[block]);
            }
        }
    }
    headers
}

fn reverse_post_order(body: &Body) -> Vec<u32> {
    let mut is_seen = vec![false; body.blocks.len()];
    let mut path = vec![(0, body.successors(0).iter())];
    let mut order = Vec::new();
    while let Some((block, successors)) = path.last_mut() {
        match successors.find(|&&next| !std::mem::replace(&mut is_seen[next as usize], true)) {
            Some(&next) => path.push((next, body.successors(next).iter())),
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

fn immediate_dominators(predecessors: &[Vec<usize>]) -> Vec<usize> {
    let mut dominators = vec![UNREACHED; predecessors.len()];
    dominators[0] = 0;
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (block, predecessors) in predecessors.iter().enumerate().skip(1) {
            // Latest first: the running answer then climbs the tree only once.
            let reached = predecessors
                .iter()
                .rev()
                .copied()
                .filter(|&from| dominators[from] != UNREACHED);
            let dominator = reached
                .reduce(|a, b| common_dominator(&dominators, a, b))
                .unwrap_or(UNREACHED);
            has_changed |= std::mem::replace(&mut dominators[block], dominator) != dominator;
        }
    }
    dominators
}

fn common_dominator(dominators: &[usize], mut a: usize, mut b: usize) -> usize {
    while a != b {
        if a > b {
            a = dominators[a];
        } else {
            b = dominators[b];
        }
    }
    a
}
