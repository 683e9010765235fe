//! Gathers items that run together into blocks, before any cut is made.
//!
//! One stray item is enough to touch a page, and the smooth cost of a cut barely notices it. So
//! the smallest scale is settled from below, by the real cost: all the bytes of a block are in
//! memory from the moment that any of its items is. Each round merges the pairs of neighbours that
//! bring the fewest bytes in early.

use rayon::prelude::*;

use super::trace::Trace;

/// The most partners that one block takes from the traces in a round.
const PARTNERS: usize = 4;
/// The most bytes that a merge may give: a few times what a kernel reads ahead in one go.
const BLOCK_BYTES: u64 = 2 << 20;
/// A round merges at most one pair for this many blocks.
const BLOCKS_PER_MERGE: usize = 8;
/// What touching a byte at the very end of a run costs, where the very start costs 1 more.
/// An unseen run keeps to the same items better than to the same times.
const PRICE_OF_USE: f64 = 0.25;

#[derive(Clone, Default)]
pub(super) struct Block {
    pub(super) items: Vec<u32>,
    pub(super) bytes: u64,
    /// For each trace that uses the block, by rising index: what a byte of it costs there.
    pub(super) prices: Vec<(u32, f32)>,
}

impl Block {
    /// What one of its bytes costs over all traces. Early, widely shared blocks cost most.
    pub(super) fn earliness(&self) -> f64 {
        self.prices.iter().map(|&(_, price)| f64::from(price)).sum()
    }

    /// How much the area grows if the two blocks always come into memory together.
    pub(super) fn merging_cost(&self, other: &Self) -> f64 {
        let (mut own_rise, mut other_rise) = (0.0, 0.0);
        zip_prices(self, other, |_, own, others| {
            own_rise += (others - own).max(0.0);
            other_rise += (own - others).max(0.0);
        });
        self.bytes as f64 * f64::from(own_rise) + other.bytes as f64 * f64::from(other_rise)
    }

    fn absorb(&mut self, mut other: Self) {
        if other.earliness() > self.earliness() {
            std::mem::swap(self, &mut other);
        }
        self.append(other);
    }

    pub(super) fn append(&mut self, other: Self) {
        let mut prices = Vec::with_capacity(self.prices.len());
        zip_prices(self, &other, |trace, own, others| {
            prices.push((trace, own.max(others)))
        });
        self.prices = prices;
        self.bytes += other.bytes;
        self.items.extend(other.items);
    }
}

/// Visits each trace that uses either block, with both prices.
fn zip_prices(first: &Block, second: &Block, mut visit: impl FnMut(u32, f32, f32)) {
    let mut seconds = second.prices.iter().peekable();
    for &(trace, price) in &first.prices {
        while let Some(&(earlier, other)) = seconds.next_if(|other| other.0 < trace) {
            visit(earlier, 0.0, other);
        }
        visit(
            trace,
            price,
            seconds
                .next_if(|other| other.0 == trace)
                .map_or(0.0, |other| other.1),
        );
    }
    seconds.for_each(|&(trace, other)| visit(trace, 0.0, other));
}

/// Returns the blocks, by their lowest item, and rewrites `traces` to list blocks.
pub(super) fn gather(mut blocks: Vec<Block>, traces: &mut [Trace]) -> Vec<Block> {
    loop {
        let pairs = cheapest_pairs(&blocks, traces);
        // The last few merges would each take a whole round.
        if pairs.len() <= blocks.len() / 256 {
            return blocks;
        }
        merge(&mut blocks, traces, &pairs);
    }
}

pub(super) fn single_items(sizes: &[u64], traces: &[Trace]) -> Vec<Block> {
    let block = |(item, &size): (u32, &u64)| Block {
        items: vec![item],
        bytes: size.clamp(1, u32::MAX.into()),
        prices: Vec::new(),
    };
    let mut blocks: Vec<Block> = (0..).zip(sizes).map(block).collect();
    for (index, trace) in (0..).zip(traces) {
        let steps = trace.items.len() as f64;
        for (step, &item) in trace.items.iter().enumerate() {
            // Dividing by the length keeps a long run from drowning a short one of equal weight.
            let price = trace.weight * (PRICE_OF_USE + 1.0 - step as f64 / steps) / steps;
            blocks[item as usize].prices.push((index, price as f32));
        }
    }
    blocks
}

/// Disjoint pairs to merge, lower block first. Taking only some leaves the dear ones for later,
/// when better partners may have formed.
fn cheapest_pairs(blocks: &[Block], traces: &[Trace]) -> Vec<[usize; 2]> {
    let mut priced: Vec<(f64, [usize; 2])> = (neighbours(blocks, traces).into_par_iter())
        .filter(|&[a, b]| blocks[a].bytes + blocks[b].bytes <= BLOCK_BYTES)
        .map(|[a, b]| (blocks[a].merging_cost(&blocks[b]), [a, b]))
        .collect();
    priced.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let mut taken = vec![false; blocks.len()];
    let disjoint = priced.into_iter().map(|(_, pair)| pair).filter(|&[a, b]| {
        let free = !taken[a] && !taken[b];
        taken[a] |= free;
        taken[b] |= free;
        free
    });
    disjoint
        .take(blocks.len().div_ceil(BLOCKS_PER_MERGE))
        .collect()
}

/// Pairs that follow each other in a trace, or in first-touch order.
fn neighbours(blocks: &[Block], traces: &[Trace]) -> Vec<[usize; 2]> {
    let mut successors = vec![Vec::new(); blocks.len()];
    for pair in traces.iter().flat_map(|trace| trace.items.windows(2)) {
        let known = &mut successors[pair[0] as usize];
        if known.len() < PARTNERS && !known.contains(&pair[1]) {
            known.push(pair[1]);
        }
    }
    let in_traces = (successors.iter().enumerate())
        .flat_map(|(block, next)| next.iter().map(move |&next| (block, next as usize)));
    let pairs = in_traces.chain((1..blocks.len()).map(|block| (block - 1, block)));
    pairs.map(|(a, b)| [a.min(b), a.max(b)]).collect()
}

fn merge(blocks: &mut Vec<Block>, traces: &mut [Trace], pairs: &[[usize; 2]]) {
    let mut absorbed_by = vec![None; blocks.len()];
    for &[kept, gone] in pairs {
        let other = std::mem::take(&mut blocks[gone]);
        blocks[kept].absorb(other);
        absorbed_by[gone] = Some(kept);
    }
    blocks.retain(|block| !block.items.is_empty());

    let mut numbers: Vec<u32> = Vec::with_capacity(absorbed_by.len());
    let mut next = 0;
    for absorber in absorbed_by {
        numbers.push(absorber.map_or(next, |kept| numbers[kept]));
        next += u32::from(absorber.is_none());
    }
    let mut last_seen_in = vec![usize::MAX; blocks.len()];
    for (index, trace) in traces.iter_mut().enumerate() {
        trace.items.retain_mut(|block| {
            *block = numbers[*block as usize];
            std::mem::replace(&mut last_seen_in[*block as usize], index) != index
        });
    }
}
