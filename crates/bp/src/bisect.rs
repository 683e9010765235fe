//! The recursion: cut a part in two, order each half, and join the results.
//!
//! No side gets less than a fixed share of the items, so the depth is logarithmic. The halves
//! share nothing, so the threads that they run on cannot change the result.

use crate::cut::{Cut, Half};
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
        let halves = part.for_both(self.halves(part), |Half { items, members }| {
            if items.len() <= 2 {
                return items;
            }
            let mut order = self.order_from(depth + 1, &part.select_counted(&items, members));
            order
                .iter_mut()
                .for_each(|item| *item = items[*item as usize]);
            order
        });
        join(part, halves)
    }

    /// Cuts a part of two or more items. Neither half is empty.
    pub(crate) fn halves(&self, part: &Part) -> [Half; 2] {
        let mut cut = Cut::in_the_middle(part, &self.logs);
        match self.balance {
            Balance::Even => exchange::improve(&mut cut, self.config),
            Balance::Loose => drift::improve(&mut cut, self.config),
        }
        cut.into_halves()
    }
}
