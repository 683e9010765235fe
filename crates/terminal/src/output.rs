//! Data goes to standard output, and messages to standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result};
use host::text::printable;
use serde::Serialize;
use tabwriter::TabWriter;

/// A reader that has seen enough, such as `head`, is no error.
pub fn data(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(bytes.as_ref())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

pub fn json(value: &impl Serialize) -> Result<()> {
    data(serde_json::to_string_pretty(value)? + "\n")
}

pub fn table<const COLUMNS: usize>(
    heading: [&str; COLUMNS],
    rows: impl IntoIterator<Item = [String; COLUMNS]>,
) -> Result<()> {
    let mut columns = TabWriter::new(Vec::new());
    writeln!(columns, "{}", heading.join("\t"))?;
    for row in rows {
        writeln!(
            columns,
            "{}",
            row.map(|cell| printable(&cell)).join("\t").trim_end()
        )?;
    }
    data(columns.into_inner()?)
}

pub fn report(report: &report::Report, as_json: bool) -> Result<()> {
    if as_json {
        return data(report.json());
    }
    data(report.terminal(wants_colour()))
}

pub fn page(page: &report::Page, as_json: bool) -> Result<()> {
    if as_json {
        return data(page.json());
    }
    data(page.terminal(wants_colour()))
}

fn wants_colour() -> bool {
    io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none()
}

/// A message may quote a path or a file, whose control characters must not act on the terminal.
pub fn message(text: impl Display) {
    let acts = |c: char| c.is_control() && c != '\n' && c != '\t';
    let text = text.to_string().replace(acts, "\u{fffd}");
    // With standard error closed or full, there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{text}");
}

pub fn note(text: impl Display) {
    message(format!("note: {text}"));
}
