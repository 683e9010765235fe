//! The first order: chains along the heaviest jumps, each placed after those it jumps with most.

use std::collections::BinaryHeap;

use super::Jump;
use super::layout::Layout;

/// The blocks that ran, with the entry first, and those that did not.
pub(super) fn first_order(
    layout: &Layout,
    sizes: &[u64],
    counts: &[u64],
    jumps: &[Jump],
) -> (Vec<usize>, Vec<usize>) {
    let is_hot = |block: usize| {
        block == 0
            || counts[block] > 0
            || !(layout.outgoing[block].is_empty() && layout.incoming[block].is_empty())
    };
    let mut taken: Vec<(f64, usize, usize)> = (layout.outgoing.iter().enumerate())
        .flat_map(|(from, links)| {
            links
                .iter()
                .map(move |link| (link.adjacent, from, link.other))
        })
        .collect();
    taken.sort_by(|a, b| b.0.total_cmp(&a.0));
    // Cold code scores nothing, but a fall-through there still saves an instruction.
    let among_cold = jumps
        .iter()
        .filter(|jump| !is_hot(jump.from) && !is_hot(jump.to));
    let wishes = taken.iter().map(|&(_, from, to)| (from, to));
    let chains = link(
        sizes.len(),
        wishes.chain(among_cold.map(|jump| (jump.from, jump.to))),
    );

    let (mut hot, cold): (Vec<_>, Vec<_>) = chains.into_iter().partition(|chain| is_hot(chain[0]));
    let density = |chain: &Vec<usize>| {
        let total = |values: &[u64]| chain.iter().map(|&block| values[block] as f64).sum::<f64>();
        total(counts) / total(sizes).max(1.0)
    };
    // The bits of numbers that are not negative sort as the numbers do.
    hot[1..].sort_by_cached_key(|chain| std::cmp::Reverse(density(chain).to_bits()));
    (by_attraction(layout, sizes, &hot), cold.concat())
}

/// Grants each wish for a fall-through that the earlier ones allow. Chains come by first block.
fn link(blocks: usize, wishes: impl Iterator<Item = (usize, usize)>) -> Vec<Vec<usize>> {
    let mut next = vec![None; blocks];
    let mut is_head = vec![true; blocks];
    // Kept up to date only at the two ends of a chain.
    let mut other_end: Vec<usize> = (0..blocks).collect();
    for (from, to) in wishes {
        if to != 0 && next[from].is_none() && is_head[to] && other_end[from] != to {
            (next[from], is_head[to]) = (Some(to), false);
            let (head, tail) = (other_end[from], other_end[to]);
            (other_end[head], other_end[tail]) = (tail, head);
        }
    }
    let chain = |head| std::iter::successors(Some(head), |&block| next[block]).collect();
    (0..blocks)
        .filter(|&block| is_head[block])
        .map(chain)
        .collect()
}

/// Next comes the chain with the most jumps to or from those placed, for each of its bytes, since
/// it lengthens the jumps of all later chains by its size. Ties go to the earlier.
fn by_attraction(layout: &Layout, sizes: &[u64], chains: &[Vec<usize>]) -> Vec<usize> {
    let mut chain_of = vec![0; layout.outgoing.len()];
    for (index, chain) in chains.iter().enumerate() {
        chain.iter().for_each(|&block| chain_of[block] = index);
    }
    let size = |chain: &Vec<usize>| chain.iter().map(|&block| sizes[block] as f64).sum::<f64>();
    let bytes: Vec<f64> = chains.iter().map(|chain| size(chain).max(1.0)).collect();
    let key = |pull: f64, chain: usize| ((pull / bytes[chain]).to_bits(), std::cmp::Reverse(chain));
    let mut pulls = vec![Some(0.0); chains.len()];
    let mut queue: BinaryHeap<_> = (0..chains.len()).map(|chain| key(0.0, chain)).collect();
    let mut order = Vec::new();
    while let Some((_, std::cmp::Reverse(chain))) = queue.pop() {
        if pulls[chain].take().is_none() {
            continue;
        }
        order.extend(&chains[chain]);
        for &block in &chains[chain] {
            for link in layout.outgoing[block].iter().chain(&layout.incoming[block]) {
                if let Some(pull) = &mut pulls[chain_of[link.other]] {
                    *pull += link.count;
                    queue.push(key(*pull, chain_of[link.other]));
                }
            }
        }
    }
    order
}
