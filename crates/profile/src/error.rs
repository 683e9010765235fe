//! What can go wrong, and what to do about it.

use std::io;
use std::path::{Path, PathBuf};

/// A file that cannot be read, or an export that cannot be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error("cannot read {path}: {cause}")]
    Read { path: PathBuf, cause: io::Error },

    #[error("{path} is empty: record it again")]
    Empty { path: PathBuf },

    #[error(
        "{path} is not a layoutlab profile: make one with `layoutlab record`, or convert another \
         tool's file with `layoutlab import`"
    )]
    NotAProfile { path: PathBuf },

    #[error("{path} is truncated: copy or record it again")]
    Truncated { path: PathBuf },

    #[error("{path} is damaged ({problem}): record it again")]
    Damaged { path: PathBuf, problem: String },

    #[error(
        "{path} is a profile of version {version}, newer than this program reads: upgrade layoutlab"
    )]
    NewerVersion { path: PathBuf, version: u64 },

    #[error("{path}, line {line}: not valid as {format}: {problem}")]
    Syntax {
        path: PathBuf,
        line: u64,
        format: &'static str,
        problem: String,
    },

    #[error(
        "{path} is a binary LLVM profile: convert it with `llvm-profdata merge --text \
         --temporal-profile-max-trace-length=1000000 -o profile.proftext FILE` and import that as proftext"
    )]
    BinaryLlvmProfile { path: PathBuf },

    #[error(
        "{path} is a pre-aggregated profile for BOLT: convert it with \
         `perf2bolt {binary:?} {options} -p {path:?} -o profile.fdata` and import that as fdata"
    )]
    PreAggregated {
        path: PathBuf,
        binary: PathBuf,
        options: &'static str,
    },

    #[error(
        "{path} holds no temporal trace: build the program with \
         `clang -fprofile-generate -ftemporal-profile` and run it again"
    )]
    NoTemporalTrace { path: PathBuf },

    #[error(
        "nothing in {path} matches a function of {binary}{example}: check that both belong to one program"
    )]
    NothingMatches {
        path: PathBuf,
        binary: PathBuf,
        example: String,
    },

    #[error(
        "callgrind saw no code of {object} run: check that the command runs or loads that file, and that valgrind can read its symbols"
    )]
    ObjectNotRun { object: PathBuf },

    #[error(
        "{format} needs a first-entry trace, and no profile has one: make one with `layoutlab record`"
    )]
    NoTrace { format: &'static str },

    #[error(
        "{format} needs call counts, and no profile has any: make one with \
         `layoutlab record --calls exact`"
    )]
    NoCalls { format: &'static str },

    #[error(
        "llvm-sample needs block counts, and no profile has any for this build: make one with \
         `layoutlab record --blocks`"
    )]
    NoBlocks,

    #[error(
        "the profiles hold blocks of different builds; name the build that is to get them with --binary"
    )]
    BlocksOfSeveralBuilds,

    #[error(transparent)]
    Binary(#[from] binary::Error),
}

impl Error {
    pub(crate) fn read(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Read {
            path: path.into(),
            cause,
        }
    }
}
