//! What the user asked of `optimize`.

use std::path::PathBuf;

use pipeline::record::{Calls, Rate};
use pipeline::relink::{Bolt, Planning};

pub(crate) struct Settings {
    pub out: PathBuf,
    pub in_place: bool,
    /// Saved profiles, to use in place of training.
    pub profiles: Option<PathBuf>,
    pub min_found: f64,
    pub calls: Calls,
    pub rate: Rate,
    pub planning: Planning,
    /// Given if blocks are to be laid out too.
    pub bolt: Option<Bolt>,
    /// Whether the program is to be taken as it is, for want of a build.
    pub is_given: bool,
    pub runs: Runs,
    pub fresh: bool,
    pub json: bool,
}

/// How often to time each file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Runs {
    None,
    Brief,
    Exactly(u32),
}
