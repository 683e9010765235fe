//! Improves a cut by moving single items, which lets it settle between natural groups.
//!
//! An even cut must tear a family of similar items apart whenever the family straddles the middle.
//! Once the sides may differ in size, the cost needs the term that is constant in an even cut:
//! each membership on a side of `n` bytes pays `log2(n)`, since its gaps grow with the side.

use crate::Config;
use crate::cut::{Cut, ROUNDING, is_last_round};

/// Each side keeps at least one item in this many, which bounds the depth.
const LEAST_SHARE: usize = 8;

/// The totals of some items.
#[derive(Clone, Copy, Default)]
struct Bulk {
    size: f64,
    /// The weight of their memberships.
    load: f64,
}

impl Bulk {
    fn plus(self, sign: f64, other: Self) -> Self {
        Self {
            size: self.size + sign * other.size,
            load: self.load + sign * other.load,
        }
    }

    fn cost(self) -> f64 {
        self.load * self.size.log2()
    }
}

pub(crate) fn improve(cut: &mut Cut, config: &Config) {
    let part = cut.part;
    let load = |list: &[u32]| {
        list.iter()
            .map(|&u| f64::from(part.weights[u as usize]))
            .sum()
    };
    let items: Vec<Bulk> = (part.utilities.iter().zip(&part.sizes))
        .map(|(list, &size)| Bulk {
            size: size as f64,
            load: load(list),
        })
        .collect();
    let mut counts = [0_usize; 2];
    let mut sides = [Bulk::default(); 2];
    for (&item, &right) in items.iter().zip(&cut.on_right) {
        let side = usize::from(right);
        counts[side] += 1;
        sides[side] = sides[side].plus(1.0, item);
    }
    let fewest = (part.len() / LEAST_SHARE).max(1);
    let mut size_cost = sides[0].cost() + sides[1].cost();
    let mut total = 0.0;
    for _ in 0..config.max_rounds {
        let mut gained = 0.0;
        for (index, &item) in items.iter().enumerate() {
            let from = usize::from(cut.on_right[index]);
            let to = 1 - from;
            if counts[from] <= fewest {
                continue;
            }
            let (shrunk, grown) = (sides[from].plus(-1.0, item), sides[to].plus(1.0, item));
            let new_size_cost = shrunk.cost() + grown.cost();
            let gain = f64::from(cut.gain(index)) + size_cost - new_size_cost;
            if gain > f64::from(ROUNDING) * item.load {
                cut.flip(index);
                gained += gain;
                counts[from] -= 1;
                counts[to] += 1;
                (sides[from], sides[to], size_cost) = (shrunk, grown, new_size_cost);
            }
        }
        total += gained;
        if is_last_round(gained, total) {
            break;
        }
    }
}
