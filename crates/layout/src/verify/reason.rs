//! Why a listed function is not in its place, and what to do about it.

use std::fmt;

use serde::Serialize;

/// Why a listed function is not in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Reason {
    /// No function has the name, or one like it.
    Gone,
    /// No function has the name, but one differs from it only in a hash or a clone suffix.
    Renamed,
    /// It is the same code as a function listed earlier.
    Folded,
    /// The link followed the order, but this function moved as one with others.
    SharesSection,
    /// Several functions have the name, and none of them is in its place.
    Ambiguous,
    /// It is outside the main code section.
    OtherSection,
    /// It is out of place, and the binary shows no other cause.
    NotMoved,
    /// It is start-up code, a thunk or a stub, to which no option gives a section of its own.
    Immovable,
}

impl Reason {
    /// Whether the layout is as good as if the name had been applied, or as any link could make it.
    pub fn is_harmless(self) -> bool {
        matches!(self, Self::Folded | Self::Immovable)
    }

    /// What the user can do in general. [`Miss::remedy`](crate::Miss::remedy) fits the binary.
    pub fn remedy(self) -> &'static str {
        match self {
            Self::Gone => "it was inlined or removed; run `layoutlab order` on this build",
            Self::Renamed => {
                "a hash or suffix changed; run `layoutlab order` on this build, with the same profiles"
            }
            Self::Folded => {
                "harmless: it has the place of an alias or identical function listed earlier"
            }
            Self::SharesSection => {
                "its object file has several functions in one section; if that file is yours, compile it with -ffunction-sections"
            }
            Self::Immovable => {
                "harmless: no option gives start-up code, thunks or stubs sections of their own"
            }
            Self::Ambiguous => {
                "give static functions distinct names, as clang's -funique-internal-linkage-names does"
            }
            Self::OtherSection => {
                "drop its section attribute, or link without -z keep-text-section-prefix"
            }
            Self::NotMoved => {
                "pass this order file to the link; if the link has it, compile with -ffunction-sections"
            }
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Gone => "gone",
            Self::Renamed => "renamed",
            Self::Folded => "folded",
            Self::SharesSection => "shares a section",
            Self::Ambiguous => "ambiguous",
            Self::OtherSection => "another output section",
            Self::NotMoved => "not moved",
            Self::Immovable => "immovable",
        })
    }
}
