//! Compiles one of the programs in this folder and runs it, for the tests and benchmarks that
//! include this file.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

/// What the program made from `NAME.cpp` prints for `input`.
pub(crate) fn ask(name: &str, input: &str) -> String {
    printed_by(Command::new(program(name)).stdin(file_of(input)))
}

/// The program made from `NAME.cpp`. It is optimised, since benchmarks time it.
pub(crate) fn program(name: &str) -> PathBuf {
    static COMPILING: Mutex<()> = Mutex::new(());
    let oracles = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts/oracles");
    let source = oracles.join(name).with_extension("cpp");
    let flags =
        printed_by(Command::new("llvm-config-22").args(["--cxxflags", "--ldflags", "--libs"]));
    let mut digest = DefaultHasher::new();
    (std::fs::read(&source).unwrap(), &flags).hash(&mut digest);
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let program = cache.join(format!("{name}-oracle-{:016x}", digest.finish()));
    let turn = COMPILING.lock();
    if !program.exists() {
        // Another test process must never run half a file.
        let draft = tempfile::NamedTempFile::new_in(cache)
            .unwrap()
            .into_temp_path();
        let mut compiler = Command::new("clang++-22");
        printed_by(
            compiler
                .args(["-O1", "-o"])
                .arg(&draft)
                .arg(source)
                .args(flags.split_whitespace()),
        );
        draft.persist(&program).unwrap();
    }
    drop(turn);
    program
}

pub(crate) fn file_of(text: &str) -> std::fs::File {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(text.as_bytes()).unwrap();
    file.rewind().unwrap();
    file
}

/// The standard output and error of a tool that must exist and succeed.
pub(crate) fn printed_by(command: &mut Command) -> String {
    let remedy = format!(
        "{:?} must run; scripts/setup installs it",
        command.get_program()
    );
    let output = command.output().expect(&remedy);
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{remedy}:\n{printed}");
    printed
}
