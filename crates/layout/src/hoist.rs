//! Brings small functions forward in the traces, to where another run might first call them.
//!
//! Say training entered a 60-byte helper late, or in one run only, though functions that every run
//! enters early have calls to it. If a new run makes one of those calls, a page of 64 KiB comes in
//! for its sake. Treating it as if the call had been made costs 60 bytes.

use binary::{Binary, FuncId};
use profile::Run;
use rayon::prelude::*;

use crate::units::Units;
use crate::unseen::FAN_OUT_EXPONENT;

/// Less executed code than this is all in memory soon, whatever the order.
const LEAST_EXECUTED_BYTES: u64 = 1 << 20;
/// A function of this size is hoisted by being the only call that its caller has yet to make.
const HOISTED_BYTES: f64 = 500.0;
/// A large function needs more than proportionally many such calls.
const SIZE_EXPONENT: f64 = 1.5;

/// The runs without their counts, and with longer traces. These list no function that never ran.
pub(crate) fn hoisted_traces(binary: &Binary, units: &Units, runs: &[Run]) -> Vec<Run> {
    let traces = runs
        .iter()
        .map(|run| units.distinct(run.trace.iter().copied()));
    let traces: Vec<_> = traces.collect();
    // For each unit that ran: the function to list for it, and the number of its runs.
    let mut seen: Vec<Option<(FuncId, f64)>> = vec![None; units.sizes.len()];
    for (unit, id) in traces
        .iter()
        .flatten()
        .filter_map(|&id| Some((units.of(id)?, id)))
    {
        seen[unit].get_or_insert((id, 0.0)).1 += 1.0;
    }
    let sizes = units.sizes.iter().zip(&seen);
    let executed: u64 = sizes.filter_map(|(size, seen)| seen.and(Some(size))).sum();
    let callees_of = |seen: &Option<(FuncId, f64)>| match seen {
        Some((id, _)) if executed >= LEAST_EXECUTED_BYTES => units.mentioned_by(binary, &[*id]),
        _ => Vec::new(),
    };
    let callees: Vec<_> = seen.par_iter().map(callees_of).collect();

    let hoist = |(run, trace): (&Run, &Vec<FuncId>)| {
        let mut longer = Vec::new();
        let (mut listed, mut pull) = (vec![false; seen.len()], vec![0.0; seen.len()]);
        for (unit, id) in trace.iter().filter_map(|&id| Some((units.of(id)?, id))) {
            if !std::mem::replace(&mut listed[unit], true) {
                longer.push(id);
            }
            let open: Vec<_> = callees[unit]
                .iter()
                .filter(|&&callee| !listed[callee])
                .collect();
            let share = (open.len() as f64).powf(-FAN_OUT_EXPONENT);
            for &callee in open {
                let Some((id, runs)) = seen[callee] else {
                    continue;
                };
                pull[callee] += share * runs.sqrt();
                let size = (units.sizes[callee] + 16) as f64;
                if pull[callee] > (size / HOISTED_BYTES).powf(SIZE_EXPONENT) {
                    listed[callee] = true;
                    longer.push(id);
                }
            }
        }
        Run::traced(longer).with_weight(run.weight)
    };
    runs.par_iter().zip(&traces).map(hoist).collect()
}
