//! Finding a recorded function again in another build.
//!
//! A rebuild changes hashes and clone suffixes, and without them hundreds of functions can share
//! one stable name: a *family*. An [`Identity`] holds what tells a function from the rest of its
//! family, [`features`] computes the same for any binary, and [`search`] pairs them up by [`keys`]
//! and by neighbours.

mod features;
mod keys;
mod search;

use std::collections::HashMap;

use binary::{Binary, FuncId};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::features::{Features, Hash, Place};
use crate::file::Index;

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

/// The identities of `executed`, whose places in that list are `index`.
pub(crate) fn identify(
    binary: &Binary,
    executed: &[FuncId],
    index: &HashMap<FuncId, Index>,
) -> Vec<Identity> {
    let features = Features::new(binary);
    let identity = |&id: &FuncId| {
        let function = binary.function(id);
        let uses = features
            .neighbours(id)
            .into_iter()
            .filter_map(|(place, target)| {
                let is_needed = features.has_relatives(id) || features.has_relatives(target);
                Some((place, *index.get(&target).filter(|_| is_needed)?))
            });
        Identity {
            name: function.name.clone(),
            aliases: function.aliases.clone(),
            address: function.address,
            size: function.size,
            code: features.code(id),
            callees: features.callees(id),
            uses: uses.collect(),
            local: features
                .locals
                .get(binary, id, &function.name)
                .map(|local| local.number),
            origin: features.origin(id),
        }
    };
    executed.par_iter().map(identity).collect()
}

/// For each recorded function, those of a binary that stand for it, best first.
pub(crate) struct Matches {
    found: Vec<Vec<FuncId>>,
    same_code: Vec<bool>,
}

impl Matches {
    /// For the recorded build. `None` if the addresses are not this binary's after all.
    pub(crate) fn by_address(recorded: &[Identity], binary: &Binary) -> Option<Self> {
        let find = |identity: &Identity| {
            binary
                .containing(identity.address)
                .filter(|&id| binary.function(id).name == identity.name)
        };
        let found = recorded
            .iter()
            .map(|identity| Some(vec![find(identity)?]))
            .collect::<Option<_>>()?;
        Some(Self {
            found,
            same_code: vec![true; recorded.len()],
        })
    }

    pub(crate) fn across_builds(recorded: &[Identity], binary: &Binary) -> Self {
        let features = Features::new(binary);
        let found = search::search(recorded, &features);
        let is_same = |(old, new): (&Identity, &Vec<FuncId>)| {
            new.first().is_some_and(|&id| features.code(id) == old.code)
        };
        Self {
            same_code: recorded.iter().zip(&found).map(is_same).collect(),
            found,
        }
    }

    pub(crate) fn of(&self, index: Index) -> &[FuncId] {
        &self.found[index as usize]
    }

    /// Whether offsets into the recorded function still hold for its best match.
    pub(crate) fn has_same_code(&self, index: Index) -> bool {
        self.same_code[index as usize]
    }
}
