//! One file a command: its options, and what it does with them.

pub(crate) mod compare;
pub(crate) mod doctor;
pub(crate) mod eval;
pub(crate) mod explain;
pub(crate) mod export;
pub(crate) mod freq;
pub(crate) mod import;
pub(crate) mod infer;
#[cfg_attr(not(feature = "llvm"), path = "inline/absent.rs")]
pub(crate) mod inline;
pub(crate) mod measure;
pub(crate) mod optimize;
pub(crate) mod order;
pub(crate) mod record;
pub(crate) mod report;
pub(crate) mod score;
pub(crate) mod table;
pub(crate) mod verify;

use std::path::Path;

use anyhow::{Result, ensure};
use binary::Binary;
use profile::{Profile, Run};
use terminal::output;

/// The most rounds that a command accepts.
const MOST_RUNS: i64 = 100_000;

/// The runs of a profile, on the functions of `binary`, which may be a later build.
fn runs_on(binary: &Binary, path: &Path) -> Result<Vec<Run>> {
    let resolved = Profile::read(path)?.resolve(binary);
    let (profile, binary) = (path.display(), binary.path().display());
    ensure!(
        resolved.matched_bytes > 0,
        "{profile} names no function of {binary}; record this program again"
    );
    if resolved.matched_bytes < resolved.total_bytes {
        let percent = (resolved.share() * 1000.0).floor() / 10.0;
        output::note(format!(
            "{profile} is of another build; {percent}% of it was found in {binary}, \
             weighted by how much each function matters"
        ));
    }
    let kept = resolved
        .blocks_found
        .iter()
        .flatten()
        .copied()
        .fold(1.0, f64::min);
    if kept < 1.0 {
        let percent = (kept * 1000.0).floor() / 10.0;
        output::note(format!(
            "{percent}% of the block counts of {profile} still hold; the other functions' code has changed in {binary}"
        ));
    }
    Ok(resolved.runs)
}

/// Says how many names something applies to, and shows the first.
fn note_names(names: &[impl AsRef<str>], what: &str) {
    if let [first, ..] = names {
        output::note(format!(
            "names {what}: {}, such as `{}`",
            names.len(),
            host::text::printable(first.as_ref())
        ));
    }
}
