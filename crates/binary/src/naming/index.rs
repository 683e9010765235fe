//! Finds functions by name.
//!
//! C++ names run to tens of megabytes, so the index holds 128-bit hashes and no second copy.

use xxhash_rust::xxh3::xxh3_128;

use crate::FuncId;

pub(crate) struct NameIndex {
    /// Sorted. `functions[i]` has a name whose hash is `hashes[i]`.
    hashes: Vec<u128>,
    functions: Vec<FuncId>,
}

impl NameIndex {
    pub(crate) fn new(names: impl Iterator<Item = (impl AsRef<str>, FuncId)>) -> Self {
        let mut entries: Vec<_> = names
            .map(|(name, id)| (xxh3_128(name.as_ref().as_bytes()), id))
            .collect();
        entries.sort_unstable();
        entries.dedup();
        let (hashes, functions) = entries.into_iter().unzip();
        Self { hashes, functions }
    }

    pub(crate) fn get(&self, name: &str) -> &[FuncId] {
        let hash = xxh3_128(name.as_bytes());
        let start = self.hashes.partition_point(|&other| other < hash);
        let end = self.hashes.partition_point(|&other| other <= hash);
        &self.functions[start..end]
    }
}
