//! Finding a recorded function again in another build.
//!
//! A rebuild changes hashes and clone suffixes, and without them hundreds of functions can share
//! one stable name: a *family*. An [`Identity`] holds what tells a function from the rest of its
//! family, [`features`] computes the same for any binary, and [`search`] pairs them up by [`keys`]
//! and by neighbours, some of which [`slots`] finds in tables of pointers.

mod features;
mod keys;
mod search;
mod slots;

use std::collections::HashMap;

use binary::{Binary, FuncId};
use rayon::prelude::*;

use self::features::Features;
use crate::identity::{Identity, Index};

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
                .get(function, &function.name)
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
