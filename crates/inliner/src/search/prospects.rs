//! Which changes are most worth the tuner's next compile.
//!
//! A change that does not help is dropped at no cost, so what counts is the expected gain where
//! there is one. That favours close calls and large callees. The constants are rough fits to
//! the training corpus; they only order the search.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::trial::{Base, Change, Site};
use crate::workshop::digest;
use crate::{Model, guess};

/// Changes that promise fewer bytes are not tried.
const LEAST_PROSPECT: f64 = 0.02;
/// Log-odds for one standard deviation of a normally distributed gain.
const ODDS_PER_DEVIATION: f64 = 2.5;

/// What the trials so far have shown.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Experience {
    tried: BTreeSet<u64>,
    /// By callee: the bytes by which inlining grew callers beyond the guess, and in how many calls.
    surprises: BTreeMap<String, (i64, usize)>,
}

impl Experience {
    /// Neither the change nor its undoing is wished for again.
    pub(super) fn mark_tried(&mut self, change: &Change) {
        self.tried.insert(identity(change));
    }

    /// The change added `bytes` to everything but its callee.
    pub(super) fn learn(&mut self, change: &Change, bytes: f64) {
        let growth = if change.inlines() { bytes } else { -bytes };
        let guess: f64 = change.sites.iter().map(guessed_growth).sum();
        let (surprise, calls) = self.surprises.entry(change.callee().into()).or_default();
        *surprise += (growth - guess).round() as i64;
        *calls += change.sites.len();
    }

    /// The untried changes, the most promising for each function that they occupy first.
    pub(super) fn wishes<'a>(&self, base: &Base<'a>, model: &Model) -> Vec<Change<'a>> {
        let mut rated = Vec::new();
        let mut consider = |sites: &[Site<'a>], prospect: &dyn Fn(&Change) -> f64| {
            let change = Change {
                sites: sites.to_vec(),
            };
            if sites.is_empty() || self.tried.contains(&identity(&change)) {
                return;
            }
            let prospect = prospect(&change);
            if prospect >= LEAST_PROSPECT {
                let reach = base.reach(&change).into_iter();
                let occupied = reach.filter(|it| base.outcome.code(it).is_some()).count();
                rated.push((prospect / occupied.max(1) as f64, change));
            }
        };
        for (callee, sites) in &base.sites {
            let (inlined, called): (Vec<Site>, _) = sites.iter().partition(|it| it.call.is_inlined);
            let Some(code) = base.outcome.code(callee) else {
                consider(&inlined, &|change| by_model(change, model));
                for site in inlined.chunks(1).filter(|_| inlined.len() > 1) {
                    // Bringing a callee back for one call pays only if that call is odd.
                    consider(site, &|change| by_model(change, model) / 50.0);
                }
                continue;
            };
            if code.goes_with_its_last_call() {
                consider(&called, &|change| match self.surprises.get(*callee) {
                    Some(_) => self.by_growth(change, code.bytes as f64),
                    None => by_model(change, model).max(self.by_growth(change, code.bytes as f64)),
                });
            }
            for alike in [&inlined, &called] {
                for in_one_caller in alike.chunk_by(|a, b| a.caller == b.caller) {
                    consider(in_one_caller, &|change| self.by_growth(change, 0.0));
                    for site in in_one_caller.chunks(1).filter(|_| in_one_caller.len() > 1) {
                        consider(site, &|change| self.by_growth(change, 0.0));
                    }
                }
            }
        }
        rated.sort_by(|a, b| b.0.total_cmp(&a.0));
        rated.into_iter().map(|(_, change)| change).collect()
    }

    /// For a change whose callee stays, or frees `freed` bytes.
    fn by_growth(&self, change: &Change, freed: f64) -> f64 {
        let surprise = self.surprises.get(change.callee());
        let (surprise, calls) = surprise.copied().unwrap_or_default();
        let correction = surprise as f64 / (calls as f64 + 0.5);
        let sites = change.sites.iter();
        let growth: f64 = sites.map(|site| guessed_growth(site) + correction).sum();
        let gain = freed + if change.inlines() { -growth } else { growth };
        let spread = spread(change) * if calls > 0 { 0.7 } else { 1.0 };
        expected_gain(gain / spread, spread)
    }
}

fn identity(change: &Change) -> u64 {
    let sites = change.sites.iter().map(|site| (site.caller, site.nth));
    digest((change.callee(), sites.collect::<Vec<_>>()))
}

/// For a change that removes its callee or brings it back, which is what the model judges.
fn by_model(change: &Change, model: &Model) -> f64 {
    let odds = change.sites.iter().map(|it| model.odds(&it.call.question));
    // The first call to be asked about still has all its callee's bytes to earn.
    let odds = odds.fold(f64::INFINITY, f64::min);
    let odds = if change.inlines() { odds } else { -odds };
    expected_gain(odds / ODDS_PER_DEVIATION, spread(change))
}

fn guessed_growth(site: &Site) -> f64 {
    guess::growth(&site.call.question) as f64 / 100.0
}

/// The standard deviation of the gain. The calls of one callee tend to err together.
fn spread(change: &Change) -> f64 {
    let sites = change.sites.iter();
    let each = sites.map(|site| 8.0 + guessed_growth(site).abs().powf(0.7));
    each.sum::<f64>() / (change.sites.len() as f64).powf(0.25)
}

/// The mean of `max(gain, 0)` for a logistic gain whose own mean is `deviations * spread`.
fn expected_gain(deviations: f64, spread: f64) -> f64 {
    const SLOPE: f64 = 1.8;
    let x = SLOPE * deviations;
    spread / SLOPE * (x.max(0.0) + (-x.abs()).exp().ln_1p())
}
