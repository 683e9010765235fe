//! A workload from the command line is named by its place and its arguments, as in `test2 -i foo`.
//! When another is put before it, it is still the same workload.

use std::collections::{BTreeMap, BTreeSet};

use super::sides::Side;

/// Gives each such workload of the old side the name that it has on the new one.
pub(super) fn follow(old: &mut Side, new: &Side) {
    let (before, now) = (workloads(old), workloads(new));
    let mut arrivals = BTreeMap::<_, Vec<&String>>::new();
    for (program, name) in now.keys().filter(|it| !before.contains_key(it)) {
        arrivals
            .entry((program, unnumbered(name)))
            .or_default()
            .push(name);
    }
    let mut renamed = BTreeMap::new();
    for (workload @ (program, name), &is_from_options) in &before {
        // A manifest may well call two different workloads `test1` and `test2`.
        let rest =
            unnumbered(name).filter(|(_, arguments)| is_from_options || !arguments.is_empty());
        if rest.is_some() && !now.contains_key(workload) {
            let name = arrivals.get_mut(&(program, rest)).and_then(Vec::pop);
            renamed.extend(name.map(|name| (workload.clone(), name.clone())));
        }
    }
    for (_, folder) in old {
        let mut moved = BTreeSet::new();
        for row in &mut folder.rows {
            if let Some(name) = renamed.get(&(row.program.clone(), row.workload.clone())) {
                moved.insert((std::mem::replace(&mut row.workload, name.clone()), name));
            }
        }
        if let Some(info) = &mut folder.info {
            for (former, name) in moved {
                let times = info.reference_ms.remove(&former);
                info.reference_ms
                    .extend(times.map(|times| (name.clone(), times)));
            }
        }
    }
}

/// Each with its program, and whether it is known to come from the command line.
fn workloads(side: &Side) -> BTreeMap<(String, String), bool> {
    let mut workloads = BTreeMap::new();
    for (_, folder) in side {
        let is_from_options =
            (folder.info.as_ref()).is_some_and(|it| it.command.contains(" --build"));
        for (program, name) in
            BTreeSet::from_iter(folder.rows.iter().map(|it| (&it.program, &it.workload)))
        {
            workloads.insert((program.clone(), name.clone()), is_from_options);
        }
    }
    workloads
}

/// `test` and ` -i foo` for `test2 -i foo`.
fn unnumbered(name: &str) -> Option<(&str, &str)> {
    let option = ["run", "test"]
        .into_iter()
        .find(|it| name.starts_with(it))?;
    let arguments = name[option.len()..].trim_start_matches(|c: char| c.is_ascii_digit());
    let has_number = option.len() + arguments.len() < name.len();
    (has_number && (arguments.is_empty() || arguments.starts_with(' ')))
        .then_some((option, arguments))
}
