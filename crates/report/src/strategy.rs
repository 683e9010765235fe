//! What the catalog says of a strategy's name. One that it lacks is shown too, after the others.

use std::collections::BTreeSet;

use catalog::{Maker, Strategy, split_variant};

pub(crate) const BASELINE: &str = Strategy::INPUT.name;

pub(crate) fn is_control(name: &str) -> bool {
    Strategy::of_stored(name).is_some_and(|strategy| strategy.is_control)
}

/// A plan is more than an order, so nobody can hand it to a linker.
pub(crate) fn can_be_advised(name: &str) -> bool {
    !Strategy::of_stored(name)
        .is_some_and(|it| it.is_control || matches!(it.maker, Maker::Plan { .. } | Maker::Blocks))
}

/// The order of a table's rows, since that of the file's rows is random. Variants stay together.
pub(crate) fn in_table_order(names: BTreeSet<&str>, baseline: &str) -> Vec<String> {
    let rank = |name: &str| {
        let (family, _) = split_variant(name);
        // `input` leads only as the baseline.
        let orders = Strategy::ALL.iter().filter(|it| it.maker != Maker::Input);
        let before = orders.take_while(|strategy| strategy.name != family);
        (name != baseline, before.count())
    };
    let mut names: Vec<String> = names.into_iter().map(String::from).collect();
    names.sort_by_cached_key(|name| rank(name));
    names
}
