//! The tools that take an order, and how each is handed one.

use std::path::Path;
use std::str::FromStr;

use crate::error::{Error, choose};

/// The tool that reads an order file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// LLVM's linker: a symbol on each line.
    Lld,
    /// GNU gold: a section on each line.
    Gold,
    /// GNU ld 2.43 or later: a piece of linker script.
    GnuLd,
    /// `llvm-bolt`: a symbol on each line, and equally named statics by number.
    Bolt,
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] = &[Self::Lld, Self::Gold, Self::GnuLd, Self::Bolt];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Lld => "lld",
            Self::Gold => "gold",
            Self::GnuLd => "gnu-ld",
            Self::Bolt => "bolt",
        }
    }

    /// The option that hands over an order file, without shell quoting. For a linker it is one
    /// argument of the compiler driver. For BOLT it is two options, split at the first space.
    pub fn link_flag(self, file: &Path) -> String {
        let file = file.to_string_lossy();
        let option = match self {
            Self::Lld => "--symbol-ordering-file",
            Self::Gold | Self::GnuLd => "--section-ordering-file",
            Self::Bolt => return format!("--reorder-functions=user --function-order={file}"),
        };
        // `-Wl,` splits at commas.
        let passer = if file.contains(',') {
            "--for-linker="
        } else {
            "-Wl,"
        };
        format!("{passer}{option}={file}")
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        choose("order format", Self::ALL, Self::name, name)
    }
}
