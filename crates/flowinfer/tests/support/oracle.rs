//! LLVM's `applyFlowInference`, through `scripts/oracles/profi.cpp`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use flowinfer::{Config, Flow};

use super::graphs::Sampled;
use super::run;

static ORACLE: LazyLock<PathBuf> = LazyLock::new(|| {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts/oracles/profi.cpp");
    let flags = run(Command::new("llvm-config-22").args(["--cxxflags", "--ldflags", "--libs"]));
    let mut hasher = DefaultHasher::new();
    (std::fs::read(&source).unwrap(), &flags).hash(&mut hasher);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let oracle = folder.join(format!("profi-oracle-{:016x}", hasher.finish()));
    if !oracle.exists() {
        // Built aside and renamed, so that another test process never runs half a file.
        let aside = tempfile::NamedTempFile::new_in(folder)
            .unwrap()
            .into_temp_path();
        let mut compiler = Command::new("clang++-22");
        run(compiler
            .arg(source)
            .args(flags.split_whitespace())
            .arg("-o")
            .arg(&aside));
        aside.persist(&oracle).unwrap();
    }
    oracle
});

pub(crate) struct Answer {
    pub(crate) flow: Flow,
    /// Of the library call alone.
    pub(crate) time: Duration,
}

/// With LLVM's costs, and the steps of `config`.
pub(crate) fn profi(cases: &[Sampled], config: &Config) -> Vec<Answer> {
    let mut input = BufWriter::new(tempfile::tempfile().unwrap());
    for Sampled {
        graph,
        samples,
        unlikely,
    } in cases
    {
        writeln!(input, "{} {}", graph.blocks(), graph.edges()).unwrap();
        for samples in samples {
            writeln!(input, "{}", samples.map_or(-1, i128::from)).unwrap();
        }
        for edge in 0..graph.edges() {
            let is_unlikely = u8::from(unlikely.contains(&edge));
            writeln!(
                input,
                "{} {} {is_unlikely}",
                graph.source(edge),
                graph.target(edge)
            )
            .unwrap();
        }
    }
    input.rewind().unwrap();

    let output = run(Command::new(&*ORACLE)
        .args((!config.even_distribution).then_some("--no-even"))
        .args((!config.join_components).then_some("--no-join"))
        .args((!config.rebalance_unknown).then_some("--no-rebalance"))
        .stdin(input.into_inner().unwrap()));
    assert_eq!(output.lines().count(), cases.len());
    let answer = |(line, case): (&str, &Sampled)| {
        let mut numbers = line.split(' ').map(|word| word.parse::<u64>().unwrap());
        let time = Duration::from_nanos(numbers.next().unwrap());
        let blocks = numbers.by_ref().take(case.graph.blocks()).collect();
        Answer {
            flow: Flow {
                blocks,
                edges: numbers.collect(),
            },
            time,
        }
    };
    output.lines().zip(cases).map(answer).collect()
}

/// Whether LLVM infers anything, and does not just hand the samples back.
pub(crate) fn is_worked_on(case: &Sampled) -> bool {
    case.graph.blocks() > 1 && case.samples.iter().any(|&samples| samples > Some(0))
}
