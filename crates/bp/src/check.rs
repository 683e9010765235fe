//! Judges an order, whoever made it. Shares no code with the solver.
//!
//! Both costs are in bits, weighted by utility, and lower is better.

use std::collections::HashMap;

use crate::Graph;

/// Why a list is not an order of the items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NotAPermutation {
    /// The list holds a number that is no item.
    #[error("the order lists item {0}, which does not exist")]
    Unknown(u32),
    /// The list holds this item twice.
    #[error("the order lists item {0} twice")]
    Repeated(u32),
    /// The list lacks this item.
    #[error("the order leaves out item {0}")]
    Missing(u32),
}

/// Checks that `order` holds each of `0..items` once.
///
/// # Errors
/// The first fault found.
pub fn permutation(items: usize, order: &[u32]) -> Result<(), NotAPermutation> {
    let mut seen = vec![false; items];
    for &item in order {
        let seen = seen
            .get_mut(item as usize)
            .ok_or(NotAPermutation::Unknown(item))?;
        if std::mem::replace(seen, true) {
            return Err(NotAPermutation::Repeated(item));
        }
    }
    match seen.iter().position(|&seen| !seen) {
        Some(item) => Err(NotAPermutation::Missing(item as u32)),
        None => Ok(()),
    }
}

/// The sum of `log2(distance)` from each member of a utility to its next one.
///
/// This is the cost that balanced partitioning sets out to lower. It is 0 when the members of
/// every utility are adjacent.
///
/// # Errors
/// If `order` is not a permutation of the graph's items.
pub fn log_gap_cost(graph: &Graph, order: &[u32]) -> Result<f64, NotAPermutation> {
    sum_over_utilities(graph, order, |positions| {
        positions
            .windows(2)
            .map(|pair| ((pair[1] - pair[0]) as f64).log2())
            .sum()
    })
}

/// The cost of all the cuts met when `order` is halved again and again, down to single items.
///
/// A half of `n` items that holds `m > 0` members of a utility costs `m * log2((n + 1) / (m + 1))`.
/// The first half gets the odd item.
///
/// # Errors
/// If `order` is not a permutation of the graph's items.
pub fn bisection_cost(graph: &Graph, order: &[u32]) -> Result<f64, NotAPermutation> {
    sum_over_utilities(graph, order, |positions| {
        cost_of_cuts(positions, 0, order.len())
    })
}

fn cost_of_cuts(positions: &[usize], start: usize, end: usize) -> f64 {
    if positions.is_empty() || positions.len() == end - start {
        return 0.0;
    }
    let middle = start + (end - start).div_ceil(2);
    let (first, second) = positions.split_at(positions.partition_point(|&at| at < middle));
    let half = |positions: &[usize], start: usize, end: usize| {
        let (members, items) = (positions.len() as f64, (end - start) as f64);
        members * ((items + 1.0) / (members + 1.0)).log2() + cost_of_cuts(positions, start, end)
    };
    half(first, start, middle) + half(second, middle, end)
}

/// `cost` gets the rising positions of one utility's members.
fn sum_over_utilities(
    graph: &Graph,
    order: &[u32],
    cost: impl Fn(&[usize]) -> f64,
) -> Result<f64, NotAPermutation> {
    permutation(graph.len(), order)?;
    let labels: Vec<&[u32]> = graph.items().collect();
    let mut positions: HashMap<u32, Vec<usize>> = HashMap::new();
    for (position, &item) in order.iter().enumerate() {
        for &label in labels[item as usize] {
            positions.entry(label).or_default().push(position);
        }
    }
    // Rounding depends on the order of a sum, and a hash map has none.
    let mut utilities = Vec::from_iter(positions);
    utilities.sort_unstable_by_key(|(label, _)| *label);
    Ok(utilities
        .iter()
        .map(|(label, positions)| graph.weight(*label) * cost(positions))
        .sum())
}
