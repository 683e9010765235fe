//! Markdown as git hosts render it: gains in bold, losses in italics.

use super::html;
use crate::analysis::change::Verdict;
use crate::charts::Chart;
use crate::document::{Block, Cell, Table};
use crate::figures::visible;

pub(crate) fn markdown(blocks: &[Block]) -> String {
    let parts: Vec<String> = blocks.iter().filter_map(block).collect();
    parts.join("\n")
}

fn block(block: &Block) -> Option<String> {
    Some(match block {
        Block::Title(text) => format!("# {}\n", escape(text)),
        Block::Heading(text) => format!("## {}\n", escape(text)),
        Block::Text(text) => format!("{}\n", escape_opening(text)),
        Block::List(items) => items.iter().map(|(lead, text)| item(lead, text)).collect(),
        Block::Caption(text) => format!("**{}**\n", escape(text.trim())),
        Block::Table(content) => table(content, "--:|"),
        Block::Prose(content) => table(content, ":--|"),
        Block::Folded(summary, inner) => format!(
            "<details><summary>{}</summary>\n\n{}\n</details>\n",
            html::escape(summary),
            markdown(inner)
        ),
        Block::Charts(charts) => {
            let images: Vec<String> = charts.iter().map(image).collect::<Option<_>>()?;
            images.join("\n")
        }
    })
}

fn image(chart: &Chart) -> Option<String> {
    let caption = escape(chart.caption().trim());
    Some(format!("*{caption}*\n\n![chart]({})\n", chart.file_name()?))
}

fn item(lead: &str, text: &str) -> String {
    if lead.is_empty() {
        format!("- {}\n", escape_opening(text))
    } else {
        format!("- **{}** {}\n", escape(lead.trim()), escape(text))
    }
}

fn table(table: &Table, alignment: &str) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let heading = |(name, source): &(String, String)| {
        if source.is_empty() {
            escape(name)
        } else {
            format!("{} ({source})", escape(name))
        }
    };
    let mut text = line(table.header.iter().map(heading).collect());
    text += &format!("|:--|{}\n", alignment.repeat(table.header.len() - 1));
    text.extend(
        table
            .rows
            .iter()
            .map(|row| line(row.iter().map(cell).collect())),
    );
    text
}

fn cell(cell: &Cell) -> String {
    let emphasis = match cell.verdict {
        Some(Verdict::Better) => "**",
        Some(Verdict::Worse) => "*",
        _ => "",
    };
    format!("{emphasis}{}{emphasis}", escape(&cell.text))
}

pub(crate) fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in visible(text).chars() {
        // With `[` escaped, `]` and `!` mean nothing.
        if "\\`*_[<>|~&#$".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    // Hosts turn a bare address into a link.
    escaped.replace("://", "\\://").replace("www.", "www\\.")
}

/// At the start of a line, `-`, `+` and `1.` would open a list.
fn escape_opening(text: &str) -> String {
    let mut escaped = escape(text.trim_start());
    let digits = escaped.bytes().take_while(u8::is_ascii_digit).count();
    if escaped[digits..].starts_with(['-', '+', '.', ')']) {
        escaped.insert(digits, '\\');
    }
    escaped
}
