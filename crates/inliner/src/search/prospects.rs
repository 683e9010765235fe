//! Which changes are most worth the tuner's next compile.
//!
//! A change that does not help is dropped at no cost, so what counts is the expected gain where
//! there is one. That favours close calls and large callees. The constants are rough fits to
//! the training corpus; they only order the search.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::trial::{Base, Change, Site};
use crate::Model;
use crate::workshop::digest;

/// Changes that promise fewer bytes are not tried.
const LEAST_PROSPECT: f64 = 0.001;
/// Any change moves a function's registers and jumps, by so many bytes for the root of its size.
const NOISE: f64 = 0.3;
/// A narrow result may turn once its surroundings have changed, but mostly it stands.
const RETRY_WORTH: f64 = 0.3;

/// What the trials so far have shown.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Experience {
    tried: BTreeMap<u64, Attempt>,
    /// By callee: the bytes by which inlining grew callers beyond the guess, and in how many calls.
    surprises: BTreeMap<String, (i64, usize)>,
}

/// The last trial of a change, or of its undoing.
#[derive(Serialize, Deserialize)]
struct Attempt {
    surroundings: u64,
    /// The bytes by which the better of the two won.
    lead: u64,
}

impl Experience {
    /// The change, made in `base`, added `bytes` to the program.
    pub(super) fn mark_tried<'a>(&mut self, base: &Base<'a>, change: &Change<'a>, bytes: f64) {
        let attempt = Attempt {
            surroundings: surroundings(base, change),
            lead: bytes.abs().round() as u64,
        };
        self.tried.insert(identity(change), attempt);
    }

    /// The change added `bytes` to everything but its callee.
    pub(super) fn learn(&mut self, change: &Change, bytes: f64, model: &Model) {
        let growth = if change.inlines() { bytes } else { -bytes };
        let estimates = change
            .sites
            .iter()
            .map(|it| model.estimate(&it.call.question));
        let guess: f64 = estimates.map(|it| it.growth).sum();
        let (surprise, calls) = self.surprises.entry(change.callee().into()).or_default();
        *surprise += (growth - guess).round() as i64;
        *calls += change.sites.len();
    }

    /// The changes worth a trial, the most promising for each function that they occupy first.
    pub(super) fn wishes<'a>(&self, base: &Base<'a>, model: &Model) -> Vec<Change<'a>> {
        let mut rated = Vec::new();
        let mut consider = |sites: &[Site<'a>], callee_bytes: f64| {
            let change = Change {
                sites: sites.to_vec(),
            };
            if sites.is_empty() {
                return;
            }
            let reach = base.reach(&change).into_iter();
            let sizes = Vec::from_iter(reach.filter_map(|it| Some(base.outcome.code(it)?.bytes)));
            let noise = NOISE * (sizes.iter().sum::<u64>().max(1) as f64).sqrt();
            let prospect = match self.tried.get(&identity(&change)) {
                None => self.prospect(&change, callee_bytes, noise, model),
                Some(last) if last.surroundings == surroundings(base, &change) => return,
                Some(last) => RETRY_WORTH * expected_gain(-(last.lead as f64) / noise, noise),
            };
            if prospect >= LEAST_PROSPECT {
                rated.push((prospect / sizes.len().max(1) as f64, change));
            }
        };
        for (callee, sites) in &base.sites {
            let (inlined, called): (Vec<Site>, _) = sites.iter().partition(|it| it.call.is_inlined);
            let Some(code) = base.outcome.code(callee) else {
                let size = model.estimate(&sites[0].call.question).size;
                consider(&inlined, size);
                for site in inlined.chunks(1).filter(|_| inlined.len() > 1) {
                    consider(site, size);
                }
                continue;
            };
            if code.goes_with_its_last_call() {
                consider(&called, code.bytes as f64);
            }
            for alike in [&inlined, &called] {
                for in_one_caller in alike.chunk_by(|a, b| a.caller == b.caller) {
                    consider(in_one_caller, 0.0);
                    for site in in_one_caller.chunks(1).filter(|_| in_one_caller.len() > 1) {
                        consider(site, 0.0);
                    }
                }
            }
        }
        rated.sort_by(|a, b| b.0.total_cmp(&a.0));
        rated.into_iter().map(|(_, change)| change).collect()
    }

    /// The bytes that a change is expected to save, given that it is dropped if it saves none.
    /// `callee_bytes` come or go with it.
    fn prospect(&self, change: &Change, callee_bytes: f64, noise: f64, model: &Model) -> f64 {
        let surprise = self.surprises.get(change.callee());
        let (surprise, calls) = surprise.copied().unwrap_or_default();
        let correction = surprise as f64 / (calls as f64 + 0.5);
        let (mut saving, mut spread) = (callee_bytes, 0.0);
        for site in &change.sites {
            let growth = model.estimate(&site.call.question).growth;
            saving -= growth + correction;
            spread += 8.0 + growth.abs().powf(0.7);
        }
        // The calls of one callee tend to err together.
        spread /= (change.sites.len() as f64).powf(0.25);
        spread *= if calls > 0 { 0.7 } else { 1.0 };
        spread = spread.hypot(noise);
        let gain = if change.inlines() { saving } else { -saving };
        expected_gain(gain / spread, spread)
    }
}

fn identity(change: &Change) -> u64 {
    let sites = change.sites.iter().map(|site| (site.caller, site.nth));
    digest((change.callee(), sites.collect::<Vec<_>>()))
}

/// Differs once the code that a change alters, or the code that it copies, has changed.
fn surroundings<'a>(base: &Base<'a>, change: &Change<'a>) -> u64 {
    let reach = base.reach(change).into_iter();
    let sizes = Vec::from_iter(reach.map(|it| base.outcome.bytes(it)));
    let calls = base.outcome.calls_in(change.callee()).iter();
    digest((sizes, Vec::from_iter(calls.map(|it| it.is_inlined))))
}

/// The mean of `max(gain, 0)` for a logistic gain whose own mean is `deviations * spread`.
fn expected_gain(deviations: f64, spread: f64) -> f64 {
    const SLOPE: f64 = 1.8;
    let x = SLOPE * deviations;
    spread / SLOPE * (x.max(0.0) + (-x.abs()).exp().ln_1p())
}
