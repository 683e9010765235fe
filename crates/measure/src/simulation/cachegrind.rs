//! Has cachegrind run one file.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use binary::Binary;
use pipeline::valgrind::Session;
use programs::Workload;

use super::cache::Cache;
use super::misses::Tally;
use super::tracer::QUICK_TRANSLATION;

/// The caches that do not matter are given so that none is copied from the host's processor.
const CACHEGRIND: &[&str] = &[
    "--tool=cachegrind",
    "--cache-sim=yes",
    "--D1=32768,8,64",
    "--LL=8388608,16,64",
];

/// The misses of `binary` in that cache.
pub fn misses(cache: Cache, workload: &Workload, binary: &Path) -> Result<u64> {
    let model = cache.cachegrind_option();
    let options = [CACHEGRIND, &QUICK_TRANSLATION, &[&model]].concat();
    let session = Session::new(&options, Some("--cachegrind-out-file"))?;
    if let Err(error) = session.run_workload(workload, binary) {
        let copy = Binary::open(binary)
            .ok()
            .map(|opened| session.copy_if_refused(&opened));
        return match copy.transpose()?.flatten() {
            Some(copy) => misses(cache, workload, &copy),
            None => Err(error),
        };
    }
    let mut tally = Tally::default();
    for output in session.outputs()? {
        let text = String::from_utf8_lossy(&fs::read(&output)?).into_owned();
        let misses = instruction_misses(&text).context("cachegrind's output has no I1mr total")?;
        let is_the_binary = text.contains(&format!("\ncmd: {}", binary.display()));
        tally.add(is_the_binary, misses);
    }
    tally.total()
}

fn instruction_misses(output: &str) -> Option<u64> {
    let words_after = |label| {
        Some(
            output
                .lines()
                .rev()
                .find_map(|line| line.strip_prefix(label))?
                .split_whitespace(),
        )
    };
    let column = words_after("events:")?.position(|event| event == "I1mr")?;
    words_after("summary:")?.nth(column)?.parse().ok()
}
