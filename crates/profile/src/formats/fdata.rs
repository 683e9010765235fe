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
//! Those of data count too.

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Display};

use binary::{FuncId, Resolver, plt_target};

use super::names::Tally;
use super::{ExportFormat, Lines, NamedRun, Names, bolt_yaml};
use crate::identity::Identity;
use crate::run::summed;
use crate::{Error, Evidence, Run};

const BRANCH: &str = "a branch such as `1 main 1a 1 helper 0 0 7`";
const SAMPLE: &str = "a sample such as `1 main 1a 7`";

pub(super) fn read(mut lines: Lines, names: &mut Names) -> Result<Run, Error> {
    if lines.begins_with("---") || lines.begins_with("header:") {
        return bolt_yaml::read(lines, names);
    }
    let mut tally = Tally::new(names.binary);
    let mut has_branches = true;
    while lines.advance()? {
        let fields = fields(lines.line());
        match fields.first().map(String::as_str) {
            Some("boltedcollection") => {}
            Some("no_lbr") => has_branches = false,
            Some(letter @ ("B" | "F" | "f" | "T" | "R" | "S" | "E")) => {
                return Err(pre_aggregated(letter == "S", lines, names));
            }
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

/// Such a file has addresses alone, and only BOLT knows which of its jumps are calls.
fn pre_aggregated(mut has_samples: bool, mut lines: Lines, names: &Names) -> Error {
    while lines.line().starts_with('E') && lines.advance().unwrap_or(false) {
        has_samples = lines.line().starts_with('S');
    }
    Error::PreAggregated {
        path: lines.path().into(),
        binary: names.binary.path().into(),
        options: if has_samples { "--pa --ba" } else { "--pa" },
    }
}

fn read_branch(fields: &[String], names: &mut Names, tally: &mut Tally) -> Option<()> {
    let (from, rest) = fields.split_first_chunk()?;
    let (to, [mispredicted, count]) = rest.split_first_chunk()? else {
        return None;
    };
    let (callers, offset) = source(from, names)?;
    let (callees, entry_offset) = place(to, names)?;
    mispredicted.parse::<u64>().ok()?;
    let count = count.parse().ok()?;
    names.weigh(count);
    if entry_offset == 0 && count > 0 {
        tally.add_calls(&callers, &callees, u32::try_from(offset).ok(), count);
    }
    // Each branch is an instruction of its function, and all that the file shows of its work.
    tally.add_instructions(&callers, count);
    Some(())
}

fn read_sample(fields: &[String], names: &mut Names, tally: &mut Tally) -> Option<()> {
    let (at, [count]) = fields.split_first_chunk()? else {
        return None;
    };
    let count = count.parse().ok()?;
    tally.add_instructions(&source(at, names)?.0, count);
    names.weigh(count);
    Some(())
}

/// A call to a PLT entry is one to its function, but what happens in the entry is not that function's.
fn source(at: &[String; 3], names: &mut Names) -> Option<(Vec<FuncId>, u64)> {
    let (mut functions, offset) = place(at, names)?;
    functions.retain(|_| plt_target(&at[1]).is_none());
    Some((functions, offset))
}

fn place([kind, name, offset]: &[String; 3], names: &mut Names) -> Option<(Vec<FuncId>, u64)> {
    let functions = match kind.as_str() {
        "0" => Vec::new(),
        "1" | "2" => names.find_by(name, Resolver::bolt_symbol),
        _ => return None,
    };
    Some((functions, u64::from_str_radix(offset, 16).ok()?))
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

/// The source of a branch, which is `None` outside all symbols, and its target. Each has its offset.
type Branch<'a> = (Option<(Symbol<'a>, u32)>, (Symbol<'a>, u32));

/// The calls and the edges, and then whatever entries of a function those leave unexplained.
fn branches<'a>(runs: &'a [NamedRun]) -> Vec<(Branch<'a>, u64)> {
    let starts = runs.iter().flat_map(NamedRun::blocks);
    let starts = starts.filter(|&(_, offset, _)| offset == 0);
    let entries = summed(starts.filter_map(|(it, _, count)| Some((Symbol::of(it)?, count))));
    let mut unexplained: HashMap<_, _> = entries.iter().copied().collect();

    let edge = |([(from, last), (to, start)], count): ([_; 2], _)| {
        let branch = (Some((Symbol::of(from)?, last)), (Symbol::of(to)?, start));
        Some((branch, count))
    };
    let edges = Vec::from_iter(runs.iter().flat_map(NamedRun::edges).filter_map(edge));
    // Where there are blocks, the calls are among their edges.
    let has_blocks = HashSet::<Symbol>::from_iter(
        runs.iter()
            .flat_map(NamedRun::blocks)
            .filter_map(|it| Symbol::of(it.0)),
    );
    let call = |(caller, callee, offset, count): (_, _, Option<u32>, u64)| {
        let caller = Symbol::of(caller).filter(|it| !has_blocks.contains(it))?;
        Some((
            (
                Some((caller, offset.unwrap_or(0))),
                (Symbol::of(callee)?, 0),
            ),
            count,
        ))
    };
    let calls = runs.iter().flat_map(NamedRun::calls).filter_map(call);
    let mut all = Vec::from_iter(calls.chain(edges));
    for ((_, (target, _)), count) in all.iter().filter(|((_, (_, start)), _)| *start == 0) {
        (unexplained.entry(*target)).and_modify(|left| *left = left.saturating_sub(*count));
    }
    let from_outside = (entries.iter()).map(|&(it, _)| ((None, (it, 0)), unexplained[&it]));
    all.extend(from_outside.filter(|&(_, count)| count > 0));
    summed(all)
}

/// Branches if there are any; otherwise each function's instructions, as samples at its start.
pub(super) fn write(runs: &[NamedRun]) -> String {
    let line = |((source, (target, start)), count): (Branch, u64)| {
        let source = source.map_or("0 [unknown] 0".into(), |(it, at)| format!("1 {it} {at:x}"));
        format!("{source} 1 {target} {start:x} 0 {}\n", signed(count))
    };
    let branches: String = branches(runs).into_iter().map(line).collect();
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
