//! What an experiment in one module means for the linked program.
//!
//! Inlining a call grows its caller at once, but the callee goes only with its last call.
//! Judged alone, the first of two calls would always lose. So each of the `k` calls that are
//! left, in all modules, is credited with `1/k` of the callee's bytes, if it can still go.

use super::census::Census;
use super::experiments::Experiment;
use crate::question::Question;

/// For one copy of a call in the program.
pub(super) struct Sample {
    pub question: Question,
    /// The bytes that inlining adds to everything but the callee.
    pub growth: f64,
    pub callee_bytes: f64,
    /// The call's part of those bytes.
    pub share: f64,
    /// How many copies of the call its module answers for: more where the caller is inlined,
    /// and less where other modules hold the caller too.
    pub copies: f64,
}

impl Sample {
    pub(super) fn new(experiment: Experiment, census: &Census) -> Self {
        let parts = experiment.copies.iter().map(|name| census.part(name));
        let copies: f64 = parts.sum();
        let growth = experiment.growth.iter();
        let growth = growth.map(|(name, &bytes)| census.part(name) * bytes as f64);
        let calls = calls_left(&experiment).zip(census.calls_elsewhere(&experiment.callee));
        let share = calls.map_or(0.0, |(here, elsewhere)| 1.0 / (here + elsewhere) as f64);
        Self {
            growth: growth.sum::<f64>() / copies,
            callee_bytes: experiment.callee_bytes as f64,
            share: (share / copies).min(1.0),
            copies,
            question: experiment.question,
        }
    }
}

/// The calls that the module has yet to inline to be rid of the callee, if that can be.
fn calls_left(experiment: &Experiment) -> Option<i64> {
    let question = &experiment.question;
    let left = question.get("callee_calls_left");
    let is_one_of_several =
        question.may_free_callee() && left > 1 && question.get("last_call_to_static_bonus") == 0;
    match is_one_of_several {
        true => Some(left),
        false => experiment.is_callee_gone.then_some(1),
    }
}
