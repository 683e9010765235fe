//! Why a plan cannot be made, or an order or a map read.

use std::io;
use std::path::PathBuf;

use crate::Strategy;

/// Why a plan cannot be made, or an order or a map read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields mean")]
pub enum Error {
    /// No run has a trace through the binary's orderable functions.
    #[error(
        "strategy {strategy} needs a start-up trace of {binary}, and no profile has one; \
         record one with `layoutlab record -o PROFILE -- PROGRAM ARGS...`"
    )]
    NoTraces { strategy: Strategy, binary: PathBuf },
    /// No run has a call between the binary's orderable functions.
    #[error(
        "strategy {strategy} needs call counts of {binary}, and no profile has any; \
         record them with `layoutlab record -o PROFILE -- PROGRAM ARGS...`, adding `--calls exact` \
         where sampling is denied"
    )]
    NoCalls { strategy: Strategy, binary: PathBuf },
    /// The main code section has no function symbol.
    #[error("{binary} has no function symbols in its main code section; link it without stripping")]
    NothingToOrder { binary: PathBuf },
    /// A run's weight is not a finite number above zero.
    #[error("a run has weight {weight}; give it a finite weight above 0")]
    Weight { weight: f64 },
    /// [`Options::startup_weight`](crate::Options::startup_weight) is out of range.
    #[error("the start-up weight is {weight}; give a number from 0 to 1")]
    StartupWeight { weight: f64 },
    /// Balanced partitioning refused its input.
    #[error(transparent)]
    Partitioning(#[from] bp::Error),
    /// A name is not that of a [`Strategy`] or a [`Format`](crate::Format).
    #[error("there is no {kind} `{name}`; choose one of {choices}")]
    UnknownName {
        kind: &'static str,
        name: String,
        choices: String,
    },
    /// An order file or a map cannot be read, or is past the size limit.
    #[error("cannot read {path}: {cause}")]
    Read { path: PathBuf, cause: io::Error },
    /// An order file is not text.
    #[error("{path} is not a UTF-8 text file; name an order file, as `layoutlab order` writes it")]
    NotText { path: PathBuf },
    /// An order file names no function.
    #[error("{path} lists no functions; write an order with `layoutlab order`")]
    EmptyOrder { path: PathBuf },
    /// An order file has a line that cannot be turned into a function's name, or a map is cut short.
    #[error("{path}, line {line}: {problem}")]
    Syntax {
        path: PathBuf,
        line: usize,
        problem: &'static str,
    },
    /// A file does not start as a link map does.
    #[error(
        "{path} is not a link map from lld, GNU ld or gold; write one in English with `-Wl,--Map=FILE,--no-demangle`"
    )]
    NotAMap { path: PathBuf },
    /// A link map does not describe the binary.
    #[error("{map} is not the map of {binary}: {mismatch}; take both from one link")]
    WrongMap {
        map: PathBuf,
        binary: PathBuf,
        mismatch: String,
    },
}

/// The one of `all` that has this name, in any letter case.
pub(crate) fn choose<T: Copy>(
    kind: &'static str,
    all: &[T],
    name_of: fn(T) -> &'static str,
    name: &str,
) -> Result<T, Error> {
    let found = all
        .iter()
        .copied()
        .find(|&choice| name_of(choice).eq_ignore_ascii_case(name));
    found.ok_or_else(|| Error::UnknownName {
        kind,
        name: name.to_owned(),
        choices: all
            .iter()
            .copied()
            .map(name_of)
            .collect::<Vec<_>>()
            .join(", "),
    })
}
