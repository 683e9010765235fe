//! A tool's command as the build gave it, kept so that it can be given again.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use bstr::ByteSlice;
use probe::Process;
use serde::{Deserialize, Serialize};

/// The starts of the variables that linkers, their plugins and our advice read. The others may
/// hold secrets, and are not kept.
const VARIABLES: &[&str] = &[
    "CARGO_BIN_NAME=",
    "CARGO_BUILD_RUSTFLAGS=",
    "CARGO_CRATE_NAME=",
    "CARGO_ENCODED_RUSTFLAGS=",
    "COLLECT_",
    "COMPILER_PATH=",
    "GCC_",
    "GNUTARGET=",
    "LDEMULATION=",
    "LD_LIBRARY_PATH=",
    "LD_RUN_PATH=",
    "LIBRARY_PATH=",
    "PATH=",
    "PWD=",
    "RUSTFLAGS=",
    "SOURCE_DATE_EPOCH=",
];

/// Response files may name others, and even themselves.
const MOST_NESTING: u32 = 8;

/// Paths are `OsString`s, since serde refuses a `PathBuf` that is not UTF-8.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Invocation {
    pub tool: OsString,
    /// The name that it was called by, from which some tools learn what to be.
    pub called: OsString,
    /// With the contents of response files in their place.
    pub arguments: Vec<OsString>,
    pub folder: OsString,
    pub environment: Vec<(OsString, OsString)>,
}

impl Invocation {
    pub(crate) fn of(process: Process) -> io::Result<Self> {
        let mut words = process.words()?.into_iter();
        let (called, folder) = (words.next().unwrap_or_default(), process.folder()?);
        let setting = |entry: &OsString| {
            let entry = entry.as_bytes();
            VARIABLES
                .iter()
                .find(|start| entry.starts_with_str(start))?;
            let (name, value) = entry.split_once_str("=")?;
            Some((
                OsStr::from_bytes(name).into(),
                OsStr::from_bytes(value).into(),
            ))
        };
        Ok(Self {
            tool: process.executable()?.into(),
            called,
            arguments: expanded(words.collect(), &folder, 0),
            folder: folder.into(),
            environment: process.environment()?.iter().filter_map(setting).collect(),
        })
    }

    /// The tool in its folder and environment, as yet without arguments.
    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.tool);
        command
            .arg0(&self.called)
            .envs(self.environment.iter().cloned());
        // Maps and versions are read in English.
        command.env("LC_ALL", "C").env_remove("LLD_REPRODUCE");
        if self.folder().is_dir() {
            command.current_dir(self.folder());
        }
        command
    }

    pub(crate) fn folder(&self) -> &Path {
        Path::new(&self.folder)
    }

    /// What a path among the arguments leads to.
    pub(crate) fn path(&self, text: &[u8]) -> PathBuf {
        self.folder().join(OsStr::from_bytes(text))
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&OsStr> {
        let setting = self.environment.iter().find(|(known, _)| known == name);
        setting.map(|(_, value)| value.as_os_str())
    }
}

/// Where a path stands: in this argument, from this byte on.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Spot {
    pub argument: usize,
    pub start: usize,
}

impl Spot {
    pub(crate) fn text(self, arguments: &[OsString]) -> &[u8] {
        &arguments[self.argument].as_bytes()[self.start..]
    }

    pub(crate) fn replace(self, arguments: &mut [OsString], path: &Path) {
        let option = &arguments[self.argument].as_bytes()[..self.start];
        arguments[self.argument] =
            OsString::from_vec([option, path.as_os_str().as_bytes()].concat());
    }
}

/// A tool's name without its target and version: `ld.bfd` for `x86_64-linux-gnu-ld.bfd`, and
/// `strip` for `llvm-strip-22`.
pub(crate) fn plain_name(tool: &OsStr) -> String {
    let name = host::files::file_name(Path::new(tool));
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || "-.".contains(c));
    name.rsplit('-').next().unwrap_or(name).to_owned()
}

/// As the tools do, this leaves `@FILE` alone if there is no such file.
fn expanded(words: Vec<OsString>, folder: &Path, depth: u32) -> Vec<OsString> {
    let contents = |word: &OsString| {
        let path = folder.join(OsStr::from_bytes(word.as_bytes().strip_prefix(b"@")?));
        (depth < MOST_NESTING && path.is_file()).then(|| fs::read(path).ok())?
    };
    let expand = |word| match contents(&word) {
        Some(text) => expanded(read_response(&text), folder, depth + 1),
        None => vec![word],
    };
    words.into_iter().flat_map(expand).collect()
}

/// Unlike in a shell, a backslash acts between single quotes too, and `#` starts no comment.
fn read_response(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => word.get_or_insert_default().extend(bytes.next()),
            (_, Some(open)) if byte == open => quote = None,
            (b'"' | b'\'', None) => {
                word.get_or_insert_default();
                quote = Some(byte);
            }
            (_, None) if byte.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words
        .into_iter()
        .chain(word)
        .map(OsString::from_vec)
        .collect()
}

pub(crate) fn write_response(words: &[OsString]) -> Vec<u8> {
    let quoted = |word: &OsString| {
        let escaped = word.as_bytes().replace("\\", "\\\\").replace("\"", "\\\"");
        [b"\"", &escaped[..], b"\"\n"].concat()
    };
    words.iter().flat_map(quoted).collect()
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::mutation::mutated;

    const RESPONSE: &[u8] = b"-o 'my app' a\\ b.o\r\n\t\"c \\\"d\\\\.o\" '' #e \xff.o";

    #[test]
    fn any_words_survive_a_response_file() {
        let expected: [&[u8]; 7] = [
            b"-o",
            b"my app",
            b"a b.o",
            b"c \"d\\.o",
            b"",
            b"#e",
            b"\xff.o",
        ];
        assert_eq!(read_response(RESPONSE), expected.map(OsStr::from_bytes));
        let mut random = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..200 {
            let words = read_response(&mutated(RESPONSE, &mut random));
            assert_eq!(read_response(&write_response(&words)), words);
        }
    }

    #[test]
    fn a_response_file_that_names_itself_ends() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("loop"), "a.o @loop").unwrap();
        let words = expanded(vec!["@loop".into(), "@absent".into()], folder.path(), 0);
        assert_eq!(words[MOST_NESTING as usize..], ["@loop", "@absent"]);
    }

    #[test]
    fn tools_are_known_under_their_longer_names() {
        for (path, name) in [
            ("/usr/bin/x86_64-linux-gnu-ld.bfd", "ld.bfd"),
            ("ld.lld-22", "ld.lld"),
            ("rust-lld", "lld"),
            ("llvm-strip-22", "strip"),
            ("lld-link", "link"),
        ] {
            assert_eq!(plain_name(path.as_ref()), name);
        }
    }
}
