//! Keeps names from running as spreadsheet formulas: `--version` is stored as `'--version`.

/// Looking past apostrophes makes the guard reversible: `'=a` is stored as `''=a`.
fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.starts_with(|c: char| "=+-@".contains(c) || c.is_whitespace())
        || text.ends_with(char::is_whitespace)
}

/// A name as a field of a CSV file, which a spreadsheet keeps as text.
pub fn guard(text: &str) -> String {
    if needs_guard(text) {
        format!("'{text}")
    } else {
        text.to_owned()
    }
}

/// A name that begins or ends with a space is guarded, so space around any other is only padding.
pub(super) fn unguard(field: &str) -> &str {
    let guarded = field.trim_start().strip_prefix('\'');
    guarded
        .filter(|rest| needs_guard(rest))
        .unwrap_or(field.trim())
}
