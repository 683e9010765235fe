//! Reads an order file of any format back into one name for each function.

use std::collections::HashSet;
use std::path::Path;

use textfile::Limit;

use super::sections::{self, GOLD_ALIAS, GOLD_REST};
use crate::error::Error;

/// Ten times the largest file that a 135,000-function clang needs.
const LIMIT: Limit = Limit::new(1 << 10, "check that it is an order file");
const PATTERN: &str =
    "a pattern does not say which function it means; write the section's whole name";
const BARE_RETURNS: &str = "its lines end in a bare carriage return; save it with LF or CRLF";

/// A line number, from 1, and what is wrong there.
type Problem = (usize, &'static str);

/// The functions that an order file lists, by symbol. Its format is told from how it starts.
///
/// A file of more than 1 GiB, or one that lists nothing, is an error.
pub fn read_order(path: &Path) -> Result<Vec<String>, Error> {
    let bytes = textfile::read(path, LIMIT).map_err(|cause| Error::Read {
        path: path.into(),
        cause,
    })?;
    let text = (str::from_utf8(&bytes).ok())
        .filter(|text| !text.contains('\0'))
        .ok_or_else(|| Error::NotText { path: path.into() })?;
    let names = parse(text).map_err(|(line, problem)| Error::Syntax {
        path: path.into(),
        line,
        problem,
    })?;
    if names.is_empty() {
        return Err(Error::EmptyOrder { path: path.into() });
    }
    Ok(names)
}

fn parse(text: &str) -> Result<Vec<String>, Problem> {
    if (text.lines().next()).is_some_and(|line| line.trim().contains('\r')) {
        return Err((1, BARE_RETURNS));
    }
    let mut entries = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .peekable();
    let first = entries.peek().copied().unwrap_or_default();
    match first.strip_prefix(".text") {
        Some(rest) if rest.trim_start().starts_with(':') => gnu_ld(text),
        Some(_) => gold(text),
        None if first.starts_with("/*") => gnu_ld(text),
        None => Ok(entries.map(str::to_owned).collect()),
    }
}

/// Consecutive sections that could all be one function's stand for that function. Unlike the other
/// tools, gold gives a repeated one its last place.
fn gold(text: &str) -> Result<Vec<String>, Problem> {
    let mut names = Vec::new();
    let (mut of_last_symbol, mut next_is_alias) = (Vec::new(), false);
    for (section, line) in text.lines().map(str::trim).zip(1..) {
        next_is_alias |= section == GOLD_ALIAS;
        if section == GOLD_REST || of_last_symbol.iter().any(|known| known == section) {
            continue;
        }
        let Some(symbol) = symbol_of(section, line)? else {
            continue;
        };
        of_last_symbol = sections::candidates(&symbol, false);
        if !std::mem::take(&mut next_is_alias) {
            names.push(symbol);
        }
    }
    let mut later = HashSet::new();
    names.reverse();
    names.retain(|name| later.insert(name.clone()));
    names.reverse();
    Ok(names)
}

/// Each `FILES(SECTIONS)` statement stands for the function of its first section.
fn gnu_ld(text: &str) -> Result<Vec<String>, Problem> {
    let mut names = Vec::new();
    let (mut rest, mut line) = (text, 1);
    let (mut in_statement, mut named, mut in_block) = (false, false, false);
    while !rest.is_empty() {
        let (token, after) =
            next_token(rest).ok_or((line, "a quote or a comment is never closed"))?;
        match token {
            "{" | "}" => in_block = token == "{",
            "(" => (in_statement, named) = (true, false),
            ")" => in_statement = false,
            _ if in_statement && !named => {
                let symbol = symbol_of(token.trim_matches('"'), line)?;
                named = symbol.is_some();
                names.extend(symbol);
            }
            _ => {}
        }
        line += token.matches('\n').count();
        rest = after;
    }
    if in_block {
        return Err((
            text.lines().count(),
            "the closing `}` is missing; write the order again",
        ));
    }
    Ok(names)
}

/// Splits off a comment, a quoted name, a word or one other character.
fn next_token(text: &str) -> Option<(&str, &str)> {
    let length = if let Some(comment) = text.strip_prefix("/*") {
        comment.find("*/")? + 4
    } else if let Some(quoted) = text.strip_prefix('"') {
        quoted.find('"')? + 2
    } else {
        let ends_word = |c: char| c.is_ascii_whitespace() || "(){}\",".contains(c);
        text.find(ends_word).unwrap_or(text.len()).max(1)
    };
    Some(text.split_at(length))
}

fn symbol_of(section: &str, line: usize) -> Result<Option<String>, Problem> {
    match sections::symbol(section) {
        // `.text.*` and `.text.hot.*` place whatever is not listed.
        Some(symbol) if symbol == "*" => Ok(None),
        Some(symbol) if sections::is_pattern(&symbol) => Err((line, PATTERN)),
        symbol => Ok(symbol),
    }
}
