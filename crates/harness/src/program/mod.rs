//! A program to evaluate: how it is built, and the workloads that it runs.

pub(crate) mod datasets;
pub(crate) mod manifest;
mod sources;
mod workload;
mod workload_inputs;

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail, ensure};

pub(crate) use sources::fetch_sources;
#[cfg(feature = "llvm")]
pub(crate) use sources::vendor;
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
    pub(crate) fn check_tools(&self) -> Result<()> {
        if let Some(tool) = self
            .build
            .requires
            .iter()
            .find(|tool| which::which(tool).is_err())
        {
            bail!(
                "{} needs {tool}, which is not on the PATH; install it (in layoutlab's own checkout, \
             scripts/setup does)",
                self.name
            );
        }
        Ok(())
    }

    /// The build, with an lld on its `PATH`.
    pub(crate) fn build_command(&self) -> Result<Command> {
        let mut command = tools::shell(&self.build.command);
        command.current_dir(&self.folder);
        if let Some(folder) = tools::folder_to_find_lld() {
            let path = env::var_os("PATH").unwrap_or_default();
            let folders = env::split_paths(&path).chain([folder]);
            command.env("PATH", env::join_paths(folders)?);
        }
        Ok(command)
    }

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

/// A built-in name goes before a file of that name, which may well be the program itself.
pub(crate) fn find(name: &Path) -> Result<Program> {
    if let Some(program) = datasets::unpack(&name.to_string_lossy())? {
        return Ok(program);
    }
    ensure!(
        name.exists(),
        "{} is neither a manifest nor a built-in data set ({})",
        name.display(),
        datasets::names().join(", ")
    );
    manifest::read(name)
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
