//! Judges an order from the graph as it was given. Shares no code with the methods.

use crate::cdsort::CdsortConfig;
use crate::graph::{CallGraph, FuncId};

/// Why a list of functions is not an order of a graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OrderError {
    /// The id comes from another graph.
    #[error("the order lists function {}, which is not in this graph", .0.index())]
    Unknown(FuncId),
    /// The function is listed more than once.
    #[error("the order lists function {} twice", .0.index())]
    Repeated(FuncId),
    /// The function ran and has code, yet is not listed.
    #[error("the order leaves out function {}, which has calls", .0.index())]
    Missing(FuncId),
}

/// Checks that `order` is a permutation of the functions that ran, and perhaps of others.
///
/// A function ran if it is an end of a call whose count is not 0. One of
/// size 0 may be left out, since its place changes nothing.
pub fn check_order(graph: &CallGraph, order: &[FuncId]) -> Result<(), OrderError> {
    let listed = listed_once(graph, order)?;
    let calls = graph.calls.iter().filter(|call| call.count > 0);
    let mut ran = calls.flat_map(|call| [call.caller, call.callee]);
    match ran.find(|&id| !listed[id.index()] && graph.size(id) > 0) {
        Some(id) => Err(OrderError::Missing(id)),
        None => Ok(()),
    }
}

/// How near an order keeps calls to their targets. Higher is better.
///
/// This is the distance part of CDSort's objective: the sum of `count * distance^-p` over
/// all calls but self-calls, where `p` is [`CdsortConfig::distance_power`] and a distance of
/// 0 bytes counts as 0.1. The cache part belongs to chains, which an order does not show.
/// Functions that `order` leaves out follow it by id, as a linker would place them.
pub fn call_score(
    graph: &CallGraph,
    order: &[FuncId],
    config: &CdsortConfig,
) -> Result<f64, OrderError> {
    let listed = listed_once(graph, order)?;
    let rest = graph.ids().filter(|id| !listed[id.index()]);
    let mut addresses = vec![0; listed.len()];
    let mut end = 0;
    for id in order.iter().copied().chain(rest) {
        addresses[id.index()] = end;
        end += u128::from(graph.size(id));
    }
    let calls = graph.calls.iter().filter(|call| call.caller != call.callee);
    let scores = calls.map(|call| {
        let site = addresses[call.caller.index()] + u128::from(call.offset);
        let distance = site.abs_diff(addresses[call.callee.index()]) as f64;
        call.count as f64 * distance.max(0.1).powf(-config.distance_power)
    });
    Ok(scores.sum())
}

fn listed_once(graph: &CallGraph, order: &[FuncId]) -> Result<Vec<bool>, OrderError> {
    let mut listed = vec![false; graph.sizes.len()];
    for &id in order {
        match listed.get_mut(id.index()) {
            None => return Err(OrderError::Unknown(id)),
            Some(true) => return Err(OrderError::Repeated(id)),
            Some(seen) => *seen = true,
        }
    }
    Ok(listed)
}
