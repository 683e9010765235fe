//! A digest of what a workload reads, so that a rerun notices an edited input.
//!
//! The inputs are the declared ones, and whatever file or folder a word of the
//! workload's arguments or scripts names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use host::{files, tools};
use walkdir::WalkDir;

use crate::program::Program;
use crate::workload::Workload;

/// A folder with more entries than this is taken to have changed.
const MOST_ENTRIES: usize = 200_000;

/// By workload name, a digest of what it reads.
#[derive(Hash)]
pub struct Inputs(BTreeMap<String, String>);

impl Inputs {
    /// To be taken after the build, which may make files that workloads read. What layoutlab
    /// itself writes, in the cache and in `out`, does not count.
    pub fn new(program: &Program, out: Option<&Path>) -> Result<Self> {
        let cache = files::cache_folder()?;
        let ours = Vec::from_iter(out.into_iter().chain([cache.as_path()]));
        let libraries = Vec::from_iter(program.built_images().map(|it| digest_libraries(&it)));
        let digest = |workload: &Workload| {
            let digest = files::digest((digest_inputs(workload, &ours), &libraries));
            (workload.name.clone(), digest)
        };
        Ok(Self(program.workloads().map(digest).collect()))
    }

    /// # Panics
    /// If the workload is not one of the program's.
    pub fn of(&self, workload: &Workload) -> &str {
        &self.0[&workload.name]
    }
}

fn digest_inputs(workload: &Workload, ours: &[&Path]) -> String {
    let contents: Vec<_> = named_paths(workload)
        .iter()
        .filter_map(|path| match path.metadata().ok()? {
            named if named.is_file() => files::digest_file(path).ok(),
            named if named.is_dir() => Some(digest_listing(path, ours)),
            _ => None,
        })
        .collect();
    let Workload {
        name,
        folder,
        args,
        driver,
        setup,
        stdin,
        env,
        status,
        outputs,
        server,
        ..
    } = workload;
    files::digest((
        name, folder, args, driver, setup, stdin, env, status, outputs, server, contents,
    ))
}

/// Changes when one of the shared libraries that `binary` loads at its start does.
fn digest_libraries(binary: &Path) -> String {
    let listing = tools::printed_by("ldd", &[&binary.to_string_lossy()]).unwrap_or_default();
    let paths = listing
        .lines()
        .filter_map(|line| Some(line.split_once(" => ")?.1.rsplit_once(" (")?.0));
    files::digest(Vec::from_iter(
        paths.map(|path| files::digest_file(Path::new(path)).ok()),
    ))
}

fn named_paths(workload: &Workload) -> BTreeSet<PathBuf> {
    let load = workload.server.iter().flat_map(|server| &server.load);
    let scripts = workload.driver.iter().chain(&workload.setup).chain(load);
    let script_words = scripts.flat_map(|script| shell_words::split(script).unwrap_or_default());
    let args = workload
        .args
        .iter()
        .map(|arg| arg.to_string_lossy().into_owned());
    let words = args.chain(script_words).flat_map(|word| {
        // `--config=FILE`, `@FILE` and `<FILE` name a file too.
        let value = word
            .rsplit(['=', '@', '<'])
            .next()
            .unwrap_or_default()
            .to_owned();
        [word, value]
    });
    words
        .filter(|word| !word.is_empty())
        .map(PathBuf::from)
        .chain(workload.stdin.iter().chain(&workload.inputs).cloned())
        .filter(|path| !workload.outputs.contains(path))
        .filter_map(|path| workload.folder.join(path).canonicalize().ok())
        .collect()
}

fn digest_listing(folder: &Path, ours: &[&Path]) -> String {
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
    let entries: Vec<_> = walk
        .filter_entry(|entry| !ours.contains(&entry.path()) && entry.file_name() != ".git")
        .take(MOST_ENTRIES)
        .flatten()
        .collect();
    if entries.len() == MOST_ENTRIES {
        return files::digest(SystemTime::now());
    }
    let listing = entries
        .iter()
        .filter(|entry| entry.file_type().is_file())
        .filter_map(|entry| {
            let metadata = entry.metadata().ok()?;
            Some((entry.path(), metadata.len(), metadata.modified().ok()?))
        });
    files::digest(listing.collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_digest_follows_named_files_and_ignores_our_own() {
        let root = tempfile::tempdir().unwrap();
        let root = root.path().canonicalize().unwrap();
        let out = root.join("tree/out");
        fs::create_dir_all(&out).unwrap();
        let args = vec!["--config=settings".into(), "tree".into()];
        let workload = Workload::new("w".into(), &root, args, Duration::MAX);
        let after_writing = |file: &str, text: &str| {
            fs::write(root.join(file), text).unwrap();
            digest_inputs(&workload, &[&out])
        };
        let first = after_writing("settings", "a");
        assert_eq!(first, after_writing("unrelated", "a"));
        assert_eq!(first, after_writing("tree/out/results.csv", "a"));
        let edited = after_writing("settings", "b");
        assert_ne!(first, edited);
        assert_ne!(edited, after_writing("tree/new", "a"));
    }
}
