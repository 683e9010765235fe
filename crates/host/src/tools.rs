//! Finding and running other people's programs.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use probe::Mode;

pub const LLD_REMEDY: &str =
    "install lld (Debian: apt-get install lld-22), or set LAYOUTLAB_LLD to an ld.lld";
pub const VALGRIND_REMEDY: &str = "install valgrind (Debian: apt-get install valgrind)";

/// For a tool that should end by itself; Ctrl-C is the usual limit.
pub const GENEROUS_TIMEOUT: Duration = Duration::from_secs(6 * 3600);

/// Whether the user has named an lld to relink with, in place of the build's own.
pub fn is_lld_chosen() -> bool {
    std::env::var_os("LAYOUTLAB_LLD").is_some()
}

/// An lld for builds that have none of their own. Rust's goes before a plain `ld.lld`, which is often too old
/// to have the orderings that we compare with.
pub fn lld() -> Result<PathBuf> {
    if let Some(chosen) = std::env::var_os("LAYOUTLAB_LLD") {
        return which::which(&chosen).with_context(|| {
            format!(
                "LAYOUTLAB_LLD names {}, which cannot be run",
                chosen.display()
            )
        });
    }
    let found = which::which("ld.lld-22")
        .ok()
        .or_else(rust_lld)
        .or_else(|| which::which("ld.lld").ok());
    found.with_context(|| format!("no lld was found: {LLD_REMEDY}"))
}

fn rust_lld() -> Option<PathBuf> {
    let libraries = printed_by("rustc", &["--print", "target-libdir"])?;
    which::which(Path::new(libraries.trim_end()).with_file_name("bin/gcc-ld/ld.lld")).ok()
}

/// A folder that holds an `ld.lld`, if `-fuse-ld=lld` would find none on the `PATH`.
pub fn folder_to_find_lld() -> Option<PathBuf> {
    if which::which("ld.lld").is_ok() {
        return None;
    }
    let lld = lld().ok()?;
    // Debian's `ld.lld-22` is a link into a folder where it goes by its plain name.
    [lld.clone(), lld.canonicalize().ok()?]
        .into_iter()
        .filter_map(|path| Some(path.parent()?.to_owned()))
        .find(|folder| folder.join("ld.lld").exists())
}

pub fn printed_by(tool: impl AsRef<Path>, args: &[&str]) -> Option<String> {
    let output = Command::new(tool.as_ref())
        .args(args)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    output
        .status
        .success()
        .then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The first line of `TOOL --version` that holds a number.
pub fn version(tool: impl AsRef<Path>) -> Option<String> {
    let text = printed_by(tool, &["--version"])?;
    let line = text
        .lines()
        .find(|line| line.contains(|c: char| c.is_ascii_digit()))?;
    Some(line.trim().to_owned())
}

pub fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(script);
    command
}

/// Runs a command quietly. If it fails, the error holds its status and its last output.
pub fn run(command: Command, what: &str, timeout: Duration) -> Result<()> {
    run_into_log(command, what, timeout).map(drop)
}

/// The same, returning all that it printed.
pub fn log_of(command: Command, what: &str, timeout: Duration) -> Result<String> {
    let (mut log, mut bytes) = (run_into_log(command, what, timeout)?, Vec::new());
    log.rewind().and_then(|()| log.read_to_end(&mut bytes))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn run_into_log(mut command: Command, what: &str, timeout: Duration) -> Result<File> {
    let mut log = scratch_file()?;
    command
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log.try_clone()?);
    let status = probe::run(command, Mode::Supervised { timeout })
        .with_context(|| format!("{what} did not finish"))?;
    if !status.success() {
        bail!("{what} failed ({status}){}", last_words(&mut log));
    }
    Ok(log)
}

pub fn scratch_file() -> Result<File> {
    tempfile::tempfile().with_context(|| {
        format!(
            "cannot write in {}; set TMPDIR to another folder",
            std::env::temp_dir().display()
        )
    })
}

/// The end of a log, indented to follow a message; nothing if the log is empty.
pub fn last_words(log: &mut File) -> String {
    const BYTES: u64 = 4096;
    const LINES: usize = 15;
    let mut tail = Vec::new();
    let length = log.metadata().map_or(0, |metadata| metadata.len());
    // The failure matters more than its log, so an unreadable log counts as empty.
    let _ = log
        .seek(SeekFrom::Start(length.saturating_sub(BYTES)))
        .and_then(|_| log.read_to_end(&mut tail));
    let tail = String::from_utf8_lossy(&tail);
    let lines: Vec<_> = tail.trim_end().lines().collect();
    let last = &lines[lines.len().saturating_sub(LINES)..];
    last.iter()
        .map(|line| format!("\n  | {}", crate::text::printable(&line.replace('\t', " "))))
        .collect()
}
