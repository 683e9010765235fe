//! libtool leaves a script where the program is expected, and the program in `.libs` beside it.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use programs::Program;

const FOLDER: &str = ".libs";
const SEARCH_PATH: &str = "LD_LIBRARY_PATH";

/// The script that `file` is, or that belongs to it.
pub(crate) fn wrapper_of(file: &Path) -> Option<PathBuf> {
    let script = match file.parent().filter(|folder| folder.ends_with(FOLDER)) {
        Some(folder) => folder.with_file_name(file.file_name()?),
        None => file.to_owned(),
    };
    let mut start = Vec::new();
    let text = script.is_file().then(|| File::open(&script))?.ok()?;
    text.take(1024).read_to_end(&mut start).ok()?;
    let is_wrapper = start.starts_with(b"#!") && start.contains_str("temporary wrapper script for");
    is_wrapper.then_some(script)
}

/// The file that `make` knows a library by: `libfoo.la` for `.libs/libfoo.so.1.2`.
pub(super) fn archive_of(library: &Path) -> Option<PathBuf> {
    let folder = library.parent().filter(|folder| folder.ends_with(FOLDER))?;
    let (stem, _) = library.file_name()?.to_str()?.split_once(".so")?;
    Some(folder.with_file_name(format!("{stem}.la")))
}

pub(super) fn program_of(script: &Path) -> PathBuf {
    script
        .with_file_name(FOLDER)
        .join(script.file_name().unwrap_or_default())
}

/// Names the real programs, and lets the workloads find the libraries that are not installed yet.
pub(super) fn unwrap(program: &mut Program) {
    let mut folders = Vec::new();
    for image in &mut program.build.images {
        if let Some(script) = wrapper_of(&program.folder.join(&image)) {
            if script == program.folder.join(&image) {
                *image = program_of(image);
            }
            folders.extend(library_folders(&script));
        }
    }
    if folders.is_empty() {
        return;
    }
    for workload in program.workloads_mut() {
        let own = workload
            .env
            .remove(SEARCH_PATH)
            .or_else(|| std::env::var(SEARCH_PATH).ok());
        let all = Vec::from_iter(
            folders
                .iter()
                .cloned()
                .chain(own.filter(|it| !it.is_empty())),
        );
        workload.env.insert(SEARCH_PATH.into(), all.join(":"));
    }
}

/// The script sets the search path, or else has a command that links with the folders as run paths.
fn library_folders(script: &Path) -> Vec<String> {
    let text = fs::read(script).unwrap_or_default();
    let text = text.to_str_lossy();
    let setting = |name: &str| {
        text.lines()
            .filter_map(|line| line.trim().strip_prefix(name))
            .collect::<Vec<_>>()
    };
    let searched = setting("LD_LIBRARY_PATH=\"")
        .into_iter()
        .flat_map(|value| value.split(':'));
    let linked = setting("relink_command=\"")
        .into_iter()
        .flat_map(|value| value.split([' ', ',', ')']));
    let is_built = |folder: &&str| folder.starts_with('/') && folder.ends_with(FOLDER);
    searched
        .chain(linked)
        .filter(is_built)
        .map(str::to_owned)
        .collect()
}
