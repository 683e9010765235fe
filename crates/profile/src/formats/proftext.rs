//! The temporal traces of LLVM's text profile.
//!
//! ```text
//! :ir
//! :temporal_prof_traces
//! 1                 traces stored
//! 1                 traces ever seen
//! 1                 weight of the first
//! main,a.c;helper   its functions
//! ```
//!
//! Counter records follow. They are not read: without the instrumented build's control flow graph,
//! nothing says what each counter counted.

use std::fmt::Write;

use binary::FuncId;

use super::lines::llvm_number;
use super::{ExportFormat, Lines, NamedRun, Names};
use crate::run::distinct;
use crate::{Error, Run};

/// A comma ends a name, `;` ends a file name, and the rest would read as another kind of line.
pub(super) fn carries(name: &str) -> bool {
    !name.contains([',', ';'])
        && !name.starts_with(['#', ':'])
        && llvm_number(name).is_none()
        && !name.bytes().all(|byte| byte.is_ascii_digit())
}

pub(super) fn read(mut lines: Lines, names: &mut Names) -> Result<Vec<Run>, Error> {
    let no_trace = Error::NoTemporalTrace {
        path: lines.path().into(),
    };
    let mut has_header = false;
    loop {
        match lines.advance()?.then(|| lines.line().strip_prefix(':')) {
            Some(Some(word)) if word.eq_ignore_ascii_case("temporal_prof_traces") => break,
            Some(Some(_)) => has_header = true,
            Some(None) if !has_header => return Err(lines.expected("a header such as `:ir`")),
            _ => return Err(no_trace),
        }
    }
    let stored = next_number(&mut lines, "the number of traces")?;
    next_number(&mut lines, "the number of traces seen")?;
    let mut runs = Vec::new();
    for _ in 0..stored {
        // lld orders by a trace of weight 0 like by any other.
        let weight = next_number(&mut lines, "the weight of a trace")?.max(1);
        advance(&mut lines)?;
        let entries = lines
            .line()
            .split(',')
            .map(str::trim)
            .filter(|entry| !entry.is_empty());
        let trace = distinct(entries.flat_map(|entry| functions_of(entry, names)));
        runs.push(Run {
            blocks: None,
            weight: weight as f64,
            trace,
            counts: None,
        });
    }
    if runs.is_empty() {
        Err(no_trace)
    } else {
        Ok(runs)
    }
}

fn advance(lines: &mut Lines) -> Result<(), Error> {
    if lines.advance()? {
        Ok(())
    } else {
        Err(Error::Truncated {
            path: lines.path().into(),
        })
    }
}

fn next_number(lines: &mut Lines, what: &str) -> Result<u64, Error> {
    advance(lines)?;
    llvm_number(lines.line()).ok_or_else(|| lines.expected(what))
}

/// A static function is `file;name`, or `file:name` before LLVM 18.
fn functions_of(entry: &str, names: &mut Names) -> Vec<FuncId> {
    let split = entry.split_once(';').or_else(|| entry.rsplit_once(':'));
    let (file, name) = split
        .filter(|_| names.binary.named(entry).is_empty())
        .unzip();
    names.find_by(name.unwrap_or(entry), |resolver, name| {
        resolver.in_source(name, file)
    })
}

pub(super) fn write(runs: &[NamedRun]) -> String {
    // lld knows a section by only one of its symbols, and which one depends on the link.
    let all_names = |function| ExportFormat::Proftext.names_for(function);
    let traces = runs
        .iter()
        .map(|run| (run.run.weight, distinct(run.trace().flat_map(all_names))));
    let traces: Vec<_> = traces.filter(|(_, trace)| !trace.is_empty()).collect();
    if traces.is_empty() {
        return String::new();
    }
    let scale = whole_number_scale(traces.iter().map(|&(weight, _)| weight));
    let mut text = format!(":ir\n:temporal_prof_traces\n{0}\n{0}\n", traces.len());
    for (weight, trace) in &traces {
        let _ = writeln!(
            text,
            "{}\n{}",
            (weight * scale).round() as u64,
            trace.join(",")
        );
    }
    // LLVM keeps traces as hashes, and recovers a name only from its counter record.
    for name in distinct(traces.iter().flat_map(|(_, trace)| trace)) {
        let _ = writeln!(text, "\n{name}\n0\n1\n1");
    }
    text
}

/// LLVM's weights are whole numbers. Others are scaled so that their ratios survive rounding.
fn whole_number_scale(weights: impl Iterator<Item = f64> + Clone) -> f64 {
    if weights.clone().all(|weight| weight.fract() == 0.0) {
        return 1.0;
    }
    100.0 / weights.fold(f64::INFINITY, f64::min)
}
