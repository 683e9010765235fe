//! One page with its style and charts inline, and no script.

use crate::Error;
use crate::analysis::change::Verdict;
use crate::document::{Block, Cell, Table};
use crate::figures::visible;

const STYLE: &str = include_str!("page.css");
/// A longer cell holds words, which a narrow screen may wrap.
const LONGEST_FIGURE: usize = 16;

pub(crate) fn html(blocks: &[Block]) -> Result<String, Error> {
    let titles = blocks.iter().filter_map(|block| {
        if let Block::Title(title) = block {
            Some(escape(title))
        } else {
            None
        }
    });
    let title = titles.collect::<Vec<_>>().join(", ");
    let body = body(blocks)?;
    Ok(format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>layoutlab: {title}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n{body}</body>\n</html>\n"
    ))
}

pub(super) fn escape(text: &str) -> String {
    html_escape::encode_quoted_attribute(&visible(text)).into_owned()
}

fn body(blocks: &[Block]) -> Result<String, Error> {
    blocks.iter().map(block).collect()
}

fn block(block: &Block) -> Result<String, Error> {
    Ok(match block {
        Block::Title(text) => format!("<h1>{}</h1>\n", escape(text)),
        Block::Heading(text) => format!("<h2>{}</h2>\n", escape(text)),
        Block::Text(text) => format!("<p>{}</p>\n", escape(text)),
        Block::Caption(text) => format!("<p><b>{}</b></p>\n", escape(text)),
        Block::Prose(content) => {
            // A narrow screen stacks a row's cells, each after its column's name.
            let named = |(at, cell): (usize, &Cell)| {
                let (name, text) = (escape(&content.header[at].0), escape(&cell.text));
                format!("<td data-name=\"{name}\">{text}</td>")
            };
            format!("<div class=\"prose\">{}</div>\n", table(content, named))
        }
        Block::List(items) => {
            let items: String = items
                .iter()
                .map(|(lead, text)| format!("<li><b>{}</b> {}</li>\n", escape(lead), escape(text)))
                .collect();
            format!("<ul>\n{items}</ul>\n")
        }
        Block::Table(content) => table(content, |(_, it)| cell(it)),
        Block::Charts(charts) => {
            let mut figures = String::new();
            for chart in charts {
                let (kind, caption, svg) = (chart.kind(), escape(&chart.caption()), chart.svg()?);
                figures += &format!(
                    "<figure class=\"{kind}\"><figcaption>{caption}</figcaption>\n<div class=\"scroll\">{svg}</div></figure>\n"
                );
            }
            format!("<div class=\"charts\">\n{figures}</div>\n")
        }
        Block::Folded(summary, inner) => format!(
            "<details><summary>{}</summary>\n{}</details>\n",
            escape(summary),
            body(inner)?
        ),
    })
}

/// `cell` also gets the number of the column.
fn table(table: &Table, cell: impl Fn((usize, &Cell)) -> String) -> String {
    let header: String = table
        .header
        .iter()
        .map(|(name, source)| format!("<th>{}<small>{source}</small></th>", escape(name)))
        .collect();
    let rows: String = table
        .rows
        .iter()
        .map(|row| {
            format!(
                "<tr>{}</tr>\n",
                row.iter().enumerate().map(&cell).collect::<String>()
            )
        })
        .collect();
    format!("<div class=\"scroll\"><table>\n<tr>{header}</tr>\n{rows}</table></div>\n")
}

fn cell(cell: &Cell) -> String {
    let Some(verdict) = cell.verdict else {
        let may_wrap = cell.text.len() > LONGEST_FIGURE;
        let class = if may_wrap { " class=\"words\"" } else { "" };
        return format!("<td{class}>{}</td>", escape(&cell.text));
    };
    let class = match verdict {
        Verdict::Better => "better",
        Verdict::Worse => "worse",
        Verdict::NoDetectableDifference | Verdict::TooFewRuns => "unclear",
    };
    // The interval goes under the value, so that ten metrics fit across a page.
    let (value, interval) = cell
        .text
        .split_at(cell.text.find(" [").unwrap_or(cell.text.len()));
    format!(
        "<td class=\"{class}\">{}<small>{}</small></td>",
        escape(value),
        escape(interval)
    )
}
