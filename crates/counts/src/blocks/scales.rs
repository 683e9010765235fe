//! Ties each function's entries to the calls of its callers.
//!
//! Evidence goes up, from a callee to the blocks that call it, and counts come down. So a function
//! without samples gets a count, and one that is slow for its length does not get too many.

use super::estimate::Estimate;
use super::evidence::Evidence;
use super::model::Model;
use super::program::Program;

/// Each carries evidence one call further.
const SWEEPS: usize = 3;
/// What a function that ran is credited with, if its callers are unknown.
const HITS_FOR_RUNNING: f64 = 0.05;

/// By function.
pub(super) struct Links {
    /// The sum of the direct calls to it.
    calls: Vec<f64>,
    /// What it and its callees say of that sum.
    evidence: Vec<Evidence>,
}

impl Links {
    pub(super) fn new(functions: usize) -> Self {
        Self {
            calls: vec![0.0; functions],
            evidence: vec![Evidence::default(); functions],
        }
    }

    pub(super) fn calls_to(&self, callee: usize) -> f64 {
        self.calls[callee]
    }

    /// What a callee says of one of its calls, whose count is now thought to be `count`.
    pub(super) fn of_call(&self, callee: usize, count: f64, model: &Model) -> Evidence {
        let share = (count / self.calls[callee].max(1e-30)).min(1.0);
        let evidence = Evidence {
            hits: self.evidence[callee].hits * share,
            ..self.evidence[callee]
        };
        // The callee knows only the sum, so the errors of its other callers fall on this one.
        evidence.blurred(model.sharing * (1.0 - share) * model.site_variance(count))
    }

    /// Changes how often each function was called, and keeps its shape.
    pub(super) fn exchange(
        &mut self,
        program: &Program,
        model: &Model,
        estimates: &mut [Estimate],
    ) {
        let sites = || {
            let functions = program.functions.iter().enumerate();
            functions.flat_map(|(caller, one)| one.calls.iter().map(move |&call| (caller, call)))
        };
        for _ in 0..SWEEPS {
            self.calls.fill(0.0);
            for (caller, (block, callee)) in sites() {
                let estimate = &estimates[caller];
                self.calls[callee] += estimate.shape().blocks[block] * estimate.calls;
            }
            let mut below: Vec<_> = estimates.iter().map(|estimate| estimate.own).collect();
            for (caller, (block, callee)) in sites().filter(|(caller, call)| call.1 != *caller) {
                let visits = estimates[caller].shape().blocks[block];
                let mut evidence = self.of_call(callee, visits * estimates[caller].calls, model);
                evidence.exposure *= visits;
                below[caller] += evidence;
            }
            for (place, (estimate, below)) in estimates.iter_mut().zip(below).enumerate() {
                let (calls, is_open) = (self.calls[place], program.is_open[place]);
                self.evidence[place] = settle(estimate, below, calls, is_open, model);
            }
        }
    }
}

/// Sets a function's calls from the evidence in and `below` it and from its `direct` callers.
/// Returns what it tells those.
fn settle(
    estimate: &mut Estimate,
    below: Evidence,
    direct: f64,
    is_open: bool,
    model: &Model,
) -> Evidence {
    // Samples in a loop say little of the entry, unless samples outside it fix the trip count.
    let outside = estimate.exposure_outside_loops;
    let in_loops = 1.0 - outside / estimate.own.exposure;
    let trip_variance = model.trip_variance * in_loops.powi(2) / (1.0 + outside * estimate.calls);
    let firmness = 1.0 / (model.site_variance(direct) + trip_variance + model.call_variance);

    let own = below.blurred(model.function_variance);
    let alone = (below.hits + HITS_FOR_RUNNING) / below.exposure;
    let calls = if is_open && direct < alone {
        alone
    } else {
        // A caller with few samples may have sent no flow at all through the call.
        let at_least = model.caller_floor * own.count() * own.hits / (own.hits + 1.0);
        (own + Evidence::towards(direct.max(at_least), firmness)).count()
    };
    estimate.calls = calls.max(1e-9 / below.exposure);

    let upwards = own.blurred(trip_variance + model.call_variance);
    let share = if is_open {
        (direct / estimate.calls).min(1.0)
    } else {
        1.0
    };
    Evidence {
        hits: upwards.hits * share * share,
        exposure: upwards.exposure * share,
    }
}
