//! Keeps names from running as spreadsheet formulas: `--version` is stored as `'--version`.

/// Looking past apostrophes makes the guard reversible: `'=a` is stored as `''=a`.
fn needs_guard(text: &str) -> bool {
    text.trim_start_matches('\'')
        .starts_with(|c: char| "=+-@".contains(c) || c.is_whitespace())
}

/// A name as a field of a CSV file, which a spreadsheet keeps as text.
pub fn guard(text: &str) -> String {
    if needs_guard(text) {
        format!("'{text}")
    } else {
        text.to_owned()
    }
}

/// Space that belongs to a name is guarded, so bare leading space is only padding.
pub(super) fn unguard(field: &str) -> &str {
    let field = field.trim_start();
    field
        .strip_prefix('\'')
        .filter(|rest| needs_guard(rest))
        .unwrap_or(field)
}
