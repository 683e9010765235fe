//! Functions that will lie side by side, and the price of joining two such chains.

use super::bits::Bits;
use crate::x86_64::FUNCTION_ALIGNMENT;

/// How far from a joint functions are compared, to decide which ends meet.
const REACHES: [u64; 3] = [512, 1024, 2048];

/// What is known of one item.
#[derive(Clone, Default)]
pub(super) struct Usage {
    pub(super) bytes: u64,
    pub(super) windows: Bits,
    pub(super) prefixes: Bits,
}

impl Usage {
    pub(super) fn of_size(size: u64) -> Self {
        Self {
            bytes: size.max(1).next_multiple_of(FUNCTION_ALIGNMENT),
            ..Self::default()
        }
    }

    /// The bytes that each would drag along where only the other is wanted, over the windows that
    /// would then need one page in place of two. A prefix counts as `prefix_price` windows.
    pub(super) fn joining_cost(&self, other: &Self, prefix_price: f64) -> f64 {
        let (windows, prefixes) = (
            self.windows.shared_with(&other.windows),
            self.prefixes.shared_with(&other.prefixes),
        );
        // The ones stand for the windows that the sample missed.
        let wanted_alone = |usage: &Self| {
            f64::from(usage.windows.len() - windows + 1)
                + prefix_price * f64::from(usage.prefixes.len() - prefixes)
        };
        (self.bytes as f64 * wanted_alone(other) + other.bytes as f64 * wanted_alone(self))
            / f64::from(windows + 1)
    }
}

#[derive(Default)]
pub(super) struct Chain {
    pub(super) items: Vec<u32>,
    /// That of all its items together.
    pub(super) usage: Usage,
}

impl Chain {
    /// Either chain may be turned round, so that the ends that run together meet.
    pub(super) fn append(&mut self, mut other: Self, items: &[Usage]) {
        let (ours, theirs) = (self.ends(items), other.ends(items));
        let likeness = |&(our_end, their_end): &(usize, usize)| -> u32 {
            ours[our_end]
                .iter()
                .zip(&theirs[their_end])
                .map(|(ours, theirs)| ours.shared_with(theirs))
                .sum()
        };
        // The last of equals wins, which leaves both as they are.
        let best = [(HEAD, TAIL), (HEAD, HEAD), (TAIL, TAIL), (TAIL, HEAD)]
            .into_iter()
            .max_by_key(likeness);
        if matches!(best, Some((HEAD, _))) {
            self.items.reverse();
        }
        if matches!(best, Some((_, TAIL))) {
            other.items.reverse();
        }
        self.items.extend(other.items);
        self.usage.bytes += other.usage.bytes;
        self.usage.windows.absorb(&other.usage.windows);
        self.usage.prefixes.absorb(&other.usage.prefixes);
    }

    fn ends(&self, items: &[Usage]) -> [[Bits; REACHES.len()]; 2] {
        let usages = self.items.iter().map(|&item| &items[item as usize]);
        [
            windows_in_reach(usages.clone()),
            windows_in_reach(usages.rev()),
        ]
    }
}

const HEAD: usize = 0;
const TAIL: usize = 1;

fn windows_in_reach<'a>(mut usages: impl Iterator<Item = &'a Usage>) -> [Bits; REACHES.len()] {
    let (mut windows, mut bytes) = (Bits::default(), 0);
    REACHES.map(|reach| {
        while bytes < reach
            && let Some(usage) = usages.next()
        {
            windows.absorb(&usage.windows);
            bytes += usage.bytes;
        }
        windows.clone()
    })
}
