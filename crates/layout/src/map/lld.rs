//! The syntax of lld's map. After four numbers, the indentation says what a line is:
//!
//! ```text
//!  VMA   LMA  Size Align Out     In      Symbol
//! 15c0  15c0   109    16 .text
//! 15c0  15c0    19    16         libapp.a(main.o):(.text.main)
//! 15c0  15c0    19     1                 main
//! ```
//!
//! Names are not quoted, and may hold even a line break. So a line of another shape is passed
//! over, as are a linker script's commands and the table of `--cref`.

use std::sync::Arc;

use binary::LinkAddress;

use super::unit::{OutputSection, Unit};

const HEADING: [&str; 7] = ["VMA", "LMA", "Size", "Align", "Out", "In", "Symbol"];
const INDENT: &[u8] = b"        ";

pub(super) fn is_heading(line: &[u8]) -> bool {
    str::from_utf8(line).is_ok_and(|line| line.split_whitespace().eq(HEADING))
}

#[derive(Default)]
pub(super) struct Parser {
    units: Vec<Unit>,
    /// The section that the next lines are in. `None` if they hold no units.
    output: Option<Arc<OutputSection>>,
}

impl Parser {
    pub(super) fn take_line(&mut self, line: &[u8]) {
        let Some((numbers, text)) = Numbers::parse(line) else {
            return;
        };
        match text.strip_prefix(INDENT) {
            None => self.take_output_section(numbers, text),
            Some(text) => match text.strip_prefix(INDENT) {
                None => self.take_input_section(numbers, text),
                Some(name) => self.take_symbol(numbers, name),
            },
        }
    }

    pub(super) fn into_units(self) -> Vec<Unit> {
        self.units
    }

    fn take_output_section(&mut self, numbers: Numbers, name: &[u8]) {
        // Sections that are not loaded come last, at 0. A script can put the first one there too.
        let is_loaded = numbers.address != LinkAddress(0) || self.units.is_empty();
        self.output = (is_loaded && name != b".eh_frame").then(|| {
            Arc::new(OutputSection {
                name: String::from_utf8_lossy(name).into(),
                address: numbers.address,
                size: numbers.size,
            })
        });
    }

    fn take_input_section(&mut self, numbers: Numbers, text: &[u8]) {
        let Some(output) = &self.output else {
            return;
        };
        let text = lossy(text);
        let Some((file, name)) = file_and_section(&text, &output.name) else {
            return;
        };
        let file = match self.units.last() {
            Some(last) if *last.file == *file => last.file.clone(),
            _ => file.into(),
        };
        self.units.push(Unit {
            address: numbers.address,
            size: numbers.size,
            alignment: numbers.alignment,
            file,
            name: name.into(),
            output: output.clone(),
            first_symbol: None,
        });
    }

    fn take_symbol(&mut self, numbers: Numbers, name: &[u8]) {
        if let Some(unit) = self.units.last_mut()
            && unit.first_symbol.is_none()
            && unit.address == numbers.address
            && numbers.size > 0
            && unit.is_code()
        {
            unit.first_symbol = Some(lossy(name).into());
        }
    }
}

/// `from_utf8` is several times as fast, and nearly always enough.
fn lossy(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into)
}

/// Splits `FILE:(SECTION)`. Either part may hold `:(` too, but a section's name nearly always
/// starts with that of its output section.
fn file_and_section<'a>(text: &'a str, output: &str) -> Option<(&'a str, &'a str)> {
    let text = text.strip_suffix(')')?;
    let mut splits = (text.rmatch_indices(':'))
        .filter_map(|(colon, _)| Some((&text[..colon], text[colon..].strip_prefix(":(")?)));
    (splits.clone())
        .find(|(_, section)| section.starts_with(output))
        .or_else(|| splits.next())
}

#[derive(Clone, Copy)]
struct Numbers {
    address: LinkAddress,
    size: u64,
    alignment: u64,
}

impl Numbers {
    /// Also returns the rest of the line, with its indentation.
    fn parse(line: &[u8]) -> Option<(Self, &[u8])> {
        let (address, rest) = number(line, 16)?;
        let (_load_address, rest) = number(rest, 16)?;
        let (size, rest) = number(rest, 16)?;
        let (alignment, rest) = number(rest, 10)?;
        let numbers = Self {
            address: LinkAddress(address),
            size,
            alignment,
        };
        Some((numbers, rest))
    }
}

/// The first word as a number, and what follows the one space after it.
fn number(text: &[u8], radix: u32) -> Option<(u64, &[u8])> {
    let text = text.trim_ascii_start();
    let mut value = 0_u64;
    for (at, &byte) in text.iter().enumerate() {
        if byte == b' ' {
            return Some((value, &text[at + 1..]));
        }
        let digit = char::from(byte).to_digit(radix)?;
        value = value.checked_mul(radix.into())?.checked_add(digit.into())?;
    }
    None
}
