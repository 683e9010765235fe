//! Sorts a linker's arguments by what a replay does with them.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Output,
    /// Without these, `input` stays the baseline after a user has adopted an order.
    Ordering,
    Stripping,
    /// A replay would overwrite the user's, as it would the files of `Dropped`.
    Map,
    Dropped,
    Script,
    Library,
    LibraryFolder,
    VersionScript,
    Soname,
    /// Its value is no file, even if a file has that name.
    Text,
    Other,
}

/// Each purpose's options: those that take a value, and those that need none.
const OPTIONS: &[(Purpose, &[&str], &[&str])] = &[
    (Purpose::Output, &["o", "output"], &[]),
    (
        Purpose::Ordering,
        &[
            "symbol-ordering-file",
            "call-graph-ordering-file",
            "section-ordering-file",
        ],
        &[],
    ),
    (
        Purpose::Stripping,
        &["retain-symbols-file"],
        &["s", "strip-all", "S", "strip-debug", "x", "discard-all"],
    ),
    (Purpose::Map, &["Map"], &["M", "print-map"]),
    (
        Purpose::Dropped,
        &[
            "dependency-file",
            "reproduce",
            "why-extract",
            "print-archive-stats",
            "print-symbol-order",
            "irpgo-profile",
            "bp-startup-sort",
            "bp-compression-sort",
            "flavor",
            "thread-count",
        ],
        &[
            "cref",
            "fatal-warnings",
            "time-trace",
            "save-temps",
            "bp-compression-sort-startup-functions",
            "no-fork",
            "fork",
        ],
    ),
    (Purpose::Script, &["T", "script"], &[]),
    (Purpose::Library, &["l", "library"], &[]),
    (Purpose::LibraryFolder, &["L", "library-path"], &[]),
    (Purpose::VersionScript, &["version-script"], &[]),
    (Purpose::Soname, &["soname", "h"], &[]),
    (
        Purpose::Text,
        &[
            "rpath",
            "dynamic-linker",
            "e",
            "entry",
            "u",
            "undefined",
            "z",
            "m",
            "mllvm",
            "wrap",
            "defsym",
            "exclude-libs",
        ],
        &[],
    ),
];

/// An option with its value, or an input.
pub(crate) struct Item<'a> {
    pub purpose: Purpose,
    /// One, or two if the value stands apart.
    pub words: &'a [OsString],
    /// The index of the last word among all arguments.
    pub last: usize,
    /// The end of the last word.
    pub value: &'a [u8],
}

pub(crate) fn items(arguments: &[OsString]) -> Vec<Item<'_>> {
    let (mut items, mut first) = (Vec::new(), 0);
    while let Some(word) = arguments.get(first) {
        let (purpose, joined) = meaning(word);
        let last = (first + usize::from(joined.is_none())).min(arguments.len() - 1);
        items.push(Item {
            purpose,
            words: &arguments[first..=last],
            last,
            value: joined.unwrap_or(arguments[last].as_bytes()),
        });
        first = last + 1;
    }
    items
}

/// The value is `None` if it is the next word.
fn meaning(word: &OsStr) -> (Purpose, Option<&[u8]>) {
    let word = word.as_bytes();
    let Some(option) = word.strip_prefix(b"--").or_else(|| word.strip_prefix(b"-")) else {
        return (Purpose::Other, Some(word));
    };
    let (name, value) = match option.split_once_str("=") {
        Some((name, value)) => (name, Some(value)),
        None => (option, None),
    };
    let is_among = |names: &[&str]| names.iter().any(|known| known.as_bytes() == name);
    for &(purpose, with_value, without) in OPTIONS {
        if is_among(with_value) {
            return (purpose, value);
        } else if is_among(without) {
            return (purpose, Some(b""));
        }
    }
    // `-Ttext=` and its kin set addresses.
    match word {
        [b'-', b'l', value @ ..] => (Purpose::Library, Some(value)),
        [b'-', b'L', value @ ..] => (Purpose::LibraryFolder, Some(value)),
        [b'-', b'T', script @ ..] if value.is_none() => (Purpose::Script, Some(script)),
        _ => (Purpose::Other, Some(word)),
    }
}

#[cfg(test)]
mod tests {
    use super::Purpose::*;
    use super::*;

    #[test]
    fn an_option_is_known_in_each_spelling_and_a_value_is_never_an_option() {
        let line = "-o -s -Map=m --Map m -shared -soname -x -lz -L lib -Tf.ld -Ttext=0 --time-trace a.o -o";
        let arguments = Vec::from_iter(line.split(' ').map(OsString::from));
        let found = items(&arguments).into_iter();
        let found = Vec::from_iter(found.map(|it| (it.purpose, it.value.to_str().unwrap())));
        let expected = [
            (Output, "-s"),
            (Map, "m"),
            (Map, "m"),
            (Other, "-shared"),
            (Soname, "-x"),
            (Library, "z"),
            (LibraryFolder, "lib"),
            (Script, "f.ld"),
            (Other, "-Ttext=0"),
            (Dropped, ""),
            (Other, "a.o"),
            (Output, "-o"),
        ];
        assert_eq!(found, expected);
    }
}
