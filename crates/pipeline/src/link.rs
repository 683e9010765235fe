//! Repeats a captured link with other options.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use host::{files, tools};

/// The folder inside lld's archive, named after the archive as lld was told to call it.
pub(crate) const ARCHIVE_ROOT: &str = "link";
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

    pub(crate) fn unpack(archive: &Path, folder: &Path, lld: &Path) -> Result<Self> {
        files::reset_folder(folder)?;
        tar::Archive::new(BufReader::new(File::open(archive)?))
            .unpack(folder)
            .with_context(|| {
                format!("cannot unpack the captured link into {}", folder.display())
            })?;
        let link = Self::at(folder, lld);
        let arguments = link.arguments()?;
        files::write_whole(&link.root.join(ARGUMENTS), for_replay(&arguments))?;
        Ok(link)
    }

    fn arguments(&self) -> Result<Vec<u8>> {
        let path = self.root.join("response.txt");
        fs::read(&path).with_context(|| {
            let path = path.display();
            format!("cannot read the captured link's {path}; --fresh captures it again")
        })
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
        let arguments = self.arguments()?;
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

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::mutation::mutated;

    const RESPONSE: &[u8] = b"--chroot .\n-o app\n--symbol-ordering-file \"my order\"\n\
        -rpath opt/lib\n-rpath \"$ORIGIN\"\n--Map=map\nmain.o\n";

    fn archive(response: &[u8]) -> Vec<u8> {
        let (mut builder, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_ustar());
        header.set_size(response.len() as u64);
        header.set_mode(0o644);
        let name = "link/response.txt";
        builder.append_data(&mut header, name, response).unwrap();
        builder.into_inner().unwrap()
    }

    #[test]
    fn a_damaged_capture_is_refused_or_replayed_without_its_output() {
        let root = tempfile::tempdir().unwrap();
        let (path, folder) = (root.path().join("link.tar"), root.path().join("unpacked"));
        let unpack = |bytes: Vec<u8>| {
            fs::write(&path, bytes).unwrap();
            let link = Link::unpack(&path, &folder, Path::new("lld"))?;
            anyhow::Ok((link.own_ordering()?, fs::read(link.root.join(ARGUMENTS))?))
        };
        let (ordering, kept) = unpack(archive(RESPONSE)).unwrap();
        assert_eq!(ordering, ["--symbol-ordering-file=my order"]);
        assert_eq!(
            kept,
            b"--chroot .\n-rpath /opt/lib\n-rpath \"$ORIGIN\"\nmain.o\n"
        );

        let (mut random, mut refused) = (ChaCha8Rng::seed_from_u64(1), 0);
        for _ in 0..100 {
            let (_, kept) = unpack(archive(&mutated(RESPONSE, &mut random))).unwrap();
            assert!(!(kept.split(|&byte| byte == b'\n')).any(|line| line.starts_with(b"-o ")));
            if let Err(error) = unpack(mutated(&archive(RESPONSE), &mut random)) {
                assert!(error.to_string().contains("captured link"), "{error}");
                refused += 1;
            }
        }
        assert!((10..100).contains(&refused), "{refused}");
    }
}
