//! A program to evaluate: how it is built, and the workloads that it runs.

pub(crate) mod datasets;
pub(crate) mod manifest;
mod sources;
mod workload;
mod workload_inputs;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

pub(crate) use sources::fetch_sources;
pub(crate) use workload::{DEFAULT_TIMEOUT_SECONDS, Streams, Workload};
pub(crate) use workload_inputs::{digest_inputs, digest_libraries};

use crate::tools;

pub(crate) struct Program {
    pub name: String,
    pub description: Option<String>,
    /// Where the build and the workloads run.
    pub folder: PathBuf,
    pub build: Build,
    /// Functions that must get no breakpoint.
    pub skip: Vec<String>,
    /// Whether workloads may run side by side while nothing is being timed.
    pub parallel: bool,
    pub train: Vec<Workload>,
    pub test: Vec<Workload>,
    /// Run on every layout to compare behaviour; never recorded or timed.
    pub checks: Vec<Workload>,
}

pub(crate) struct Build {
    pub command: String,
    pub binary: PathBuf,
    pub timeout: Duration,
    /// Programs that the build needs on the `PATH`.
    pub requires: Vec<String>,
    /// Packages of the Cargo registry, and their exact versions.
    pub sources: BTreeMap<String, String>,
    /// Whether the build runs in a copy inside the cache, rather than in the user's own folder.
    pub is_copy: bool,
}

impl Build {
    pub(crate) fn new(command: String, binary: PathBuf) -> Self {
        Self {
            command,
            binary,
            timeout: tools::GENEROUS_TIMEOUT,
            requires: Vec::new(),
            sources: BTreeMap::new(),
            is_copy: false,
        }
    }
}

impl Program {
    /// Keeps the workloads marked `quick`, in each list that marks any.
    pub(crate) fn keep_quick_workloads(&mut self) {
        for list in [&mut self.train, &mut self.test, &mut self.checks] {
            if list.iter().any(|workload| workload.quick) {
                list.retain(|workload| workload.quick);
            }
        }
    }

    pub(crate) fn workloads(&self) -> impl Iterator<Item = &Workload> {
        self.train.iter().chain(&self.test).chain(&self.checks)
    }
}

/// Splits a line into arguments as a shell would, but refuses what only a real shell could do.
pub(crate) fn split_arguments(line: &str) -> anyhow::Result<Vec<String>> {
    let words = shell_words::split(line)?;
    let is_operator = |word: &&String| ["<", ">", ">>", "2>", "|", "&&"].contains(&word.as_str());
    let is_unquoted = |word: &&String| line.split_whitespace().any(|typed| typed == *word);
    if let Some(operator) = words.iter().filter(is_operator).find(is_unquoted) {
        anyhow::bail!(
            "no shell runs these arguments; quote `{operator}` if the program should get it, or use \
             `stdin` or `driver` in a manifest"
        );
    }
    Ok(words)
}

/// A name made fit to be part of a file's name.
pub(crate) fn file_stem_for(name: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_+".contains(c);
    let stem: String = name
        .chars()
        .take(64)
        .map(|c| if is_plain(c) { c } else { '_' })
        .collect();
    let stem = stem.trim_start_matches('-');
    if stem == name {
        return name.to_owned();
    }
    // The digest keeps apart two names that differ only in what was replaced.
    format!("{stem}-{}", &crate::files::digest(name)[..6])
}

#[cfg(test)]
mod tests {
    use super::file_stem_for;

    #[test]
    fn awkward_names_become_distinct_plain_stems() {
        assert_eq!(file_stem_for("c-O2"), "c-O2");
        assert_ne!(file_stem_for("a b"), file_stem_for("a/b"));
        assert!(!file_stem_for("../../etc").contains(['/', '.']));
        assert!(file_stem_for("--version").starts_with("version-"));
    }
}
