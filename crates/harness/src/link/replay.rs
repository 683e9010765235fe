//! Repeats a captured link with other options.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{files, tools};

/// The folder inside lld's archive, named after the archive as lld was told to call it.
pub(super) const ARCHIVE_ROOT: &str = "link";
const ARGUMENTS: &str = "replay.txt";

/// Options that a replay sets for itself. With the build's own ordering gone, `input` stays
/// the baseline after a user has adopted an order.
const DROPPED_OPTIONS: &[&str] = &[
    "o ",
    "Map",
    "print-map",
    "dependency-file",
    "fatal-warnings",
    "time-trace",
    "symbol-ordering-file",
    "call-graph-ordering-file",
    "irpgo-profile",
    "bp-",
];

/// A link's inputs and arguments, unpacked from lld's reproduce archive.
pub(crate) struct Link {
    root: PathBuf,
    lld: PathBuf,
}

impl Link {
    /// The link that was unpacked into `folder` earlier.
    pub(crate) fn at(folder: &Path, lld: &Path) -> Self {
        Self {
            root: folder.join(ARCHIVE_ROOT),
            lld: lld.to_owned(),
        }
    }

    pub(super) fn unpack(archive: &Path, folder: &Path, lld: &Path) -> Result<Self> {
        files::reset_folder(folder)?;
        tar::Archive::new(BufReader::new(File::open(archive)?))
            .unpack(folder)
            .with_context(|| {
                format!("cannot unpack the captured link into {}", folder.display())
            })?;
        let link = Self::at(folder, lld);
        let arguments = fs::read(link.root.join("response.txt"))?;
        files::write_whole(&link.root.join(ARGUMENTS), for_replay(&arguments))?;
        Ok(link)
    }

    /// Makes `contents` a file of the link, and returns its name there. The replay runs
    /// under lld's `--chroot`, which would misread an absolute path.
    pub(crate) fn add_file(&self, name: &str, contents: &str) -> Result<String> {
        let name = format!("layoutlab-{name}");
        files::write_whole(&self.root.join(&name), contents)?;
        Ok(name)
    }

    /// The options by which the build itself named an order file; none if it did not.
    pub(crate) fn own_ordering(&self) -> Result<Vec<String>> {
        let arguments = fs::read(self.root.join("response.txt"))?;
        let arguments = String::from_utf8_lossy(&arguments);
        let ordering = arguments.lines().filter_map(|line| {
            let (option, file) = line.split_once([' ', '='])?;
            let names_order = option.starts_with('-') && option.ends_with("-ordering-file");
            names_order.then(|| format!("{option}={}", file.trim_matches('"')))
        });
        Ok(ordering.collect())
    }

    /// Debug sections are left out: they are never loaded, and valgrind 3.19 cannot read DWARF 5.
    pub(crate) fn replay(&self, options: &[String], output: &Path) -> Result<()> {
        let mut lld = Command::new(&self.lld);
        lld.current_dir(&self.root).arg(format!("@{ARGUMENTS}"));
        lld.args(["--strip-debug", "--no-warn-symbol-ordering"])
            .args(options)
            .arg("-o")
            .arg(output);
        tools::run(
            lld,
            &format!("relinking with {}", self.lld.display()),
            tools::GENEROUS_TIMEOUT,
        )
    }
}

/// lld writes each option, with its value, on a line of its own.
fn for_replay(arguments: &[u8]) -> Vec<u8> {
    let mut kept = Vec::new();
    for line in arguments.split_inclusive(|&byte| byte == b'\n') {
        let option = line
            .strip_prefix(b"--")
            .or_else(|| line.strip_prefix(b"-"))
            .unwrap_or_default();
        if DROPPED_OPTIONS
            .iter()
            .any(|name| option.starts_with(name.as_bytes()))
        {
            continue;
        }
        // lld cuts the slash off a run-time search path as if it were an input's, but it goes into the binary.
        let search_path = option
            .strip_prefix(b"rpath ")
            .map(|path| path.strip_prefix(b"\"").unwrap_or(path));
        match search_path.filter(|path| !path.starts_with(b"/") && !path.starts_with(b"$")) {
            Some(path) => kept.extend([&line[..line.len() - path.len()], b"/", path].concat()),
            None => kept.extend(line),
        }
    }
    kept
}
