//! What a build does to a file after linking it, and doing the same to another layout.
//!
//! Files are followed by their contents, so copying and renaming need no watching. Say the linker
//! writes a file with the digest A, `objcopy` reads A and writes B, and the build ends with B under
//! any name. Then that link and that `objcopy` made it.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use bstr::ByteSlice;
use host::{files, tools};
use serde::{Deserialize, Serialize};

use super::invocation::{Invocation, Spot, plain_name};

pub(crate) const EDITORS: [&str; 4] = ["strip", "objcopy", "patchelf", "chrpath"];
/// The starts of the options whose value may look like a file, and goes into the output as text.
const TEXT_OPTIONS: [&str; 4] = ["--set-", "--add-needed", "--add-rpath", "--re"];
const OUTPUT_OPTIONS: [&str; 3] = ["-o", "--output", "-f"];

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Edit {
    invocation: Invocation,
    files: Vec<Operand>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Operand {
    spot: Spot,
    /// Whether what is written here may come from another file.
    is_output: bool,
    before: Option<State>,
    /// The new digest, if the tool wrote the file.
    after: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct State {
    digest: String,
    modified: SystemTime,
    /// The inode and its date, which show a write that keeps the contents or the date of the file.
    change: (u64, i64, i64),
}

/// The edits between a link and the build's file.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Edits {
    linked: String,
    built: String,
    steps: Vec<Edit>,
}

/// Debug information that the build keeps in a file of its own.
pub struct DebugFile {
    /// Where the build wrote its own.
    pub original: PathBuf,
    pub ours: PathBuf,
}

impl State {
    fn of(path: &Path) -> Option<Self> {
        let file = path.metadata().ok().filter(fs::Metadata::is_file)?;
        Some(Self {
            digest: files::digest_file(path).ok()?,
            modified: file.modified().ok()?,
            change: (file.ino(), file.ctime(), file.ctime_nsec()),
        })
    }
}

impl Edit {
    pub(crate) fn begin(invocation: Invocation) -> Self {
        let (arguments, mut files) = (&invocation.arguments, Vec::new());
        let copies = plain_name(&invocation.called) == "objcopy";
        let mut previous = &b""[..];
        for (argument, word) in arguments.iter().map(|it| it.as_bytes()).enumerate() {
            let (option, start) = match word {
                [b'-', b'o', _, ..] => (&word[..2], 2),
                _ if !word.starts_with(b"-") && !word.contains(&b'=') => (previous, 0),
                _ if invocation.path(word).is_file() => (previous, 0),
                _ => word
                    .rfind_byte(b'=')
                    .map_or((word, word.len()), |at| (&word[..at], at + 1)),
            };
            let is_text = TEXT_OPTIONS
                .iter()
                .any(|start| option.starts_with_str(start));
            // After `--option=value`, the next word is no value.
            previous = if word.contains(&b'=') { b"" } else { word };
            if start < word.len() && (!is_text || argument + 1 == arguments.len()) {
                files.push(Operand {
                    spot: Spot { argument, start },
                    is_output: copies || OUTPUT_OPTIONS.iter().any(|it| it.as_bytes() == option),
                    before: State::of(&invocation.path(&word[start..])),
                    after: None,
                });
            }
        }
        Self { invocation, files }
    }

    pub(crate) fn end(mut self) -> Self {
        for file in &mut self.files {
            let now = State::of(
                &self
                    .invocation
                    .path(file.spot.text(&self.invocation.arguments)),
            );
            file.after = now
                .filter(|now| Some(now) != file.before.as_ref())
                .map(|now| now.digest);
        }
        self.files
            .retain(|file| file.before.is_some() || file.after.is_some());
        self
    }

    fn path(&self, file: &Operand) -> PathBuf {
        self.invocation
            .path(file.spot.text(&self.invocation.arguments))
    }

    /// The files that it wrote from any that `is_known`, with their new digests.
    fn derived(&self, is_known: impl Fn(&str) -> bool) -> Vec<(&Operand, &str)> {
        let was_known =
            |file: &Operand| file.before.as_ref().is_some_and(|it| is_known(&it.digest));
        let reads_known = self.files.iter().any(was_known);
        let written = self
            .files
            .iter()
            .filter_map(|file| Some((file, file.after.as_deref()?)));
        written
            .filter(|(file, _)| was_known(file) || (file.is_output && reads_known))
            .collect()
    }

    fn writes_debug_file(&self, file: &Operand) -> bool {
        let arguments = &self.invocation.arguments;
        let follows_f = file.spot.argument > 0 && arguments[file.spot.argument - 1] == "-f";
        follows_f || arguments.iter().any(|word| word == "--only-keep-debug")
    }
}

impl Edits {
    /// Those of `all` that lead from the digest `linked` to `built`. `None` if none do, or if one
    /// takes in a file that is younger than the link: a signature, say, that would have to change.
    pub(crate) fn between(
        linked: &str,
        linked_at: SystemTime,
        built: &str,
        all: &[Edit],
    ) -> Option<Self> {
        let (mut known, mut relevant) = (HashSet::from([linked]), Vec::new());
        for edit in all {
            let derived = edit.derived(|digest| known.contains(digest));
            known.extend(derived.iter().map(|&(_, digest)| digest));
            relevant.push((edit, derived));
        }
        let (mut wanted, mut steps) = (HashSet::from([*known.get(built)?]), Vec::new());
        for (edit, derived) in relevant.into_iter().rev() {
            let is_wanted = |&(file, digest): &(_, &str)| {
                wanted.contains(digest) || edit.writes_debug_file(file)
            };
            if !derived.iter().any(is_wanted) {
                continue;
            }
            for (file, state) in edit
                .files
                .iter()
                .filter_map(|it| Some((it, it.before.as_ref()?)))
            {
                if known.contains(&*state.digest) {
                    wanted.insert(&state.digest);
                } else if file.after.is_none() && state.modified > linked_at {
                    return None;
                }
            }
            steps.insert(0, edit.clone());
        }
        Some(Self {
            linked: linked.into(),
            built: built.into(),
            steps,
        })
    }

    /// Each tool once.
    pub(crate) fn tools(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        let names = self
            .steps
            .iter()
            .map(|edit| plain_name(&edit.invocation.called));
        names.filter(|name| seen.insert(name.clone())).collect()
    }

    /// Returns what `linked` has become. The tools get only copies in `scratch`, under the
    /// originals' names, since a debug link holds the name.
    pub(crate) fn repeat(
        &self,
        linked: &Path,
        scratch: &Path,
    ) -> Result<(PathBuf, Vec<DebugFile>)> {
        let mut ours = HashMap::from([(self.linked.as_str(), linked.to_owned())]);
        let mut debug_files: Vec<(&str, PathBuf)> = Vec::new();
        for (number, edit) in self.steps.iter().enumerate() {
            let copy_of = |file: &Operand| {
                let path = edit.path(file);
                let folder = scratch.join(format!("{number}-{}", files::digest(&path)));
                folder.join(path.file_name().unwrap_or_default())
            };
            let mut arguments: Vec<OsString> = edit.invocation.arguments.clone();
            for file in &edit.files {
                let (original, copy) = (edit.path(file), copy_of(file));
                files::create_folder(&copy.with_file_name(""))?;
                let known = file.before.as_ref().and_then(|it| ours.get(&*it.digest));
                if let Some(source) = known.or(original.is_file().then_some(&original)) {
                    fs::copy(source, &copy)
                        .with_context(|| format!("cannot write {}", copy.display()))?;
                }
                file.spot.replace(&mut arguments, &copy);
            }
            let mut command = edit.invocation.command();
            command.args(arguments);
            let what = format!(
                "repeating the build's {}",
                plain_name(&edit.invocation.called)
            );
            tools::run(command, &what, tools::GENEROUS_TIMEOUT)?;
            for (file, digest) in edit.derived(|digest| ours.contains_key(digest)) {
                ours.insert(digest, copy_of(file));
                let before = file.before.as_ref().map(|it| &*it.digest);
                match debug_files
                    .iter_mut()
                    .find(|(known, _)| Some(*known) == before)
                {
                    Some((known, _)) => *known = digest,
                    None if edit.writes_debug_file(file) => {
                        debug_files.push((digest, edit.path(file)))
                    }
                    None => {}
                }
            }
        }
        let ours_of = |digest: &str| {
            ours.get(digest)
                .cloned()
                .context("an edit's result is missing")
        };
        let debug_file = |(digest, original)| {
            Ok(DebugFile {
                original,
                ours: ours_of(digest)?,
            })
        };
        let debug_files = debug_files
            .into_iter()
            .map(debug_file)
            .collect::<Result<_>>()?;
        Ok((ours_of(&self.built)?, debug_files))
    }
}
