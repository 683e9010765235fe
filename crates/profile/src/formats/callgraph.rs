//! lld's `--call-graph-ordering-file`: `caller callee count` on each line.

use super::lines::llvm_number;
use super::names::Tally;
use super::{ExportFormat, Lines, NamedRun, Names};
use crate::run::summed;
use crate::{Error, Evidence, Run};

pub(super) fn read(mut lines: Lines, names: &mut Names) -> Result<Run, Error> {
    let mut tally = Tally::new(names.binary);
    while lines.advance()? {
        let fields: Vec<_> = lines.line().split_whitespace().take(4).collect();
        let [caller, callee, count] = fields[..] else {
            return Err(lines.expected("`caller callee count`, separated by spaces"));
        };
        let count =
            llvm_number(count).ok_or_else(|| lines.expected("a whole number as the count"))?;
        // What a PLT entry calls is counted as the call to that entry.
        if binary::plt_target(caller).is_none() {
            tally.add_calls(&names.find(caller), &names.find(callee), None, count);
            names.weigh(count);
        }
    }
    // The file does not say how it was counted, so claim the less.
    Ok(Run {
        counts: Some(tally.finish(Evidence::Sampled)),
        ..Run::default()
    })
}

/// lld breaks ties by line order, so pairs keep the order that [`crate::merged_calls`] gives them.
pub(super) fn write(runs: &[NamedRun]) -> String {
    let name = |function| ExportFormat::Callgraph.names_for(function).next();
    let calls = runs.iter().flat_map(NamedRun::calls);
    let pairs =
        summed(calls.filter_map(|(caller, callee, _, count)| {
            Some(((name(caller)?, name(callee)?), count))
        }));
    pairs
        .into_iter()
        .map(|((caller, callee), count)| format!("{caller} {callee} {count}\n"))
        .collect()
}
