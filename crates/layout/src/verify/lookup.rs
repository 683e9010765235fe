//! From listed names to the functions that could take each one's place.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use binary::{Binary, FuncId, Function, stable_name};

use super::reason::Reason;

/// For each name, its functions by rising address, or why it has none. A function goes to the
/// first name that it has.
pub(super) fn find_all(binary: &Binary, names: &[&str]) -> Vec<Result<Vec<FuncId>, Reason>> {
    let stable_names = LazyCell::new(|| {
        let symbols = binary.functions().iter().flat_map(Function::names);
        symbols.map(stable_name).collect::<HashSet<_>>()
    });
    // BOLT numbers statics by their addresses in its input, which its output no longer shows. So
    // `f/2`, `f` and `f/1` take the functions called `f` one each, as they now stand.
    let numbered = names
        .iter()
        .filter(|name| binary.named(name).is_empty())
        .filter_map(|name| without_bolt_number(name));
    let mut in_turn: HashMap<_, _> = numbered
        .map(|symbol| (symbol, binary.named(symbol).iter()))
        .collect();
    let mut taken = vec![false; binary.functions().len()];

    let mut find = |name: &str| {
        let symbol = without_bolt_number(name)
            .filter(|_| binary.named(name).is_empty())
            .unwrap_or(name);
        let holders = binary.named(symbol);
        if holders.is_empty() {
            let is_renamed = stable_names.contains(&stable_name(symbol));
            return Err(if is_renamed {
                Reason::Renamed
            } else {
                Reason::Gone
            });
        }
        let mut functions: Vec<_> = match in_turn.get_mut(symbol) {
            Some(rest) => rest
                .find(|&&id| binary.in_text(id))
                .into_iter()
                .copied()
                .collect(),
            None => holders
                .iter()
                .copied()
                .filter(|&id| binary.in_text(id))
                .collect(),
        };
        if functions.is_empty() {
            return Err(Reason::OtherSection);
        }
        functions.retain(|id| !std::mem::replace(&mut taken[id.index()], true));
        if functions.is_empty() {
            Err(Reason::Folded)
        } else {
            Ok(functions)
        }
    };
    names.iter().map(|name| find(name)).collect()
}

/// The symbol in `symbol/1` or `symbol/file.c/1`.
fn without_bolt_number(name: &str) -> Option<&str> {
    let (rest, number) = name.rsplit_once('/')?;
    number.parse::<u32>().ok()?;
    rest.split('/').next()
}
