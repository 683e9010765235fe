//! What a plan can do beyond ordering functions.

use serde::{Deserialize, Serialize};

/// One such thing, which can be switched off alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lever {
    /// Gathers the data that the executed code refers to.
    Data,
    /// Tells the kernel how to read the file.
    Hints,
    /// Packs the relocations.
    Packing,
}

impl Lever {
    /// Every one.
    pub const ALL: &[Self] = &[Self::Data, Self::Hints, Self::Packing];

    /// Its name on the command line and in a plan.
    pub fn name(self) -> &'static str {
        match self {
            Self::Data => "data",
            Self::Hints => "hints",
            Self::Packing => "packing",
        }
    }
}
