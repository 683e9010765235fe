//! Writes an order for one tool.

use binary::{Binary, FuncId, Resolver, unversioned};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::format::Format;
use super::sections::{self, GOLD_ALIAS, GOLD_REST};
use crate::guess::lacks_own_section;

/// An order as one tool reads it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct OrderText {
    /// The file's contents.
    pub text: String,
    /// The functions that the format cannot name: each of their symbols has a character that it
    /// would act on or, for gold and GNU ld, they have no section of their own, as `_start`.
    pub left_out: Vec<String>,
}

/// Writes an order. Linkers move equally named functions together, so a name is written once.
pub fn write_order(binary: &Binary, order: &[FuncId], format: Format) -> OrderText {
    let mut written = OrderText::default();
    let mut seen = FxHashSet::with_capacity_and_hasher(order.len(), Default::default());
    let by_section = matches!(format, Format::Gold | Format::GnuLd);
    let carried_names = |&id: &FuncId| {
        let names = binary.function(id).names();
        let mut names = Vec::from_iter(names.filter(|name| can_carry(format, name)));
        // No linker knows a symbol or a section by its version, and without that it may be ambiguous.
        if format != Format::Bolt && names.iter().any(|name| name.contains('@')) {
            names.sort_by_key(|name| name.contains('@'));
            names.iter_mut().for_each(|name| *name = unversioned(name));
        }
        names
    };
    let resolver = Resolver::new(binary);
    let all_names: Vec<_> = order.par_iter().map(carried_names).collect();
    for (&id, mut names) in order.iter().zip(all_names) {
        let function = binary.function(id);
        if names.is_empty() || (by_section && lacks_own_section(function)) {
            written.left_out.push(function.name.clone());
            continue;
        }
        // A section is named after any one alias, and the linker folds others into it.
        names.truncate(if by_section { names.len() } else { 1 });
        names.retain(|&name| seen.insert((name, (format == Format::Bolt).then_some(id))));
        let sections = |name: &&str| {
            sections::candidates(name, !binary.named(&format!("{name}.cold")).is_empty())
        };
        let entry = match (format, names.first()) {
            (_, None) => continue,
            (Format::Lld, Some(&name)) => name.to_owned(),
            (Format::Bolt, Some(name)) => resolver.bolt_name(id, name),
            (Format::Gold, _) => {
                let blocks: Vec<_> = names.iter().map(|name| sections(name).join("\n")).collect();
                blocks.join(&format!("\n{GOLD_ALIAS}\n"))
            }
            (Format::GnuLd, _) => {
                let all: Vec<_> = names.iter().flat_map(sections).collect();
                format!("  *(\"{}\")", all.join("\" \""))
            }
        };
        written.text.extend([&entry, "\n"]);
    }
    match format {
        Format::Gold => written.text.extend([GOLD_REST, "\n"]),
        Format::GnuLd => written.text = format!(".text : {{\n{}}}\n", written.text),
        Format::Lld | Format::Bolt => {}
    }
    written
}

fn can_carry(format: Format, name: &str) -> bool {
    // The replacement character stands for bytes that were not UTF-8.
    let is_unfit = |c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER;
    // Nearly every name is plain, which a loop without an early exit finds many times sooner.
    let is_plain = name
        .bytes()
        .fold(true, |plain, byte| plain & byte.is_ascii_graphic());
    let fits_a_line = is_plain || (name.trim() == name && !name.contains(is_unfit));
    fits_a_line
        && match format {
            Format::Lld | Format::Bolt => !name.starts_with('#'),
            Format::Gold => !sections::is_pattern(name),
            Format::GnuLd => !sections::is_pattern(name) && !name.contains(['"', '\\']),
        }
}
