//! The built-in data sets.

use std::path::Path;

use anyhow::{Context, Result};
use host::files;
use include_dir::{Dir, include_dir};

use crate::copies::update;
use crate::manifest;
use crate::program::Program;

static DATASETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/datasets");

/// The folders that hold a program to evaluate.
fn with_manifests() -> impl Iterator<Item = &'static Dir<'static>> {
    let has_manifest = |folder: &&Dir| folder.contains(folder.path().join(manifest::FILE_NAME));
    DATASETS.dirs().filter(has_manifest)
}

/// A built-in file, by its path under `datasets`.
pub fn text(path: &str) -> Result<&'static str> {
    let text = DATASETS.get_file(path).and_then(|it| it.contents_utf8());
    text.with_context(|| format!("the data sets have no text file {path}"))
}

pub fn names() -> Vec<String> {
    with_manifests()
        .map(|dataset| files::file_name(dataset.path()))
        .collect()
}

/// Unpacks the built-in data set of that name into the cache, if there is one.
pub fn unpack(name: &str) -> Result<Option<Program>> {
    let Some(dataset) =
        with_manifests().find(|dataset| dataset.path().as_os_str().eq_ignore_ascii_case(name))
    else {
        return Ok(None);
    };
    let programs = files::cache_folder()?.join("programs");
    let mut pending = vec![dataset];
    while let Some(folder) = pending.pop() {
        pending.extend(folder.dirs());
        for file in folder.files() {
            update(&programs.join(file.path()), file.contents())?;
        }
    }
    program_in(dataset, &programs).map(Some)
}

/// Changes whenever a file of the built-in data set does.
pub fn digest(name: &str) -> String {
    let mut contents = Vec::new();
    let mut pending = Vec::from_iter(DATASETS.get_dir(name));
    while let Some(folder) = pending.pop() {
        pending.extend(folder.dirs());
        contents.extend(folder.files().map(|file| (file.path(), file.contents())));
    }
    files::digest(contents)
}

fn program_in(dataset: &Dir, programs: &Path) -> Result<Program> {
    let text = dataset
        .get_file(dataset.path().join(manifest::FILE_NAME))
        .and_then(|file| file.contents_utf8())
        .context("the data set has no manifest")?;
    manifest::parse(
        text,
        &files::file_name(dataset.path()),
        programs.join(dataset.path()),
    )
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
    fn every_data_set_is_tested_on_other_workloads_than_it_is_trained_on() {
        assert!(names().contains(&"clang-bootstrap".to_owned()));
        for dataset in with_manifests() {
            let program = program_in(dataset, Path::new("")).unwrap();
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
                assert_ne!(
                    (&test.args, &test.stdin),
                    (&train.args, &train.stdin),
                    "{}",
                    test.name
                );
            }
        }
    }
}
