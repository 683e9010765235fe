//! What can go wrong, each with its place and its remedy.

use std::path::{Path, PathBuf};

/// Why results could not be read, written or summarised.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system refused to read or write a file.
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        /// "read" or "write".
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// The system's answer.
        cause: std::io::Error,
    },
    /// A file as a whole is not what it should be.
    #[error("{}: {problem}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// The cause and the remedy.
        problem: String,
    },
    /// One line of a results file is wrong.
    #[error("{}, line {line}: {problem}", path.display())]
    Line {
        /// The file.
        path: PathBuf,
        /// Counted from 1.
        line: usize,
        /// The cause and the remedy.
        problem: String,
    },
    /// A `run.json` comes from a later release.
    #[error("{} has format version {version}, which is newer than this layoutlab; update layoutlab", path.display())]
    Newer {
        /// The file.
        path: PathBuf,
        /// The version that it declares.
        version: u64,
    },
    /// The rows cannot be summarised together.
    #[error("{0}")]
    Rows(String),
    /// The table or chart library failed.
    #[error("cannot build the report: {0}")]
    Library(String),
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |cause| Self::Io {
            action,
            path: path.to_owned(),
            cause,
        }
    }

    pub(crate) fn file(path: &Path, problem: impl Into<String>) -> Self {
        Self::File {
            path: path.to_owned(),
            problem: problem.into(),
        }
    }
}
