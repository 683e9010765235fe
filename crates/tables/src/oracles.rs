//! The small C++ programs of `scripts/oracles`, which call LLVM's own algorithms.

use std::fmt::Write as _;
use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use host::{Watcher, files, tools};
use include_dir::{Dir, include_dir};
use terminal::Terminal;

pub(super) const CONFIG: &str = "llvm-config-22";

static ORACLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/oracles");

/// Compiles one into the cache, unless it is there.
pub(super) fn build(name: &str) -> Result<PathBuf> {
    let source = (ORACLES.get_file(format!("{name}.cpp")))
        .with_context(|| format!("there is no oracle {name}"))?;
    let flags = tools::printed_by(CONFIG, &["--cxxflags", "--ldflags", "--libs"])
        .with_context(|| format!("{CONFIG} failed; install LLVM 22 (Debian: llvm-22-dev)"))?;
    let inputs = files::digest((source.contents(), &flags, tools::version(CONFIG)));
    let folder = files::cache_folder()?.join("oracles");
    let oracle = folder.join(format!("{name}-{inputs}"));
    if oracle.exists() {
        return Ok(oracle);
    }
    let _progress = Terminal.begin(&format!("Compiling the oracle {name}"), 1);
    files::create_folder(&folder)?;
    // Built aside and renamed, so that nobody runs half a file.
    let aside = host::scratch::ScratchFolder::inside(&folder)?;
    files::write_whole(&aside.path().join(source.path()), source.contents())?;
    let mut compile = Command::new("clang++-22");
    compile
        .current_dir(&aside)
        .args(["-O2", "-o", name])
        .arg(source.path())
        .args(flags.split_whitespace());
    let what = format!("compiling the oracle {name} with clang++-22");
    tools::run(compile, &what, tools::GENEROUS_TIMEOUT)?;
    fs::rename(aside.path().join(name), &oracle)?;
    Ok(oracle)
}

/// What an oracle prints for `input`.
pub(super) fn ask(oracle: &Path, args: &[&str], input: &str) -> Result<String> {
    let mut question = tools::scratch_file()?;
    question.write_all(input.as_bytes())?;
    question.rewind()?;
    let mut log = tools::scratch_file()?;
    let mut command = Command::new(oracle);
    command.args(args).stdin(question).stderr(log.try_clone()?);
    let name = oracle.display();
    let answer = (command.output()).with_context(|| format!("cannot run {name}"))?;
    ensure!(
        answer.status.success(),
        "{name} failed ({}){}",
        answer.status,
        tools::last_words(&mut log)
    );
    Ok(String::from_utf8(answer.stdout)?)
}

/// A graph as the oracle `bp` reads it.
pub(super) fn bp_input(graph: &bp::Graph) -> Result<String> {
    let mut input = format!("{}\n", graph.len());
    for labels in graph.items() {
        write!(input, "{}", labels.len())?;
        (labels.iter()).try_for_each(|label| write!(input, " {label}"))?;
        input.push('\n');
    }
    Ok(input)
}
