//! A compile that repeats an earlier one, but for some changes that do not meet.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::outcome::{Call, Outcome};
use crate::question::Question;
use crate::{Error, Module};

/// A call, by the position of its question among those about the same caller and callee.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site<'a> {
    pub caller: &'a str,
    pub nth: usize,
    pub call: &'a Call,
}

/// The opposite decision for some calls of one callee, which were all decided alike.
#[derive(Clone, Debug)]
pub(crate) struct Change<'a> {
    pub sites: Vec<Site<'a>>,
}

impl<'a> Change<'a> {
    pub(crate) fn callee(&self) -> &'a str {
        &self.sites[0].call.callee
    }

    pub(crate) fn inlines(&self) -> bool {
        !self.sites[0].call.is_inlined
    }

    pub(crate) fn by_caller(&self) -> impl Iterator<Item = Self> {
        let runs = self.sites.chunk_by(|a, b| a.caller == b.caller);
        runs.map(|sites| Self {
            sites: sites.to_vec(),
        })
    }
}

/// The compile that trials depart from.
pub(crate) struct Base<'a> {
    pub outcome: &'a Outcome,
    /// By callee, and then in the order of their callers.
    pub sites: BTreeMap<&'a str, Vec<Site<'a>>>,
    inlined_into: HashMap<&'a str, BTreeSet<&'a str>>,
}

impl<'a> Base<'a> {
    pub(crate) fn new(outcome: &'a Outcome) -> Self {
        let mut sites = BTreeMap::<_, Vec<Site>>::new();
        let mut inlined_into = HashMap::<_, BTreeSet<_>>::new();
        for (caller, call) in outcome.calls().filter(|(caller, _)| !caller.is_empty()) {
            let known = sites.entry(call.callee.as_str()).or_default();
            let previous = known.last().filter(|site| site.caller == caller);
            let nth = previous.map_or(0, |site| site.nth + 1);
            known.push(Site { caller, nth, call });
            if call.is_inlined {
                inlined_into
                    .entry(&*call.callee)
                    .or_default()
                    .insert(caller);
            }
        }
        Self {
            outcome,
            sites,
            inlined_into,
        }
    }

    /// The functions whose code the change alters.
    pub(crate) fn reach(&self, change: &Change<'a>) -> BTreeSet<&'a str> {
        let mut pending: Vec<_> = change.sites.iter().map(|site| site.caller).collect();
        let mut reached = BTreeSet::new();
        while let Some(function) = pending.pop() {
            if reached.insert(function) {
                pending.extend(self.inlined_into.get(function).into_iter().flatten());
            }
        }
        reached
    }

    /// Takes, in order, each change that alters nothing which an earlier one alters or copies.
    pub(crate) fn independent(
        &self,
        wishes: impl IntoIterator<Item = Change<'a>>,
    ) -> Vec<Change<'a>> {
        let (mut altered, mut copied) = (HashSet::new(), HashSet::new());
        let mut taken = Vec::new();
        for change in wishes {
            let is_free =
                |function: &str| !altered.contains(function) && !copied.contains(function);
            let mut callers = change.sites.iter().map(|site| site.caller);
            if altered.contains(change.callee()) || !callers.all(is_free) {
                continue;
            }
            let reach = self.reach(&change);
            if reach.iter().copied().all(is_free) {
                altered.extend(reach);
                copied.insert(change.callee());
                taken.push(change);
            }
        }
        taken
    }

    /// Compiles with the changes. Other known calls are decided as before, and new ones by
    /// `policy`, which is given the callee.
    pub(crate) fn try_changes(
        &self,
        module: &Module,
        changes: &[Change<'a>],
        policy: impl Fn(&str, &Question) -> bool,
    ) -> Result<Outcome, Error> {
        let mut decide = self.decider(changes, policy);
        module.observe(|caller, callee, question| decide(caller, callee, question))
    }

    pub(crate) fn decider(
        &self,
        changes: &[Change<'a>],
        policy: impl Fn(&str, &Question) -> bool,
    ) -> impl FnMut(&str, &str, &Question) -> bool {
        #[derive(Default)]
        struct Script {
            known: Vec<bool>,
            afterwards: Option<bool>,
            asked: usize,
        }
        let mut scripts = HashMap::<(String, String), Script>::new();
        let key = |caller: &str, callee: &str| (caller.to_owned(), callee.to_owned());
        for (callee, sites) in &self.sites {
            for site in sites {
                let script = scripts.entry(key(site.caller, callee)).or_default();
                script.known.push(site.call.is_inlined);
            }
        }
        for change in changes {
            for site in &change.sites {
                let script = scripts.entry(key(site.caller, change.callee()));
                script.or_default().known[site.nth] = change.inlines();
            }
            // A call that stays is asked about again wherever its caller is inlined.
            if !change.inlines() {
                for function in self.reach(change) {
                    let script = scripts.entry(key(function, change.callee()));
                    script.or_default().afterwards = Some(false);
                }
            }
        }
        move |caller, callee, question| {
            let scripted = scripts.get_mut(&key(caller, callee)).and_then(|script| {
                script.asked += 1;
                let known = script.known.get(script.asked - 1);
                known.copied().or(script.afterwards)
            });
            scripted.unwrap_or_else(|| policy(callee, question))
        }
    }
}
