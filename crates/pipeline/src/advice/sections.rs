//! Executed code that no order reaches, since it lies outside the main code section.

use std::collections::{BTreeMap, BTreeSet};

use binary::Binary;
use host::text::printable;
use profile::Run;

/// Every program has these, and they hold nothing to order.
const FIXED: [&str; 3] = [".init", ".fini", ".plt"];

/// One sentence on the section that holds the most of such code, if these runs executed any.
pub fn other_sections(binary: &Binary, runs: &[Run]) -> Option<String> {
    let counted = runs
        .iter()
        .filter_map(|run| run.counts.as_ref())
        .flat_map(|counts| {
            let ends = counts
                .calls
                .iter()
                .flat_map(|call| [call.caller, call.callee]);
            ends.chain(counts.instructions.iter().map(|&(id, _)| id))
        });
    let traced = runs.iter().flat_map(|run| run.trace.iter().copied());
    let (mut all_bytes, mut functions, mut by_section) = (0, 0, BTreeMap::<_, u64>::new());
    for id in BTreeSet::from_iter(traced.chain(counted)) {
        let (section, bytes) = (binary.section_name(id), binary.function(id).size);
        all_bytes += bytes;
        if !binary.in_text(id) && !FIXED.iter().any(|fixed| section.starts_with(fixed)) {
            functions += 1;
            *by_section.entry(section).or_default() += bytes;
        }
    }
    let (section, _) = by_section.iter().max_by_key(|&(_, bytes)| bytes)?;
    Some(format!(
        "Left out of the order: {functions} of the functions that ran, with {}% of the executed code, \
         since they are in other sections than .text, such as {}; {}.",
        (by_section.values().sum::<u64>() * 100).div_ceil(all_bytes),
        printable(section),
        layout::remedy_for_section(section)
    ))
}
