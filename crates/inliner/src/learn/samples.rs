//! What inlining single calls of a module costs or saves, measured.
//!
//! Inlining a call grows its caller at once, but the callee goes only with its last call.
//! Judged alone, the first of two calls would always lose. So each of a callee's `k` uses is
//! credited with `1/k` of its bytes, if the callee can go at all.

use std::collections::HashSet;

use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::clang::object::Linkage;
use crate::outcome::Outcome;
use crate::question::Question;
use crate::search::effects::{altered, entangled};
use crate::search::trial::{Base, Change, Site};
use crate::sharing::Sharing;
use crate::{Error, Module, Workshop};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sample {
    pub question: Question,
    /// Bytes that inlining the call adds to everything but the callee.
    pub growth: f32,
    /// The call's part of the callee's bytes.
    pub credit: f32,
}

impl Sample {
    pub(crate) fn bytes(&self) -> f64 {
        f64::from(self.growth - self.credit)
    }
}

/// The policy that experiments depart from.
pub(crate) trait Habit: Sync {
    fn should_inline(&self, question: &Question) -> bool;

    /// From 0 to 1: how much an experiment on such a call may teach.
    fn doubt(&self, question: &Question) -> f64;
}

/// Compiles once by `habit`, and then up to `trials` times with other decisions.
pub(crate) fn collect(
    module: &Module,
    sharing: &Sharing,
    habit: &dyn Habit,
    trials: usize,
    random: &mut impl Rng,
    workshop: &Workshop,
) -> Result<Vec<Sample>, Error> {
    let before = module.observe(|_, _, question| habit.should_inline(question))?;
    let base = Base::new(&before);
    let mut waiting = in_order_of_interest(&base, habit, random);
    let (mut samples, mut first_yield) = (Vec::new(), None);
    for _ in 0..trials {
        let alone = |&site| Change { sites: vec![site] };
        let changes = base.independent(waiting.iter().map(alone));
        // What is left crowds into a few large functions, and no longer pays for a compile.
        if changes.len() * 4 <= *first_yield.get_or_insert(changes.len()) {
            break;
        }
        workshop.check_cancelled()?;
        let after = base.try_changes(module, &changes, |_, it| habit.should_inline(it))?;
        let altered = altered(&before, &after, &changes);
        for group in entangled(&altered) {
            if let [only] = group[..] {
                let (inlined, called) = match changes[only].inlines() {
                    true => (&after, &before),
                    false => (&before, &after),
                };
                let site = changes[only].sites[0];
                let others = altered[only].iter().filter(|&&it| it != site.call.callee);
                let part = |outcome: &Outcome, name| sharing.part(name, outcome.bytes(name));
                let growth: f64 = others.map(|it| part(inlined, it) - part(called, it)).sum();
                samples.push(Sample {
                    question: site.call.question.clone(),
                    growth: growth as f32,
                    credit: credit(site, inlined, called, sharing) as f32,
                });
            }
        }
        let tried: HashSet<_> = changes.iter().map(|it| identity(it.sites[0])).collect();
        waiting.retain(|&site| !tried.contains(&identity(site)));
    }
    Ok(samples)
}

fn identity(site: Site<'_>) -> (&str, &str, usize) {
    (site.caller, &site.call.callee, site.nth)
}

/// A weighted shuffle (Efraimidis and Spirakis). The calls of a popular callee are much alike,
/// so each of them weighs less.
fn in_order_of_interest<'a>(
    base: &Base<'a>,
    habit: &dyn Habit,
    random: &mut impl Rng,
) -> Vec<Site<'a>> {
    let mut keyed = Vec::new();
    for sites in base.sites.values() {
        for &site in sites {
            let weight = habit.doubt(&site.call.question) / (sites.len() as f64).sqrt();
            keyed.push((-random.random::<f64>().ln() / weight, site));
        }
    }
    keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
    keyed.into_iter().map(|(_, site)| site).collect()
}

fn credit(site: Site, inlined: &Outcome, called: &Outcome, sharing: &Sharing) -> f64 {
    let callee = &site.call.callee;
    let Some(code) = called.code(callee) else {
        return 0.0;
    };
    // LLVM counts one use more for a function that other modules can see.
    let uses = site.call.question.get("callee_users") - i64::from(code.linkage != Linkage::Local);
    let can_go = inlined.code(callee).is_none() || (uses > 1 && code.goes_with_its_last_call());
    match can_go {
        true => sharing.part(callee, code.bytes) / uses.max(1) as f64,
        false => 0.0,
    }
}
