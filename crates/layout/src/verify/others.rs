//! Judges the listed names that are no functions: data, and labels in the code.
//!
//! A linker puts the listed symbols at the start of each output section, in the order of the list.
//! So a variable is in place if it directly follows the one listed before it in its section, or is
//! the first. A label is in place if it directly follows the function listed before it.

use std::collections::{HashMap, HashSet};

use binary::{Binary, FuncId, LinkAddress};

use super::reason::Reason;

/// For each entry that has no function but is such a symbol, whether it is in place.
pub(super) fn judge(
    binary: &Binary,
    names: &[&str],
    found: &[Result<Vec<FuncId>, Reason>],
) -> HashMap<usize, bool> {
    let is_absent = |entry: usize| matches!(found[entry], Err(Reason::Gone | Reason::Renamed));
    let absent = (0..names.len()).filter(|&entry| is_absent(entry));
    let absent = HashSet::<&str>::from_iter(absent.map(|entry| names[entry]));
    if absent.is_empty() {
        return HashMap::new();
    }
    let symbols = binary.other_symbols();
    // What takes room, and so may lie between two that should be neighbours.
    let sized = symbols.iter().filter(|symbol| symbol.is_sized);
    let mut starts = Vec::from_iter(sized.map(|symbol| (symbol.section, symbol.address)));
    starts.extend(binary.functions().iter().map(|it| (it.section, it.start())));
    starts.sort_unstable();
    let mut places = HashMap::<&str, Vec<_>>::new();
    for symbol in symbols.iter().filter(|it| absent.contains(&*it.name)) {
        places
            .entry(&symbol.name)
            .or_default()
            .push((symbol.section, symbol.address));
    }

    let mut last_listed = HashMap::<usize, LinkAddress>::new();
    let mut verdicts = HashMap::new();
    for (entry, name) in names.iter().enumerate() {
        for function in found[entry].iter().flatten().map(|&id| binary.function(id)) {
            last_listed.insert(function.section, function.start());
        }
        for &(section, address) in places.get(name).into_iter().flatten() {
            let listed = last_listed.insert(section, address);
            let before =
                starts[..starts.partition_point(|&start| start < (section, address))].last();
            let before = before
                .filter(|start| start.0 == section)
                .map(|start| start.1);
            *verdicts.entry(entry).or_default() |= before <= listed && listed <= Some(address);
        }
    }
    verdicts
}
