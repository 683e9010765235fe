//! Why a file cannot be used.

use std::io;
use std::path::PathBuf;

/// Why a file was refused, mostly by [`Binary::open`](crate::Binary::open). `path` is always that file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields mean")]
pub enum Error {
    /// The operating system refused to read it.
    #[error("cannot read {path}: {cause}")]
    Read { path: PathBuf, cause: io::Error },
    /// A folder, a pipe or a device.
    #[error("{path} is not a regular file; name the linked program itself")]
    NotAFile { path: PathBuf },
    /// It has no bytes.
    #[error("{path} is empty; check that the link succeeded")]
    Empty { path: PathBuf },
    /// It starts with `#!`.
    #[error(
        "{path} is a script, not an ELF file; use --binary to name the executable or library that it runs"
    )]
    Script { path: PathBuf },
    /// It is something other than ELF or a script.
    #[error("{path} is not an ELF file; use --binary to name a linked executable or library")]
    NotElf { path: PathBuf },
    /// It ends before its headers say that it does.
    #[error(
        "{path} is truncated: it has {bytes} bytes and needs at least {needed}; copy or link it again"
    )]
    Truncated {
        path: PathBuf,
        bytes: u64,
        needed: u64,
    },
    /// Its tables contradict each other.
    #[error("{path} is a damaged ELF file ({detail}); copy or link it again")]
    Damaged { path: PathBuf, detail: String },
    /// Its symbol table is missing or names no function.
    #[error(
        "{path} is stripped: it has no function symbols; link it without -s, and strip it only after ordering"
    )]
    Stripped { path: PathBuf },
    /// An object file, an archive, a core dump or a file of debug information.
    #[error("{path} is {kind}; name the linked executable or shared library")]
    NotLinked { path: PathBuf, kind: &'static str },
    /// It is built for another processor.
    #[error("{path} is built for {machine}; only x86-64 is supported")]
    WrongMachine { path: PathBuf, machine: String },
    /// It is past the size limit.
    #[error(
        "{path} has {bytes} bytes and the limit is {limit}; `strip --strip-debug` shrinks it and keeps its symbols"
    )]
    TooLarge {
        path: PathBuf,
        bytes: u64,
        limit: u64,
    },
    /// No function has debug information that says on which line it begins.
    #[error(
        "{path} has no line tables for profiling; compile with `-gline-tables-only \
         -fdebug-info-for-profiling` (Rust: `-C debuginfo=1`), without -gsplit-dwarf, and do not strip it"
    )]
    NoLineTables { path: PathBuf },
    /// Its DWARF cannot be parsed.
    #[error(
        "cannot read the debug information of {path} ({cause}); if it is compressed, run \
         `objcopy --decompress-debug-sections` on a copy"
    )]
    DebugInfo { path: PathBuf, cause: String },
}
