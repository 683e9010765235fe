//! What a profile stores about a function, so that it can be found in another build.

use serde::{Deserialize, Serialize};

/// A place in a profile's list of functions.
pub(crate) type Index = u32;

/// 53 bits, which any JSON tool keeps exactly.
pub(crate) type Hash = u64;

/// Where a function refers to another: its n-th reference in code, from 0, or a slot of a
/// table whose address it takes, from [`FIRST_SLOT`].
pub(crate) type Place = u64;

pub(crate) const FIRST_SLOT: Place = 1 << 32;

/// A function as a profile names it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub name: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    pub address: u64,
    pub size: u64,
    /// Of the code, without the fields that the linker fills in.
    pub code: Hash,
    /// Of what it refers to, several levels down. Only in a family of several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub callees: Option<Hash>,
    /// Where it refers to other recorded functions, if either end is in a family of several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uses: Vec<(Place, Index)>,
    /// For a local symbol, its number among the local symbols of its name, from 1 by address.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub local: Option<u32>,
    /// For a local symbol that shares its name: its source file, and how many symbols of that name
    /// and file precede it in the symbol table. No function order changes these.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<(String, u32)>,
}

impl Identity {
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.name)
            .chain(&self.aliases)
            .map(String::as_str)
    }
}
