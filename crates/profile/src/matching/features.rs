//! What is known of a binary's functions apart from their exact names, computed on demand.
//!
//! Profiles store these hashes and places. Changing how one is computed leaves old profiles
//! readable, but they then match on the remaining features alone.

use std::collections::HashMap;
use std::sync::OnceLock;

use binary::{Binary, DataTables, FuncId, Locals, stable_name};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::slots::slots;
use crate::identity::{FIRST_SLOT, Hash, Place};

/// Generic wrappers can nest this deep before two instances differ.
const CALLEE_LEVELS: usize = 8;

fn hash(bytes: &[u8]) -> Hash {
    xxh3_64(bytes) >> 11
}

pub(super) fn hash_of(text: &str) -> Hash {
    hash(text.as_bytes())
}

/// The families of a function with these names, sorted.
pub(super) fn families<'a>(names: impl Iterator<Item = &'a str>) -> Vec<Hash> {
    let mut families: Vec<_> = names.map(|name| hash_of(&stable_name(name))).collect();
    families.sort_unstable();
    families.dedup();
    families
}

pub(super) struct Features<'a> {
    pub binary: &'a Binary,
    pub locals: Locals,
    tables: DataTables,
    families: Vec<Vec<Hash>>,
    has_relatives: Vec<bool>,
    cached: Vec<Cached>,
}

#[derive(Default)]
struct Cached {
    code: OnceLock<Hash>,
    references: OnceLock<Vec<FuncId>>,
    callees: OnceLock<Box<[OnceLock<Hash>; CALLEE_LEVELS]>>,
}

impl<'a> Features<'a> {
    pub(super) fn new(binary: &'a Binary) -> Self {
        let ids: Vec<_> = binary.ids().collect();
        let (families, (locals, tables)): (Vec<_>, _) = rayon::join(
            || {
                ids.par_iter()
                    .map(|&id| families(binary.function(id).names()))
                    .collect()
            },
            || (Locals::of(binary), DataTables::of(binary)),
        );
        let mut family_sizes: HashMap<Hash, u32> = HashMap::with_capacity(families.len());
        for &family in families.iter().flatten() {
            *family_sizes.entry(family).or_default() += 1;
        }
        let is_shared = |family| family_sizes[family] > 1;
        let has_relatives = families
            .iter()
            .map(|own: &Vec<Hash>| own.iter().any(is_shared))
            .collect();
        let cached = binary.ids().map(|_| Cached::default()).collect();
        Self {
            binary,
            locals,
            tables,
            families,
            has_relatives,
            cached,
        }
    }

    pub(super) fn families(&self, id: FuncId) -> &[Hash] {
        &self.families[id.index()]
    }

    pub(super) fn has_relatives(&self, id: FuncId) -> bool {
        self.has_relatives[id.index()]
    }

    pub(super) fn code(&self, id: FuncId) -> Hash {
        *self.cached[id.index()]
            .code
            .get_or_init(|| hash(&self.binary.masked_code(id)))
    }

    pub(super) fn origin(&self, id: FuncId) -> Option<(String, u32)> {
        let function = self.binary.function(id);
        let name = &function.name;
        let local = self
            .locals
            .get(function, name)
            .filter(|_| self.binary.named(name).len() > 1)?;
        Some((local.file.to_string(), local.place_in_file))
    }

    /// The functions that this one refers to, in its code or through a table, by rising place.
    pub(super) fn neighbours(&self, id: FuncId) -> Vec<(Place, FuncId)> {
        let in_code = (0..).zip(self.references(id).iter().copied());
        let in_tables = slots(self.binary, &self.tables, id)
            .into_iter()
            .map(|(slot, target)| (FIRST_SLOT + slot, target));
        in_code.chain(in_tables).collect()
    }

    pub(super) fn callees(&self, id: FuncId) -> Option<Hash> {
        self.has_relatives(id)
            .then(|| self.callees_to_depth(id, CALLEE_LEVELS - 1))
    }

    fn references(&self, id: FuncId) -> &[FuncId] {
        self.cached[id.index()]
            .references
            .get_or_init(|| self.binary.references(id))
    }

    /// A callee that is alone in its family is told by its name, and the descent ends there.
    fn callees_to_depth(&self, id: FuncId, depth: usize) -> Hash {
        let levels = self.cached[id.index()].callees.get_or_init(Box::default);
        *levels[depth].get_or_init(|| {
            let mut words = Vec::new();
            for &callee in self.references(id) {
                words.extend(self.families(callee).first());
                if self.has_relatives(callee) {
                    words.push(self.code(callee));
                    words.extend(
                        depth
                            .checked_sub(1)
                            .map(|depth| self.callees_to_depth(callee, depth)),
                    );
                }
            }
            hash(
                &words
                    .into_iter()
                    .flat_map(u64::to_le_bytes)
                    .collect::<Vec<_>>(),
            )
        })
    }
}
