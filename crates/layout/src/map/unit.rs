//! One input section, as any linker's map tells of it.

use std::sync::Arc;

use binary::LinkAddress;

/// A section of code has one of these names, alone or before a dot.
const CODE_NAMES: [&str; 7] = [
    ".text",
    ".ltext",
    ".init",
    ".fini",
    ".plt",
    ".iplt",
    ".gnu.linkonce.t",
];

/// What a linker can move: an input section of code or data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit {
    pub(super) address: LinkAddress,
    pub(super) size: u64,
    pub(super) alignment: u64,
    pub(super) file: Arc<str>,
    pub(super) name: Box<str>,
    pub(super) output: Arc<OutputSection>,
    /// In code, a symbol at its start. It tells this link from one with the same sizes in
    /// another order.
    pub(super) first_symbol: Option<Box<str>>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct OutputSection {
    pub(super) name: Box<str>,
    pub(super) address: LinkAddress,
    pub(super) size: u64,
}

impl Unit {
    /// Where it starts.
    pub fn address(&self) -> LinkAddress {
        self.address
    }

    /// Its length in memory, which may be 0.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The boundary that it must start on, in bytes. It is 1 where the map does not say, as GNU ld's and gold's do not.
    pub fn alignment(&self) -> u64 {
        self.alignment
    }

    /// Where it came from, as the linker spells it: `main.o`, `libz.a(crc32.o)`, or `<internal>`
    /// for what lld made itself, such as merged strings.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// Its name in that file, such as `.text.main`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The section of the linked file that holds it, such as `.text`.
    pub fn output_section(&self) -> &str {
        &self.output.name
    }

    /// Whether it is named as toolchains name code. A map shows no flags, so code under a name of
    /// the programmer's own is known only by [its functions](crate::LinkMap::functions_in).
    pub fn is_code(&self) -> bool {
        CODE_NAMES.iter().any(|code| {
            let rest = self.name.strip_prefix(code);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        })
    }

    /// Such a file has another name in every link.
    pub(crate) fn is_made_by_lto(&self) -> bool {
        [".ltrans", "lto-llvm-", ".lto."]
            .iter()
            .any(|part| self.file.contains(part))
    }

    /// Whether lld made it itself.
    pub(crate) fn is_the_linkers(&self) -> bool {
        self.file.starts_with('<')
    }

    /// Whether a script can name it. It cannot name `COMMON`, or a plain section of the linker's own.
    pub(crate) fn can_be_listed(&self) -> bool {
        let has_file = !self.is_the_linkers() && !self.is_made_by_lto();
        // A wildcard in a name's place might take a unit from another section.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "._$".contains(c);
        (self.name.strip_prefix(&*self.output.name))
            .filter(|rest| rest.chars().all(is_plain))
            .is_some_and(|rest| rest.starts_with('.') || rest.is_empty() && has_file)
    }

    pub(crate) fn end(&self) -> LinkAddress {
        self.address.saturating_add(self.size)
    }
}
