//! Versions of glibc.

use std::fmt;
use std::str::FromStr;

use object::LittleEndian as LE;

use super::Elf;

/// A release such as 2.36. A third number, as in 2.2.5, is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Glibc(u32, u32);

impl Glibc {
    /// The first whose loader reads packed relocations.
    pub const PACKS_RELOCATIONS: Self = Self(2, 36);

    pub(super) fn needed_by(file: &Elf) -> Option<Self> {
        let sections = file.elf_section_table();
        let (mut needs, link) = sections.gnu_verneed(LE, file.data()).ok()??;
        let (strings, mut newest) = (sections.strings(LE, file.data(), link).ok()?, None);
        while let Some((_, mut versions)) = needs.next().ok()? {
            while let Some(version) = versions.next().ok()? {
                let name = str::from_utf8(version.name(LE, strings).ok()?).ok()?;
                newest = newest.max(match name.strip_prefix("GLIBC_") {
                    Some("ABI_DT_RELR") => Some(Self::PACKS_RELOCATIONS),
                    number => number.and_then(|it| it.parse().ok()),
                });
            }
        }
        newest
    }
}

impl FromStr for Glibc {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers: Result<Vec<u32>, _> = text.trim().split('.').map(str::parse).collect();
        match numbers.as_deref() {
            Ok(&[major, minor] | &[major, minor, _]) => Ok(Self(major, minor)),
            _ => Err("expected a version of glibc, such as 2.36"),
        }
    }
}

impl fmt::Display for Glibc {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}", self.0, self.1)
    }
}
