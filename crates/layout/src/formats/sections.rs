//! How compilers name a function's section under `-ffunction-sections`.
//!
//! The linked binary does not say which of these names a function had, so a file lists them all.
//! Patterns would be shorter, but gold tries every pattern on every section.

/// In a file for gold, says that the next sections are those of an alias of the last function.
pub(super) const GOLD_ALIAS: &str = "# alias";
/// gold puts unlisted sections first, unless a pattern places them.
pub(super) const GOLD_REST: &str = ".text*";

const PLAIN: &str = ".text.";
const UNLIKELY: &str = ".text.unlikely.";
const SPLIT: &str = ".text.split.";
const PREFIXES: [&str; 5] = [
    PLAIN,
    ".text.startup.",
    ".text.hot.",
    ".text.exit.",
    UNLIKELY,
];

/// The sections that may hold the function with this symbol, the plain one first.
///
/// The section of a cold part is named after its parent: `f.cold` is in `.text.unlikely.f` (GCC)
/// or `.text.split.f` (clang). So if `f` has a cold part, the former is not its own.
pub(super) fn candidates(symbol: &str, has_cold_part: bool) -> Vec<String> {
    if let Some(parent) = symbol.strip_suffix(".cold") {
        return vec![
            format!("{PLAIN}{symbol}"),
            format!("{UNLIKELY}{parent}"),
            format!("{SPLIT}{parent}"),
        ];
    }
    let prefixes = PREFIXES
        .iter()
        .filter(|&&prefix| !(has_cold_part && prefix == UNLIKELY));
    prefixes.map(|prefix| format!("{prefix}{symbol}")).collect()
}

/// The symbol that a section is named after. `None` if it is not one function's section.
pub(super) fn symbol(section: &str) -> Option<String> {
    let plain = section.strip_prefix(PLAIN)?;
    // `.text.split.isra.0` holds a clone of `split`, not the cold part of `isra.0`.
    if !binary::stable_name(plain)
        .trim_end_matches(".cold")
        .contains('.')
    {
        return (!plain.is_empty()).then(|| plain.to_owned());
    }
    if let Some(parent) = section.strip_prefix(SPLIT) {
        return Some(format!("{parent}.cold"));
    }
    let symbol = PREFIXES
        .iter()
        .rev()
        .find_map(|prefix| section.strip_prefix(prefix))?;
    (!symbol.is_empty()).then(|| symbol.to_owned())
}

/// Both linkers expand these, GNU ld even between quotes.
pub(super) fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '['])
}
