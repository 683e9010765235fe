//! A document in each format. Every piece of text passes through that format's one escape.

mod html;
mod markdown;
mod terminal;

pub(crate) use html::html;
pub(crate) use markdown::{escape as escape_markdown, markdown};
pub(crate) use terminal::terminal;

/// Spells out the characters that would move the cursor, break a row or reverse the text.
pub(crate) fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}
