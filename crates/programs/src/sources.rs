//! Fetches a build's pinned sources from the Cargo registry into `sources/PACKAGE`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use host::{Watcher, files, tools};

use crate::program::Program;

pub fn fetch_sources(program: &Program, watcher: &dyn Watcher) -> Result<()> {
    let pins = &program.build.sources;
    if pins.is_empty() {
        return Ok(());
    }
    ensure!(
        program.build.is_copy,
        "`sources` are fetched into the cache; add `copy = true` under [build]"
    );
    vendor(pins, &program.folder, watcher)
}

/// Fetches packages, each at its exact version, into `folder`.
pub fn vendor(pins: &BTreeMap<String, String>, folder: &Path, watcher: &dyn Watcher) -> Result<()> {
    let dependencies: toml::Table = pins
        .iter()
        .map(|(package, version)| (package.clone(), format!("={version}").into()))
        .collect();
    // `cargo vendor` fetches what a package depends on, so this one exists only to depend.
    let wanted = format!(
        "[workspace]\n[package]\nname = \"pins\"\nedition = \"2024\"\n\
         [lib]\npath = \"none.rs\"\n[dependencies]\n{dependencies}"
    );
    let (pins_folder, sources) = (folder.join("pins"), folder.join("sources"));
    let fetched = sources.join(".fetched");
    if fs::read_to_string(&fetched).is_ok_and(|present| present == wanted) {
        return Ok(());
    }
    let _phase = watcher.begin("Fetching sources", 1);
    files::reset_folder(&pins_folder)?;
    files::reset_folder(&sources)?;
    files::write_whole(&pins_folder.join("Cargo.toml"), &wanted)?;
    let mut vendor = Command::new("cargo");
    vendor
        .current_dir(pins_folder)
        .args(["vendor", "--respect-source-config"])
        .arg(&sources);
    tools::run(
        vendor,
        "fetching the sources with `cargo vendor`",
        tools::GENEROUS_TIMEOUT,
    )?;
    files::write_whole(&fetched, wanted)
}
