//! An order for gold or GNU ld, with the sections' names taken from a map instead of guessed.

use binary::{Binary, FuncId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::sections::{GOLD_REST, is_pattern};
use crate::error::Error;
use crate::map::{LinkMap, Unit};

/// The first line of a script, by which a link that has adopted it is recognised.
pub const ORDER_SCRIPT_MARK: &str = "/* An order of functions, written by layoutlab. */";

/// The script takes all the code, so that the file keeps one `.text`. The rest stays in GNU ld's groups.
const REST_OF_THE_CODE: &str = "  *(.text.unlikely .text.*_unlikely .text.unlikely.*)
  *(.text.exit .text.exit.*)
  *(.text.startup .text.startup.*)
  *(.text.hot .text.hot.*)
  *(SORT(.text.sorted.*))
  *(.text .stub .text.* .gnu.linkonce.t.*)
";

/// Sections that hold all of an object file's functions of one kind.
const COLLECTIVE: [&str; 5] = [
    ".text",
    ".text.exit",
    ".text.hot",
    ".text.startup",
    ".text.unlikely",
];

// For our own crates. Not a promise.
#[doc(hidden)]
impl LinkMap {
    /// For gold's `--section-ordering-file`. gold cannot tell one object's `.text` from another's.
    pub fn gold_order(&self, binary: &Binary, order: &[FuncId]) -> Result<String, Error> {
        let mut seen = FxHashSet::default();
        let names = self.units_of(binary, order)?.into_iter();
        let names = names.filter(|unit| unit.has_own_name()).map(Unit::name);
        let fits = |name: &&str| !is_pattern(name) && !name.contains(char::is_control);
        let lines = names.filter(fits).filter(|&name| seen.insert(name));
        Ok(lines
            .chain([GOLD_REST])
            .flat_map(|line| [line, "\n"])
            .collect())
    }

    /// For `-T` of any GNU ld. It adds to the default script.
    pub fn gnu_ld_script(&self, binary: &Binary, order: &[FuncId]) -> Result<String, Error> {
        let mut holders = FxHashMap::<&str, u32>::default();
        for unit in self.units().iter().filter(|unit| unit.is_code()) {
            *holders.entry(unit.name()).or_default() += 1;
        }
        let mut script = format!("{ORDER_SCRIPT_MARK}\nSECTIONS {{ .text : {{\n");
        for unit in self.units_of(binary, order)? {
            let is_unique = holders.get(unit.name()).is_none_or(|&count| count == 1);
            let file = match is_unique || unit.is_made_by_lto() {
                true if unit.has_own_name() || is_unique => String::new(),
                true => continue,
                false => file_pattern(unit.file()),
            };
            script += &format!("  \"*{file}\"(\"{}\")\n", pattern(unit.name()));
        }
        Ok(script + REST_OF_THE_CODE + "} } INSERT BEFORE .fini;\n")
    }
}

impl Unit {
    /// Whether its name is not one that every object file may use. For our own crates.
    #[doc(hidden)]
    pub fn has_own_name(&self) -> bool {
        !COLLECTIVE.contains(&self.name())
    }
}

/// A map writes `libz.a(crc32.o)`, and a script `libz.a:crc32.o`.
pub(super) fn file_pattern(file: &str) -> String {
    match file
        .strip_suffix(')')
        .and_then(|file| file.rsplit_once('('))
    {
        Some((archive, member)) => format!("{}:{}", pattern(archive), pattern(member)),
        None => pattern(file),
    }
}

/// No quoting makes GNU ld take every character as it is, so a wildcard stands for an unusual one.
fn pattern(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._$/+-".contains(c);
    text.replace(|c| !is_plain(c), "*")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_end_its_quotes_or_pass_for_an_archive() {
        assert_eq!(file_pattern("my \"dir\"/a:b.o"), "my**dir*/a*b.o");
        assert_eq!(file_pattern("lib/libz.a(crc32.o)"), "lib/libz.a:crc32.o");
    }
}
