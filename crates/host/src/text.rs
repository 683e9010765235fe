//! Errors and names as text.

/// An error and its causes on one line, less each cause that an earlier part quotes.
pub fn describe(error: &anyhow::Error) -> String {
    let mut text = error.to_string();
    for cause in error.chain().skip(1).map(ToString::to_string) {
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}

/// Keeps control characters in a symbol or a path from acting on the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// As in `a, b and c`. Of a long list only the start is given.
pub fn listed(items: &[String]) -> String {
    const MOST: usize = 4;
    match items {
        [] | [_] => items.concat(),
        [first @ .., last] if items.len() <= MOST => format!("{} and {last}", first.join(", ")),
        _ => format!(
            "{} and {} more",
            items[..MOST - 1].join(", "),
            items.len() + 1 - MOST
        ),
    }
}
