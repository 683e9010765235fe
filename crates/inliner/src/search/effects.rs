//! Which change of a trial altered which function.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::trial::Change;
use crate::outcome::Outcome;

/// For each change, the functions that it altered: the callers it names, what those are
/// inlined into before or after, and other callees of theirs that appeared or vanished.
/// The callee of a change is left out, since several changes may share it.
pub(crate) fn altered<'a>(
    before: &'a Outcome,
    after: &'a Outcome,
    changes: &[Change<'a>],
) -> Vec<BTreeSet<&'a str>> {
    let mut inlined_into = HashMap::<&str, BTreeSet<&str>>::new();
    for (caller, call) in before.calls().chain(after.calls()) {
        if call.is_inlined && !caller.is_empty() {
            inlined_into.entry(&call.callee).or_default().insert(caller);
        }
    }
    let subjects: BTreeSet<_> = changes.iter().map(Change::callee).collect();
    let came_or_went = |function: &str| {
        before.code(function).is_some() != after.code(function).is_some()
            && !subjects.contains(function)
    };
    let altered_by = |change: &Change<'a>| {
        let mut pending: Vec<_> = change.sites.iter().map(|site| site.caller).collect();
        let mut altered = BTreeSet::new();
        while let Some(function) = pending.pop() {
            if altered.insert(function) {
                pending.extend(inlined_into.get(function).into_iter().flatten());
            }
        }
        // Their own code is as it was, so this spreads to their callees but not their callers.
        pending.extend(&altered);
        while let Some(function) = pending.pop() {
            let calls = before.calls_in(function).iter();
            for call in calls.chain(after.calls_in(function)) {
                if came_or_went(&call.callee) && altered.insert(&call.callee) {
                    pending.push(&call.callee);
                }
            }
        }
        altered
    };
    changes.iter().map(altered_by).collect()
}

/// Groups the positions of sets that overlap, directly or through others.
pub(crate) fn entangled(sets: &[BTreeSet<&str>]) -> Vec<Vec<usize>> {
    let mut holders = BTreeMap::<&str, Vec<usize>>::new();
    for (position, set) in sets.iter().enumerate() {
        for function in set {
            holders.entry(function).or_default().push(position);
        }
    }
    let (mut is_grouped, mut groups) = (vec![false; sets.len()], Vec::new());
    for first in 0..sets.len() {
        let (mut pending, mut group) = (vec![first], Vec::new());
        while let Some(position) = pending.pop() {
            if !std::mem::replace(&mut is_grouped[position], true) {
                group.push(position);
                let functions = sets[position].iter();
                pending.extend(functions.filter_map(|name| holders.remove(name)).flatten());
            }
        }
        if !group.is_empty() {
            groups.push(group);
        }
    }
    groups
}
