//! Runs `llvm::BalancedPartitioning` through `scripts/oracles/bp.cpp`.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use bp::Graph;

pub(crate) struct Answer {
    pub(crate) order: Vec<u32>,
    /// The time of `run` alone, without reading and printing.
    pub(crate) time: Duration,
}

/// LLVM's order for `graph`. LLVM has no weights.
pub(crate) fn llvm_order(graph: &Graph) -> Answer {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(compile);
    let mut input = BufWriter::new(tempfile::tempfile().unwrap());
    writeln!(input, "{}", graph.len()).unwrap();
    for labels in graph.items() {
        writeln!(input, "{}", labels.len()).unwrap();
        labels
            .iter()
            .for_each(|label| writeln!(input, "{label}").unwrap());
    }
    let mut input = input.into_inner().unwrap();
    input.rewind().unwrap();
    let output = run(Command::new(&*PROGRAM).stdin(input));
    let mut lines = output.lines();
    let time = Duration::from_nanos(lines.next().unwrap().parse().unwrap());
    Answer {
        order: lines.map(|line| line.parse().unwrap()).collect(),
        time,
    }
}

/// The program is named after its source and flags, so a stale one is never used. It appears by
/// a rename, so processes that compile it at the same time do each other no harm.
fn compile() -> PathBuf {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts/oracles/bp.cpp");
    let flags = run(Command::new("llvm-config-22").args(["--cxxflags", "--ldflags", "--libs"]));
    let mut hasher = DefaultHasher::new();
    (
        fs::read(&source).expect("the oracle's source is in the repository"),
        &flags,
    )
        .hash(&mut hasher);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let program = folder.join(format!("bp-oracle-{:016x}", hasher.finish()));
    if !program.exists() {
        let scratch = tempfile::tempdir_in(folder).unwrap();
        let built = scratch.path().join("oracle");
        let mut compiler = Command::new("clang++-22");
        run(compiler
            .arg(&source)
            .args(["-O1", "-o"])
            .arg(&built)
            .args(flags.split_whitespace()));
        fs::rename(built, &program).unwrap();
    }
    program
}

fn run(command: &mut Command) -> String {
    let tool = command.get_program().display().to_string();
    let output = (command.output())
        .unwrap_or_else(|error| panic!("cannot run {tool}: {error}; scripts/setup installs it"));
    assert!(
        output.status.success(),
        "{tool} failed ({}); scripts/setup installs what it needs\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}
