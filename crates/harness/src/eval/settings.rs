//! What the user asked of an evaluation.

use std::path::PathBuf;

use pipeline::record::{Calls, Counting, Rate};
use pipeline::relink::Bolt;
use pipeline::valgrind::Valgrind;

pub(crate) struct Settings {
    pub out: PathBuf,
    pub quick: bool,
    /// The layouts to try. If empty, all.
    pub only: Vec<String>,
    pub runs: u32,
    pub seed: u64,
    pub fresh: bool,
    pub json: bool,
    pub tables: bool,
    /// Output folders of older builds, whose profiles are tried on this one.
    pub stale: Vec<PathBuf>,
    /// The output folder of an older build, whose binaries are timed beside these.
    pub against: Option<PathBuf>,
    /// How often all is done, each time from new profiles.
    pub trainings: u32,
    /// `None` for the best that can be had.
    pub calls: Option<Calls>,
    pub rate: Rate,
    pub valgrind: Valgrind,
    /// If not, cachegrind runs each layout.
    pub may_replay: bool,
    /// Present if one of the next two needs it.
    pub bolt: Option<Bolt>,
    pub has_bolt_as_peer: bool,
    /// Whether to try what `optimize --blocks` makes.
    pub blocks: bool,
}

impl Settings {
    pub(super) fn counting(&self) -> Counting<'_> {
        Counting {
            calls: self.calls,
            rate: self.rate,
            valgrind: &self.valgrind,
        }
    }
}
