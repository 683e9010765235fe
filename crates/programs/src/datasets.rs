//! The built-in data sets.

use std::path::PathBuf;

use anyhow::{Context, Result};
use host::files;
use include_dir::{Dir, File, include_dir};

use crate::copies::update;
use crate::manifest;
use crate::program::Program;

static DATASETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/datasets");

/// How the names of further data sets in a folder end: for runs of a second or more, and for a build
/// with shared libraries.
const VARIANTS: [&str; 2] = ["-long", "-shared"];

/// A built-in program: its name, its folder and its manifest.
struct Dataset(String, &'static Dir<'static>, &'static File<'static>);

fn all() -> impl Iterator<Item = Dataset> {
    let in_folder = |folder: &'static Dir| {
        folder.files().filter_map(move |file| {
            let name = match files::file_name(file.path()) {
                name if name == manifest::FILE_NAME => files::file_name(folder.path()),
                name => name
                    .strip_suffix(".toml")
                    .filter(|stem| VARIANTS.iter().any(|end| stem.ends_with(end)))?
                    .to_owned(),
            };
            Some(Dataset(name, folder, file))
        })
    };
    DATASETS.dirs().flat_map(in_folder)
}

fn find(name: &str) -> Option<Dataset> {
    all().find(|Dataset(own, ..)| own.eq_ignore_ascii_case(name))
}

/// A built-in file, by its path under `datasets`.
pub fn text(path: &str) -> Result<&'static str> {
    let text = DATASETS.get_file(path).and_then(|it| it.contents_utf8());
    text.with_context(|| format!("the data sets have no text file {path}"))
}

pub fn names() -> Vec<String> {
    all().map(|Dataset(name, ..)| name).collect()
}

/// Unpacks the built-in data set of that name into the cache, if there is one.
pub fn unpack(name: &str) -> Result<Option<Program>> {
    let Some(dataset @ Dataset(_, top, _)) = find(name) else {
        return Ok(None);
    };
    let home = files::cache_folder()?.join("programs").join(&dataset.0);
    let mut pending = vec![top];
    while let Some(folder) = pending.pop() {
        pending.extend(folder.dirs());
        for file in folder.files() {
            update(
                &home.join(file.path().strip_prefix(top.path())?),
                file.contents(),
            )?;
        }
    }
    dataset.program_in(home).map(Some)
}

/// Changes whenever a file of the built-in data set does.
pub fn digest(name: &str) -> String {
    let mut contents = Vec::new();
    let mut pending = Vec::from_iter(find(name).map(|Dataset(_, folder, _)| folder));
    while let Some(folder) = pending.pop() {
        pending.extend(folder.dirs());
        contents.extend(folder.files().map(|file| (file.path(), file.contents())));
    }
    files::digest(contents)
}

impl Dataset {
    fn program_in(&self, home: PathBuf) -> Result<Program> {
        let Self(name, _, file) = self;
        let text = file.contents_utf8().context("the manifest is not UTF-8")?;
        manifest::parse(text, name, home)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn validation_trains_like_clang_bootstrap_and_shares_no_test_with_it() {
        let [main, validation] = ["layoutlab", "validation"].map(|name| {
            let text = text(&format!("clang-bootstrap/{name}.toml")).unwrap();
            manifest::parse(text, name, "".into()).unwrap()
        });
        let arguments =
            |list: &[crate::Workload]| Vec::from_iter(list.iter().map(|it| it.args.clone()));
        assert_eq!(arguments(&main.train), arguments(&validation.train));
        assert!(
            arguments(&main.test)
                .iter()
                .all(|it| !arguments(&validation.test).contains(it))
        );
    }

    #[test]
    fn clang_shared_runs_what_clang_bootstrap_does() {
        let [whole, shared] = ["clang-bootstrap", "clang-shared"].map(|name| {
            let program = find(name).unwrap().program_in(PathBuf::new()).unwrap();
            [program.train, program.test]
                .map(|list| Vec::from_iter(list.into_iter().map(|it| it.args)))
        });
        assert_eq!(whole, shared);
    }

    #[test]
    fn every_data_set_is_tested_on_other_workloads_than_it_is_trained_on() {
        assert!(names().contains(&"clang-bootstrap".to_owned()));
        for dataset in all() {
            let program = dataset.program_in(PathBuf::new()).unwrap();
            assert!(
                program.build.is_copy && !program.test.is_empty(),
                "{}",
                program.name
            );
            for (test, train) in program
                .test
                .iter()
                .flat_map(|a| program.train.iter().map(move |b| (a, b)))
            {
                let work = |it: &crate::Workload| files::digest((&it.args, &it.stdin, &it.server));
                assert_ne!(work(test), work(train), "{}", test.name);
            }
        }
    }
}
