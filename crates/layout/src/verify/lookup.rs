//! From listed names to the functions that could take each one's place.

use std::collections::{HashMap, HashSet};

use binary::{Binary, FuncId, Resolver, plt_target};

use super::reason::Reason;

/// For each name, its functions by rising address, or why it has none. A function goes to the
/// first name that it has.
pub(super) fn find_all(
    binary: &Binary,
    resolver: &Resolver,
    names: &[&str],
) -> Vec<Result<Vec<FuncId>, Reason>> {
    // BOLT numbers statics by their addresses in its input, which its output no longer shows. So
    // `f/2`, `f` and `f/1` take the functions called `f` one each, as they now stand.
    let numbered = names.iter().map(|&name| (name, symbol_of(binary, name)));
    let mut in_turn: HashMap<_, _> = (numbered.filter(|(name, symbol)| name != symbol))
        .map(|(_, symbol)| (symbol, binary.named(symbol).iter()))
        .collect();
    let listed =
        HashSet::<FuncId>::from_iter(names.iter().flat_map(|it| binary.named(it)).copied());
    let mut taken = vec![false; binary.functions().len()];

    let mut find = |name: &str| {
        let symbol = symbol_of(binary, name);
        let mut functions = resolver.for_linker(symbol);
        if functions.is_empty() {
            return Err(why_absent(resolver, symbol, &listed));
        }
        match in_turn.get_mut(symbol) {
            Some(rest) => functions = Vec::from_iter(rest.find(|&&id| binary.in_text(id)).copied()),
            None => functions.retain(|&id| binary.in_text(id)),
        }
        if functions.is_empty() {
            return Err(Reason::OtherSection);
        }
        functions.retain(|id| !std::mem::replace(&mut taken[id.index()], true));
        Some(functions)
            .filter(|it| !it.is_empty())
            .ok_or(Reason::Folded)
    };
    names.iter().map(|name| find(name)).collect()
}

/// The name without BOLT's number.
pub(super) fn symbol_of<'a>(binary: &Binary, name: &'a str) -> &'a str {
    let numbered = Resolver::split_bolt_name(name).filter(|_| binary.named(name).is_empty());
    numbered.map_or(name, |(symbol, ..)| symbol)
}

fn why_absent(resolver: &Resolver, name: &str, listed: &HashSet<FuncId>) -> Reason {
    match &resolver.symbol(name)[..] {
        _ if plt_target(name).is_some() => Reason::Immovable,
        // The order has it under its present name too.
        [same] if listed.contains(same) => Reason::Folded,
        _ if resolver.has_relative(name) => Reason::Renamed,
        _ => Reason::Gone,
    }
}
