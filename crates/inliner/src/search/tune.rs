//! Hill climbing from a policy's decisions, with hundreds of steps in each compile.
//!
//! The best known outcome is pieced together function by function from the trials, so no
//! compile is spent on a baseline. Only the last one checks the whole.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::effects::{altered, entangled};
use super::prospects::Experience;
use super::trial::{Base, Change};
use crate::decisions::{Decisions, Recorder, Script};
use crate::outcome::Outcome;
use crate::question::Question;
use crate::sharing::{Sharing, shared_functions};
use crate::workshop::digest;
use crate::{Error, Model, Module, Workshop};

/// How long to search. The search uses no random numbers.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Tuning {
    /// The most compiles with experiments for each module. The default grows with the square
    /// root of its code: 4 for up to 2 kB, 26 for 100 kB, and 83 for 1 MB.
    pub compiles: Option<usize>,
}

/// What [`tune`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tuned {
    /// For [`compile`](crate::compile) to replay.
    pub decisions: Decisions,
    /// How many compiles the search took, over all modules.
    pub compiles: usize,
}

#[derive(Serialize, Deserialize)]
struct Search {
    compiles: usize,
    best: Outcome,
    experience: Experience,
}

/// Searches the decisions of each module, starting from the model's. The modules are taken to
/// be linked together, so an inline function that several of them hold counts once.
pub fn tune(
    modules: &[Module],
    model: &Model,
    tuning: &Tuning,
    workshop: &Workshop,
) -> Result<Tuned, Error> {
    let model_digest = digest(model.to_json());
    let title = "Compiling with the policy";
    workshop.watcher.begin(title, modules.len());
    let start = |module: &Module| {
        workshop.remember(("start", module.digest, model_digest), || {
            record(module, |_, _, question| model.should_inline(question))
        })
    };
    let starts = workshop.for_each(modules, |it| it, start)?;
    if starts.iter().all(|it| it.0.calls().next().is_none()) {
        return Err(Error::NoCalls);
    }
    let shared: Vec<_> = starts.iter().map(|it| shared_functions(&it.0)).collect();
    let everywhere = Sharing::over(&shared);
    let tuners: Vec<_> = std::iter::zip(modules, starts)
        .map(|(module, (start, script))| {
            let bytes: u64 = start.emitted().map(|(_, code)| code.bytes).sum();
            let by_size = (bytes.isqrt() as usize / 12).max(4);
            Tuner {
                module,
                model,
                workshop,
                sharing: &everywhere,
                budget: tuning.compiles.unwrap_or(by_size),
                key: digest((module.digest, model_digest, &everywhere)),
                start,
                script,
            }
        })
        .collect();
    let steps = tuners.iter().map(|tuner| tuner.budget + 1).sum();
    workshop.watcher.begin("Searching", steps);
    let found = workshop.for_each(&tuners, |tuner| tuner.module, Tuner::run)?;
    Ok(Tuned {
        compiles: found.iter().map(|(_, compiles)| compiles).sum(),
        decisions: Decisions::new(found.into_iter().map(|(script, _)| script).collect()),
    })
}

fn record(
    module: &Module,
    mut decide: impl FnMut(&str, &str, &Question) -> bool,
) -> Result<(Outcome, Script), Error> {
    let mut recorder = Recorder::new(module.file_name());
    let outcome = module.observe(|caller, callee, question| {
        recorder.add(question, decide(caller, callee, question))
    })?;
    Ok((outcome, recorder.finish()))
}

struct Tuner<'a> {
    module: &'a Module,
    model: &'a Model,
    workshop: &'a Workshop<'a>,
    sharing: &'a Sharing,
    budget: usize,
    key: u64,
    start: Outcome,
    script: Script,
}

impl Tuner<'_> {
    fn run(&self) -> Result<(Script, usize), Error> {
        let (result, checkpoint) = (("tuned", self.key, self.budget), ("search", self.key));
        self.workshop.remember(result, || {
            // A search that was given a smaller budget is carried on.
            let resumed = self.workshop.load::<Search>(checkpoint);
            let resumed = resumed.filter(|search| search.compiles <= self.budget);
            let mut search = resumed.unwrap_or_else(|| Search {
                compiles: 0,
                best: self.start.clone(),
                experience: Experience::default(),
            });
            for step in 0..self.budget {
                if step == search.compiles && self.step(&mut search)? {
                    self.workshop.save(checkpoint, &search)?;
                }
                self.workshop.watcher.step(self.module.source());
            }
            let base = Base::new(&search.best);
            let (whole, script) = record(self.module, base.decider(&[], self.policy(&base)))?;
            let names = self.start.functions.keys().chain(whole.functions.keys());
            let names: BTreeSet<_> = names.map(String::as_str).collect();
            Ok(match self.growth(&self.start, &whole, names) < 0.0 {
                true => (script, search.compiles),
                false => (self.script.clone(), search.compiles),
            })
        })
    }

    /// For calls that a change brings in. The model does not get back a callee that the search
    /// has taken from it.
    fn policy<'b>(&'b self, base: &Base<'b>) -> impl Fn(&str, &Question) -> bool + use<'b> {
        let model: &Model = self.model;
        let calls = base.outcome.calls().map(|(_, call)| call);
        let overruled: HashSet<_> = calls
            .filter(|call| !call.is_inlined && model.should_inline(&call.question))
            .map(|call| call.callee.as_str())
            .collect();
        move |callee, question| model.should_inline(question) && !overruled.contains(callee)
    }

    /// Returns whether there was anything left to try.
    fn step(&self, search: &mut Search) -> Result<bool, Error> {
        self.workshop.check_cancelled()?;
        let (before, experience) = (&search.best, &mut search.experience);
        let base = Base::new(before);
        let changes = base.independent(experience.wishes(&base, self.model));
        if changes.is_empty() {
            return Ok(false);
        }
        let after = base.try_changes(self.module, &changes, self.policy(&base))?;
        // A change that fails as a whole may still help in some of its callers.
        let parts: Vec<_> = changes.iter().flat_map(Change::by_caller).collect();
        let altered = altered(before, &after, &parts);
        let mut altered_by_parts = altered.iter();
        for change in &changes {
            let mut names = BTreeSet::from([change.callee()]);
            for (part, altered) in change.by_caller().zip(&mut altered_by_parts) {
                let growth = self.growth(before, &after, altered.iter().copied());
                experience.mark_tried(&base, &part, growth);
                names.extend(altered);
            }
            experience.mark_tried(&base, change, self.growth(before, &after, names));
        }
        for group in entangled(&altered) {
            if let [only] = group[..] {
                let growth = self.growth(before, &after, altered[only].iter().copied());
                experience.learn(&parts[only], growth, self.model);
            }
        }
        let mut best = before.clone();
        for name in self.improved(before, &after, &parts, &altered) {
            let function = after.functions.get(name).cloned();
            best.functions
                .insert(name.into(), function.unwrap_or_default());
        }
        (search.best, search.compiles) = (best, search.compiles + 1);
        Ok(true)
    }

    /// The functions to take from `after`. Parts that meet only in their callee can be taken
    /// singly, but then a callee that vanished stays, and one that appeared is paid for.
    fn improved<'b>(
        &self,
        before: &Outcome,
        after: &Outcome,
        parts: &[Change<'b>],
        altered: &[BTreeSet<&'b str>],
    ) -> Vec<&'b str> {
        let growth = |names: &BTreeSet<&str>| self.growth(before, after, names.iter().copied());
        let mut with_callees = altered.to_vec();
        for (names, part) in with_callees.iter_mut().zip(parts) {
            if before.bytes(part.callee()) != after.bytes(part.callee()) {
                names.insert(part.callee());
            }
        }
        let mut taken = Vec::new();
        for group in entangled(&with_callees) {
            let whole = group.iter().flat_map(|&it| &with_callees[it]);
            let whole: BTreeSet<_> = whole.copied().collect();
            let sets: Vec<_> = group.iter().map(|&it| altered[it].clone()).collect();
            let mut some = BTreeSet::new();
            for members in entangled(&sets) {
                let names = members.iter().flat_map(|&it| &sets[it]).copied().collect();
                if growth(&names) < 0.0 {
                    some.extend(names);
                    let callees = members.iter().map(|&it| parts[group[it]].callee());
                    some.extend(callees.filter(|callee| before.code(callee).is_none()));
                }
            }
            let better = std::cmp::min_by(some, whole, |a, b| growth(a).total_cmp(&growth(b)));
            if growth(&better) < 0.0 {
                taken.extend(better);
            }
        }
        taken
    }

    /// The bytes that some functions add to the linked program.
    fn growth<'n>(
        &self,
        before: &Outcome,
        after: &Outcome,
        names: impl IntoIterator<Item = &'n str>,
    ) -> f64 {
        let of = |name| {
            let others = self.sharing.holders(name) - u32::from(self.holds_shared(name));
            let (old, new) = (before.bytes(name) as f64, after.bytes(name) as f64);
            match others > 0 && (old == 0.0 || new == 0.0) {
                // The program has a copy either way.
                true => 0.0,
                false => (new - old) / f64::from(others + 1),
            }
        };
        names.into_iter().map(of).sum()
    }

    fn holds_shared(&self, name: &str) -> bool {
        self.start.code(name).is_some() && self.sharing.holders(name) > 0
    }
}
