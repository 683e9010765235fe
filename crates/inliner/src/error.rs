//! What can go wrong.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

/// A failure to drive clang, or to read or write one of this crate's files.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error("cannot run {program}: {source}; install clang 22 (Debian: apt-get install clang-22)")]
    Start { program: PathBuf, source: io::Error },
    #[error("clang failed on {subject} ({status}):\n{messages}")]
    Clang {
        subject: String,
        status: ExitStatus,
        messages: String,
    },
    #[error("clang's inliner {0}; use clang 22")]
    Protocol(String),
    #[error("cannot keep a channel to clang in {folder}: {source}; set TMPDIR to another folder")]
    Channel { folder: PathBuf, source: io::Error },
    #[error("cannot {action} {path}: {source}")]
    File {
        action: &'static str,
        path: PathBuf,
        source: io::Error,
    },
    #[error("{path} is not a usable {kind} file: {reason}")]
    Format {
        path: PathBuf,
        kind: &'static str,
        reason: String,
    },
    #[error("the object file of {module} cannot be measured, as only ELF can: {reason}")]
    Object { module: String, reason: String },
    #[error("these arguments compile nothing; name a C, C++, bitcode or IR file")]
    NoModules,
    #[error("a module is compiled many times, so it cannot be standard input; save it in a file")]
    StandardInput,
    #[error("-save-temps splits a compile into steps that cannot be measured; leave it out")]
    SavedTemporaries,
    #[error("an argument for clang, or the folder's path, is not UTF-8; rename the file")]
    NotUtf8,
    #[error(
        "no call in these modules can be inlined; they need functions that call each other, \
         and -Oz among the flags (for IR: `clang -Oz -Xclang -disable-llvm-passes -emit-llvm`)"
    )]
    NoCalls,
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn file(action: &'static str, path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::File {
            action,
            path: path.to_owned(),
            source,
        }
    }

    pub(crate) fn start(program: impl AsRef<Path>) -> impl Fn(io::Error) -> Self {
        move |source| Self::Start {
            program: program.as_ref().to_owned(),
            source,
        }
    }

    pub(crate) fn clang(subject: &str, status: ExitStatus, stderr: &[u8]) -> Self {
        const LINES: usize = 20;
        let stderr = String::from_utf8_lossy(stderr);
        let lines = stderr.lines().filter(|line| !line.starts_with("remark: "));
        Self::Clang {
            subject: subject.to_owned(),
            status,
            messages: lines.take(LINES).collect::<Vec<_>>().join("\n"),
        }
    }
}
