//! How much of the code that the runs use is in files that are not laid out.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use host::files;

/// Every program has these, and no build makes them.
const C_RUNTIME: [&str; 8] = [
    "ld-",
    "libc.so",
    "libc-",
    "libm.so",
    "libm-",
    "libdl",
    "libpthread",
    "libgcc_s",
];
const NOTABLE_SHARE: f64 = 0.25;
const NOTABLE_BYTES: u64 = 64 << 10;

/// One sentence, if that is much. Only processes with one of `ours` count: a driver's tools do not.
pub(super) fn describe<'a>(
    processes: impl Iterator<Item = &'a Vec<(OsString, u64)>>,
    ours: &[PathBuf],
) -> Option<String> {
    let is_ours = |file: &OsString| ours.iter().any(|it| it.as_os_str() == file);
    let mut most = BTreeMap::<&OsString, u64>::new();
    for (file, bytes) in processes
        .filter(|it| it.iter().any(|(file, _)| is_ours(file)))
        .flatten()
    {
        let most = most.entry(file).or_default();
        *most = (*bytes).max(*most);
    }
    let name = |file: &OsString| files::file_name(Path::new(file));
    most.retain(|file, _| {
        is_ours(file) || !C_RUNTIME.iter().any(|start| name(file).starts_with(start))
    });
    let all: u64 = most.values().sum();
    let mut foreign = Vec::from_iter(
        most.into_iter()
            .filter(|&(file, bytes)| bytes > 0 && !is_ours(file)),
    );
    foreign.sort_by_key(|&(_, bytes)| std::cmp::Reverse(bytes));
    let bytes: u64 = foreign.iter().map(|&(_, bytes)| bytes).sum();
    let share = bytes as f64 / all as f64;
    let sized = Vec::from_iter(
        foreign
            .iter()
            .map(|(file, bytes)| format!("{} ({} KiB)", name(file), bytes >> 10)),
    );
    (bytes >= NOTABLE_BYTES && share >= NOTABLE_SHARE).then(|| {
        format!(
            "{:.0}% of the code that the runs bring into memory, the C library aside, is in files that the build \
             did not make or that are left out: {}.",
            (100.0 * share).floor(),
            host::text::listed(&sized)
        )
    })
}
