//! The syntax of the maps of GNU ld and gold. An input section is indented by one space, and a long
//! name has its numbers on the next line:
//!
//! ```text
//! .text           0x0000000000001050      0x14d
//!  .text.f        0x0000000000001050        0x5 libapp.a(f.o)
//!                 0x0000000000001050                f
//!  .text.startup.main
//!                 0x0000000000001060       0x2e main.o
//! ```
//!
//! Lines of any other shape are passed over: symbols, padding, and the linker script's commands.

use std::sync::Arc;

use binary::LinkAddress;

use super::unit::{OutputSection, Unit};

/// The lists before these headings hold discarded sections, in the same shape.
const LAYOUT_HEADINGS: [&str; 2] = ["Linker script and memory map", "Memory map"];
const EARLIER_HEADINGS: [&str; 8] = [
    "Allocating common symbols",
    "Archive member included",
    "As-needed library included",
    "Discarded input sections",
    "Local IFUNC function",
    "Memory Configuration",
    "Merging program properties",
    "There are no discarded input sections",
];

/// Whether a map may begin with this line.
pub(super) fn is_heading(line: &[u8]) -> bool {
    let mut headings = EARLIER_HEADINGS.iter().chain(&LAYOUT_HEADINGS);
    headings.any(|heading| line.starts_with(heading.as_bytes()))
}

#[derive(Default)]
pub(super) struct Parser {
    units: Vec<Unit>,
    is_in_layout: bool,
    /// The section that the next lines are in. `None` if they hold no units.
    output: Option<Arc<OutputSection>>,
    /// The last line, if it was a name alone.
    unfinished: String,
}

impl Parser {
    pub(super) fn take_line(&mut self, line: &[u8]) {
        let line = String::from_utf8_lossy(line);
        if !self.is_in_layout {
            self.is_in_layout = LAYOUT_HEADINGS.contains(&line.trim_end());
            return;
        }
        let before = std::mem::take(&mut self.unfinished);
        let Some((name, rest)) = line.split_once(" 0x") else {
            self.unfinished = line.into_owned();
            return;
        };
        let name = Some(name.trim_end()).filter(|name| !name.is_empty());
        if let Some((address, size, file)) = numbers_and_file(rest) {
            self.take_section(name.unwrap_or(&before), address, size, file);
        }
    }

    pub(super) fn into_units(self) -> Vec<Unit> {
        self.units
    }

    fn take_section(&mut self, name: &str, address: LinkAddress, size: u64, file: &str) {
        match (name.strip_prefix(' '), &self.output) {
            (None, _) if !name.is_empty() => {
                // Sections that are not loaded come last, at 0.
                let is_loaded = address != LinkAddress(0) || self.units.is_empty();
                self.output = (is_loaded && name != ".eh_frame").then(|| {
                    let name = name.into();
                    Arc::new(OutputSection {
                        name,
                        address,
                        size,
                    })
                });
            }
            (Some(name), Some(output)) if !name.starts_with(['*', ' ']) && !file.is_empty() => {
                let file = match self.units.last() {
                    Some(last) if *last.file == *file => last.file.clone(),
                    _ => file.into(),
                };
                self.units.push(Unit {
                    address,
                    size,
                    alignment: 1,
                    file,
                    name: name.into(),
                    output: output.clone(),
                    first_symbol: None,
                });
            }
            _ => {}
        }
    }
}

/// `text` starts with the address's digits.
fn numbers_and_file(text: &str) -> Option<(LinkAddress, u64, &str)> {
    let (address, rest) = text.split_once(' ')?;
    let rest = rest.trim_start().strip_prefix("0x")?;
    let (size, file) = rest.split_once(' ').unwrap_or((rest.trim_end(), ""));
    let hex = |digits| u64::from_str_radix(digits, 16).ok();
    Some((LinkAddress(hex(address)?), hex(size)?, file.trim_end()))
}
