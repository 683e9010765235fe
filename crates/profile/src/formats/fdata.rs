//! BOLT's profile, in its two forms. Offsets are hexadecimal.
//!
//! ```text
//! 1 main 1a 1 helper/2 0 0 7     a branch: from, to, times mispredicted, times taken
//!
//! no_lbr
//! 1 main 1a 7                    samples at one place
//! ```
//!
//! A place begins with 0 if it is outside any symbol. A local symbol is `name/N` or `name/file/N`,
//! where N counts the local symbols of that name, or of that name and file, by rising address.

use std::fmt::{self, Display};

use binary::FuncId;

use super::names::Tally;
use super::{ExportFormat, Lines, NamedRun, Names};
use crate::identity::Identity;
use crate::run::summed;
use crate::{Error, Evidence, Run};

const BRANCH: &str = "a branch such as `1 main 1a 1 helper 0 0 7`";
const SAMPLE: &str = "a sample such as `1 main 1a 7`";

pub(super) fn read(mut lines: Lines, names: &mut Names) -> Result<Run, Error> {
    let mut tally = Tally::new(names.binary);
    let mut has_branches = true;
    while lines.advance()? {
        let fields = fields(lines.line());
        match fields.first().map(String::as_str) {
            Some("boltedcollection") => {}
            Some("no_lbr") => has_branches = false,
            // Memory accesses.
            Some("3" | "4" | "5") if fields.len() == 7 => {}
            _ if has_branches => {
                read_branch(&fields, names, &mut tally).ok_or_else(|| lines.expected(BRANCH))?
            }
            _ => read_sample(&fields, names, &mut tally).ok_or_else(|| lines.expected(SAMPLE))?,
        }
    }
    // Instrumentation and branch sampling write the same form, so claim the less.
    Ok(Run {
        counts: Some(tally.finish(Evidence::Sampled)),
        ..Run::default()
    })
}

fn read_branch(fields: &[String], names: &mut Names, tally: &mut Tally) -> Option<()> {
    let (from, rest) = fields.split_first_chunk()?;
    let (to, [mispredicted, count]) = rest.split_first_chunk()? else {
        return None;
    };
    let (callers, offset) = place(from, names)?;
    let (callees, entry_offset) = place(to, names)?;
    mispredicted.parse::<u64>().ok()?;
    let count = count.parse().ok()?;
    // Other branches are returns, or stay inside a function.
    if entry_offset == 0 && count > 0 {
        tally.add_calls(&callers, &callees, u32::try_from(offset).ok(), count);
    }
    Some(())
}

fn read_sample(fields: &[String], names: &mut Names, tally: &mut Tally) -> Option<()> {
    let (at, [count]) = fields.split_first_chunk()? else {
        return None;
    };
    tally.add_instructions(&place(at, names)?.0, count.parse().ok()?);
    Some(())
}

fn place([kind, name, offset]: &[String; 3], names: &mut Names) -> Option<(Vec<FuncId>, u64)> {
    let functions = match kind.as_str() {
        "0" => Vec::new(),
        "1" | "2" if name.ends_with("@PLT") => Vec::new(),
        "1" | "2" => functions_of(name, names),
        _ => return None,
    };
    Some((functions, u64::from_str_radix(offset, 16).ok()?))
}

fn functions_of(name: &str, names: &mut Names) -> Vec<FuncId> {
    let local = name
        .rsplit_once('/')
        .and_then(|(rest, number)| Some((rest, number.parse::<u32>().ok()?)));
    let Some((rest, number)) = local.filter(|_| names.binary.named(name).is_empty()) else {
        return names.find_where(name, |local| local.is_none());
    };
    let Some((name, file)) = rest.split_once('/') else {
        return names.find_where(rest, |local| {
            local.is_some_and(|local| local.number == number)
        });
    };
    let file = file.rsplit('/').next();
    let found = names.find_where(name, |local| local.map(|local| &*local.file) == file);
    let numbered = found.get((number as usize).wrapping_sub(1)).copied();
    numbered.map_or(found, |id| vec![id])
}

/// Splits at blanks, except where a backslash protects one.
fn fields(line: &str) -> Vec<String> {
    let mut fields = vec![String::new()];
    let mut characters = line.chars();
    while let (Some(character), Some(field)) = (characters.next(), fields.last_mut()) {
        match character {
            '\\' => field.extend(characters.next()),
            ' ' | '\t' if field.is_empty() => {}
            ' ' | '\t' => fields.push(String::new()),
            _ => field.push(character),
        }
    }
    fields
}

/// Branches if there are calls; otherwise each function's instructions, as samples at its start.
pub(super) fn write(runs: &[NamedRun]) -> String {
    let calls =
        runs.iter()
            .flat_map(NamedRun::calls)
            .filter_map(|(caller, callee, offset, count)| {
                Some((
                    (
                        Symbol::of(caller)?,
                        offset.unwrap_or(0),
                        Symbol::of(callee)?,
                    ),
                    count,
                ))
            });
    let branch = |((caller, offset, callee), count): ((Symbol, u32, Symbol), u64)| {
        format!("1 {caller} {offset:x} 1 {callee} 0 0 {}\n", signed(count))
    };
    let branches: String = summed(calls).into_iter().map(branch).collect();
    let instructions = runs.iter().flat_map(NamedRun::instructions);
    let samples =
        summed(instructions.filter_map(|(function, count)| Some((Symbol::of(function)?, count))));
    if !branches.is_empty() || samples.is_empty() {
        return branches;
    }
    let samples = samples
        .into_iter()
        .map(|(symbol, count)| format!("1 {symbol} 0 {}\n", signed(count)));
    std::iter::once("no_lbr\n".to_owned())
        .chain(samples)
        .collect()
}

/// BOLT reads counts as signed numbers.
fn signed(count: u64) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Symbol<'a> {
    name: &'a str,
    local: Option<u32>,
}

impl<'a> Symbol<'a> {
    fn of(function: &'a Identity) -> Option<Self> {
        ExportFormat::Fdata.carries(&function.name).then_some(Self {
            name: &function.name,
            local: function.local,
        })
    }
}

impl Display for Symbol<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.name.replace('\\', "\\\\").replace(' ', "\\ "))?;
        self.local.map_or(Ok(()), |number| write!(out, "/{number}"))
    }
}
