//! The recursion: cut a part in two, order each half, and join the results.
//!
//! No side gets less than a fixed share of the items, so the depth is logarithmic. The halves
//! share nothing, so the threads that they run on cannot change the result.

use crate::cut::Cut;
use crate::join::join;
use crate::logs::Logs;
use crate::part::Part;
use crate::{Config, drift, exchange};

/// How the sizes of two halves may differ.
#[derive(Clone, Copy)]
pub(crate) enum Balance {
    /// By one item at most.
    Even,
    /// As far as it pays, within bounds.
    Loose,
}

pub(crate) struct Bisector<'a> {
    config: &'a Config,
    balance: Balance,
    logs: Logs,
}

impl<'a> Bisector<'a> {
    /// A bisector for parts of up to `items` items.
    pub(crate) fn new(items: usize, balance: Balance, config: &'a Config) -> Self {
        Self {
            config,
            balance,
            logs: Logs::new(items),
        }
    }

    /// The part's items in an order with short gaps.
    pub(crate) fn order(&self, part: &Part) -> Vec<u32> {
        self.order_from(0, part)
    }

    fn order_from(&self, depth: u32, part: &Part) -> Vec<u32> {
        if part.weights.is_empty() || depth >= self.config.max_depth {
            return (0..part.len() as u32).collect();
        }
        let halves = for_both(part, self.halves(part), |items| {
            if items.len() <= 2 {
                return items;
            }
            let mut order = self.order_from(depth + 1, &part.select(&items));
            order
                .iter_mut()
                .for_each(|item| *item = items[*item as usize]);
            order
        });
        join(part, halves)
    }

    /// Cuts a part of two or more items. Each half is rising and not empty.
    pub(crate) fn halves(&self, part: &Part) -> [Vec<u32>; 2] {
        let mut cut = Cut::in_the_middle(part, &self.logs);
        match self.balance {
            Balance::Even => exchange::improve(&mut cut, self.config),
            Balance::Loose => drift::improve(&mut cut, self.config),
        }
        cut.into_halves()
    }
}

/// Runs `job` on both halves of `part`, on two threads if that is worth it.
pub(crate) fn for_both(
    part: &Part,
    [left, right]: [Vec<u32>; 2],
    job: impl Fn(Vec<u32>) -> Vec<u32> + Sync,
) -> [Vec<u32>; 2] {
    if part.is_large() {
        rayon::join(|| job(left), || job(right)).into()
    } else {
        [job(left), job(right)]
    }
}
