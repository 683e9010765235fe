//! LLVM's `computeCacheDirectedLayout`, through `scripts/oracles/cdsort.cpp`.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use super::graphs::Graph;
use super::run;

static ORACLE: LazyLock<PathBuf> = LazyLock::new(|| {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts/oracles/cdsort.cpp");
    let text =
        std::fs::read(&source).unwrap_or_else(|error| panic!("{}: {error}", source.display()));
    let flags = run(Command::new("llvm-config-22").args(["--cxxflags", "--ldflags", "--libs"]));
    let mut hasher = DefaultHasher::new();
    (text, &flags).hash(&mut hasher);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let oracle = folder.join(format!("cdsort-oracle-{:016x}", hasher.finish()));
    if !oracle.exists() {
        // Built aside and renamed, so that another test process never runs half a file.
        let aside = tempfile::tempdir_in(folder).unwrap();
        let built = aside.path().join("oracle");
        run(Command::new("clang++-22")
            .arg(source)
            .args(flags.split_whitespace())
            .arg("-o")
            .arg(&built));
        std::fs::rename(built, &oracle).unwrap();
    }
    oracle
});

pub(crate) struct Answer {
    pub(crate) order: Vec<usize>,
    /// Of the library call alone.
    pub(crate) time: Duration,
}

/// Numbers and counts the functions as lld would, and asks LLVM for their order.
pub(crate) fn cdsort(graph: &Graph, config: &c3::CdsortConfig) -> Answer {
    let mut calls = graph.distinct_calls();
    calls.retain(|call| call.count > 0);
    let sampled = graph
        .samples
        .iter()
        .filter(|(_, samples)| *samples > 0)
        .map(|&(f, _)| f);
    let (mut functions, mut numbers) = (Vec::new(), HashMap::new());
    for function in calls
        .iter()
        .flat_map(|call| [call.caller, call.callee])
        .chain(sampled)
    {
        numbers.entry(function).or_insert_with(|| {
            functions.push(function);
            functions.len() - 1
        });
    }
    calls.retain(|call| call.caller != call.callee);
    let mut counts = vec![0; graph.sizes.len()];
    for call in &calls {
        counts[call.callee] += call.count;
    }
    for &(function, samples) in &graph.samples {
        counts[function] = samples;
    }

    let mut input = BufWriter::new(tempfile::tempfile().unwrap());
    let c3::CdsortConfig {
        cache_entries,
        cache_entry_bytes,
        max_chain_len,
        ..
    } = config;
    writeln!(input, "{cache_entries} {cache_entry_bytes} {max_chain_len}").unwrap();
    writeln!(
        input,
        "{} {}",
        config.distance_power, config.frequency_scale
    )
    .unwrap();
    writeln!(input, "{} {}", functions.len(), calls.len()).unwrap();
    for &function in &functions {
        writeln!(input, "{} {}", graph.sizes[function], counts[function]).unwrap();
    }
    for call in &calls {
        let (caller, callee) = (numbers[&call.caller], numbers[&call.callee]);
        writeln!(
            input,
            "{caller} {callee} {} {}",
            call.count,
            call.offset.unwrap()
        )
        .unwrap();
    }
    input.rewind().unwrap();

    let output = run(Command::new(&*ORACLE).stdin(input.into_inner().unwrap()));
    let mut numbers = output.lines().map(|line| line.parse::<u64>().unwrap());
    Answer {
        time: Duration::from_nanos(numbers.next().unwrap()),
        order: numbers.map(|node| functions[node as usize]).collect(),
    }
}
