//! What the catalog says of a metric's name. One that it lacks is shown too, under that name.

use catalog::Metric;

/// A known metric's name however it was typed, or else `typed` itself.
pub(crate) fn spelling(typed: &str) -> &str {
    let mut names = Metric::ALL.iter().map(|metric| metric.name);
    let name = names.find(|name| name.eq_ignore_ascii_case(typed.trim()));
    name.unwrap_or(typed)
}

pub(crate) fn label(name: &str) -> &str {
    Metric::named(name).map_or(name, |metric| metric.label)
}

/// Its place among a table's columns.
pub(crate) fn rank(name: &str) -> usize {
    let (name, _) = Metric::split_image(name);
    let before = Metric::ALL.iter().take_while(|metric| metric.name != name);
    before.count()
}

/// Whether the baseline should have a value, against which the others form ratios.
pub(crate) fn has_baseline(name: &str) -> bool {
    Metric::named(name).is_none_or(|metric| metric.has_baseline)
}
