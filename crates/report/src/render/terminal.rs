//! Aligned text, coloured only where there is a verdict.

use unicode_width::UnicodeWidthStr;

use crate::analysis::change::Verdict;
use crate::document::{Block, Table};
use crate::figures::visible;

const WIDTH: usize = 112;

const BOLD: &str = "1";
const GREEN: &str = "32";
const RED: &str = "31";

pub(crate) fn terminal(blocks: &[Block], colour: bool) -> String {
    let paint = |text: &str, code: Option<&str>| match code {
        Some(code) if colour => format!("\x1b[{code}m{text}\x1b[0m"),
        _ => text.to_owned(),
    };
    let mut out = String::new();
    for block in blocks {
        out += &match block {
            Block::Title(text) | Block::Heading(text) => {
                format!("\n{}\n", paint(&visible(text), Some(BOLD)))
            }
            Block::Text(text) | Block::Caption(text) => {
                format!("\n{}\n", wrap(&visible(text), "", ""))
            }
            Block::List(items) => items
                .iter()
                .map(|(lead, text)| wrap(&visible(&format!("{lead} {text}")), "  ", "    ") + "\n")
                .collect(),
            Block::Table(table) => panels(table, &paint).join("\n"),
            Block::Prose(table) => phrases(table),
            Block::Charts(_) | Block::Folded(..) => continue,
        };
    }
    out.trim_start_matches('\n').to_owned()
}

/// A line for each cell, since phrases do not fit side by side.
fn phrases(table: &Table) -> String {
    let mut text = String::new();
    for row in &table.rows {
        for (at, (cell, (name, _))) in row.iter().zip(&table.header).enumerate() {
            if !cell.text.is_empty() {
                let indent = if at == 0 { "  " } else { "    " };
                text += &wrap(
                    &visible(&format!("{name}: {}", cell.text)),
                    indent,
                    "      ",
                );
                text.push('\n');
            }
        }
    }
    text
}

fn wrap(text: &str, first_indent: &str, indent: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.width() + 1 + word.width() <= WIDTH => *line += &format!(" {word}"),
            Some(_) => lines.push(format!("{indent}{word}")),
            None => lines.push(format!("{first_indent}{word}")),
        }
    }
    lines.join("\n")
}

/// A column's lines, each with its colour.
struct Column {
    lines: Vec<(String, Option<&'static str>)>,
    width: usize,
}

fn column(table: &Table, at: usize) -> Column {
    let (name, source) = &table.header[at];
    let (above, below) = name.split_once(' ').unwrap_or(("", name));
    let cells = table.rows.iter().map(|row| {
        let code = match row[at].verdict {
            Some(Verdict::Better) => Some(GREEN),
            Some(Verdict::Worse) => Some(RED),
            _ => None,
        };
        (visible(&row[at].text), code)
    });
    let lines: Vec<_> = [above, below, source]
        .map(|text| (visible(text), None))
        .into_iter()
        .chain(cells)
        .collect();
    Column {
        width: lines
            .iter()
            .map(|(text, _)| text.width())
            .max()
            .unwrap_or(0),
        lines,
    }
}

/// Columns that do not fit go on in another panel, which repeats the names.
fn panels(table: &Table, paint: &dyn Fn(&str, Option<&str>) -> String) -> Vec<String> {
    let names = column(table, 0);
    let mut panels: Vec<(usize, Vec<Column>)> = Vec::new();
    let columns: Vec<Column> = (1..table.header.len())
        .map(|at| column(table, at))
        .collect();
    let roomy_width = names.width + columns.iter().map(|column| column.width + 2).sum::<usize>();
    let fits_only_tightly = roomy_width > WIDTH && roomy_width - columns.len() <= WIDTH;
    let gap = if fits_only_tightly { " " } else { "  " };
    for next in columns {
        let needed = gap.len() + next.width;
        match panels.last_mut() {
            Some((width, columns)) if *width + needed <= WIDTH => {
                *width += needed;
                columns.push(next);
            }
            _ => panels.push((names.width + needed, vec![next])),
        }
    }
    let line = |columns: &[Column], at: usize| {
        let padding = |column: &Column| " ".repeat(column.width - column.lines[at].0.width());
        let mut line = format!("{}{}", names.lines[at].0, padding(&names));
        for column in columns {
            let (text, code) = &column.lines[at];
            line += &format!("{gap}{}{}", padding(column), paint(text, *code));
        }
        format!("{}\n", line.trim_end())
    };
    let panel = |(_, columns): &(usize, Vec<Column>)| {
        let lines = (0..names.lines.len()).map(|at| line(columns, at));
        // A header of single words without sources leaves two of its lines empty.
        lines.filter(|line| line != "\n").collect()
    };
    panels.iter().map(panel).collect()
}
