//! A document in each format. Every piece of text passes through that format's one escape.

mod html;
mod markdown;
mod terminal;

pub(crate) use html::html;
pub(crate) use markdown::{escape as escape_markdown, markdown};
pub(crate) use terminal::terminal;
