//! The combinations of features on which functions are paired, from the surest to the weakest.

use super::features::hash_of;
use crate::identity::Hash;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    /// The exact name; a key without it uses the family.
    Name,
    /// Like `Name`, unless it holds a serial number, which a rebuild may give to another function.
    UnnumberedName,
    Code,
    Callees,
    Size,
    File,
    PlaceInFile,
}

use Part::{Callees, Code, File, Name, PlaceInFile, Size, UnnumberedName};

pub(super) const SURE_KEYS: &[&[Part]] = &[
    &[UnnumberedName, File, Code, Callees],
    &[Code, Callees],
    &[UnnumberedName, File],
];
pub(super) const LIKELY_KEYS: &[&[Part]] = &[
    &[Name, File, PlaceInFile, Code, Callees],
    &[Name, File],
    &[],
    &[Code, Callees],
    &[Code],
    &[Callees],
    &[Size],
];
pub(super) const LOOK_ALIKE_KEYS: &[&[Part]] = &[&[Code, Callees], &[Code]];

pub(super) type Key = (Hash, Vec<u64>);

/// What keys are made of, for a function of either build.
pub(super) struct View<'a> {
    pub(super) code: Hash,
    pub(super) callees: Option<Hash>,
    pub(super) size: u64,
    pub(super) origin: &'a Option<(String, u32)>,
}

impl View<'_> {
    /// One key for each name or family.
    pub(super) fn keys<'n>(
        &self,
        parts: &[Part],
        names: impl Iterator<Item = &'n str>,
        families: &[Hash],
    ) -> Vec<Key> {
        let value = |part: &Part| match part {
            Name | UnnumberedName => None,
            Code => Some(self.code),
            Callees => self.callees,
            Size => Some(self.size),
            File => self.origin.as_ref().map(|(file, _)| hash_of(file)),
            PlaceInFile => self.origin.as_ref().map(|&(_, place)| place.into()),
        };
        let values: Vec<_> = parts.iter().filter_map(value).collect();
        let heads = match parts.first() {
            Some(Name) => names.map(hash_of).collect(),
            Some(UnnumberedName) => names
                .filter(|name| !has_serial_number(name))
                .map(hash_of)
                .collect(),
            _ => families.to_vec(),
        };
        heads
            .into_iter()
            .map(|head| (head, values.clone()))
            .collect()
    }
}

/// As in `parse.lto_priv.3`. The longer numbers of `.llvm.N` and `.__uniq.N` are hashes.
fn has_serial_number(name: &str) -> bool {
    let is_serial =
        |part: &str| (1..8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit());
    name.split('.').skip(1).any(is_serial)
}
