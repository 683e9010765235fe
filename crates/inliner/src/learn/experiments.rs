//! What reversing single decisions of a module does to its functions, measured.

use std::collections::{BTreeMap, HashSet};

use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::outcome::Outcome;
use crate::question::Question;
use crate::search::effects::{altered, entangled};
use crate::search::trial::{Base, Change, Site};
use crate::{Error, Module, Workshop};

/// Counting copies follows every path through the callers, and a cycle has no end of those.
const MOST_PATHS: usize = 200;

/// One call, inlined against not inlined.
#[derive(Serialize, Deserialize)]
pub(super) struct Experiment {
    pub question: Question,
    pub callee: String,
    /// Where the call stays.
    pub callee_bytes: u64,
    /// Where the call is inlined.
    pub is_callee_gone: bool,
    /// The bytes that inlining adds to each function but the callee.
    pub growth: BTreeMap<String, i64>,
    /// The emitted functions that hold the call, once for each copy of it.
    pub copies: Vec<String>,
}

/// The policy that experiments depart from.
pub(super) trait Habit: Sync {
    /// Positive to inline. Near zero, where an experiment teaches most, it is in doubt.
    fn margin(&self, question: &Question) -> f64;
}

/// Compiles once by `habit`, and then up to `trials` times with other decisions.
pub(super) fn run(
    module: &Module,
    habit: &dyn Habit,
    trials: usize,
    random: &mut impl Rng,
    workshop: &Workshop,
) -> Result<Vec<Experiment>, Error> {
    let should_inline = |question: &Question| habit.margin(question) > 0.0;
    let before = module.observe(|_, _, question| should_inline(question))?;
    let base = Base::new(&before);
    let mut waiting = in_order_of_interest(&base, habit, random);
    waiting.retain(|&site| !copies(&base, site).is_empty());
    let (mut experiments, mut first_yield) = (Vec::new(), None);
    for _ in 0..trials {
        // One call of each callee, so that it is clear which made the callee come or go.
        let mut callees = HashSet::new();
        let foremost = waiting.iter().filter(|it| callees.insert(&it.call.callee));
        let changes = base.independent(foremost.map(|&site| Change { sites: vec![site] }));
        // What is left crowds into a few large functions, and no longer pays for a compile.
        if changes.len() * 4 <= *first_yield.get_or_insert(changes.len()) {
            break;
        }
        workshop.check_cancelled()?;
        let after = base.try_changes(module, &changes, |_, it| should_inline(it))?;
        let altered = altered(&before, &after, &changes);
        for group in entangled(&altered) {
            if let [only] = group[..] {
                let functions = altered[only].iter().copied();
                experiments.push(compare(&base, &after, changes[only].sites[0], functions));
            }
        }
        let tried: HashSet<_> = changes.iter().map(|it| identity(it.sites[0])).collect();
        waiting.retain(|&site| !tried.contains(&identity(site)));
    }
    Ok(experiments)
}

fn compare<'a>(
    base: &Base,
    after: &Outcome,
    site: Site,
    altered: impl Iterator<Item = &'a str>,
) -> Experiment {
    let (inlined, called) = match site.call.is_inlined {
        true => (base.outcome, after),
        false => (after, base.outcome),
    };
    let callee = &site.call.callee;
    let growth = |name: &str| inlined.bytes(name) as i64 - called.bytes(name) as i64;
    let others = altered.filter(|name| name != callee && growth(name) != 0);
    Experiment {
        question: site.call.question.clone(),
        callee: callee.clone(),
        callee_bytes: called.bytes(callee),
        is_callee_gone: inlined.code(callee).is_none(),
        growth: others.map(|name| (name.into(), growth(name))).collect(),
        copies: copies(base, site).into_iter().map(String::from).collect(),
    }
}

fn copies<'a>(base: &Base<'a>, site: Site<'a>) -> Vec<&'a str> {
    let (mut pending, mut copies) = (vec![site.caller], Vec::new());
    for _ in 0..MOST_PATHS {
        let Some(function) = pending.pop() else { break };
        copies.extend(base.outcome.code(function).map(|_| function));
        let calls = base.sites.get(function).into_iter().flatten();
        pending.extend(calls.filter(|it| it.call.is_inlined).map(|it| it.caller));
    }
    copies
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
            let doubt = 1.0 / (1.0 + habit.margin(&site.call.question).powi(2));
            let weight = doubt / (sites.len() as f64).sqrt();
            keyed.push((-random.random::<f64>().ln() / weight, site));
        }
    }
    keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
    keyed.into_iter().map(|(_, site)| site).collect()
}
