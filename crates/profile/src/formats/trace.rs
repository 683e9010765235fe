//! One symbol a line, in order of first entry.

use std::collections::HashSet;

use super::{ExportFormat, Lines, NamedRun, Names};
use crate::run::distinct;
use crate::{Error, Run};

pub(super) fn read(mut lines: Lines, names: &mut Names) -> Result<Run, Error> {
    let (mut seen, mut trace) = (HashSet::new(), Vec::new());
    while lines.advance()? {
        trace.extend(
            names
                .find(lines.line())
                .into_iter()
                .filter(|&id| seen.insert(id)),
        );
    }
    Ok(Run::traced(trace))
}

pub(super) fn write(runs: &[NamedRun]) -> String {
    let functions = runs.iter().flat_map(NamedRun::trace);
    let names =
        distinct(functions.filter_map(|function| ExportFormat::Trace.names_for(function).next()));
    names.into_iter().flat_map(|name| [name, "\n"]).collect()
}
