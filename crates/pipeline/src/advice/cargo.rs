//! How to give Cargo more flags without losing those that it has.
//!
//! Cargo takes its rustflags from one source alone: the environment, else all the `[target]` tables
//! that match, else `[build]`. So a new `[target]` table joins any others, and must repeat the
//! flags of `[build]` if those were in use.

use std::fs;
use std::iter::{once, zip};
use std::path::{Path, PathBuf};

use crate::link::Captured;
use crate::link::invocation::Invocation;

/// Always true for us, and spelt so that no project is likely to have this table already.
const TABLE: &str = r#"[target.'cfg(all(target_os = "linux"))']"#;

/// An instruction, and the text to add.
pub(super) fn adding(
    link: &Captured,
    link_flags: &[String],
    is_stripped: bool,
) -> (String, String) {
    let mut flags = Vec::from_iter(link_flags.iter().map(|flag| format!("-Clink-arg={flag}")));
    // Turning `strip` off in the profile would change every symbol's hash.
    flags.extend(is_stripped.then(|| "-Cstrip=none".to_owned()));
    let caveat = match is_stripped {
        true => " (it keeps the symbols for `verify`, so strip the file afterwards)",
        false => "",
    };
    let variable = |name| {
        link.invocation
            .variable(name)
            .map(|value| value.to_string_lossy())
    };
    let own = match (variable("CARGO_ENCODED_RUSTFLAGS"), variable("RUSTFLAGS")) {
        (Some(encoded), _) => Vec::from_iter(encoded.split_terminator('\x1f').map(str::to_owned)),
        (None, Some(spaced)) => words(&spaced),
        (None, None) => {
            let list = toml::Value::from([flags_of_build_table(link), flags].concat());
            let file = config_in(&configured_folder(link).join(".cargo"));
            let place = format!("add this at the end of {}{caveat}", file.display());
            return (place, format!("{TABLE}\nrustflags = {list}"));
        }
    };
    let all = [own, flags].concat();
    let is_spaced = variable("CARGO_ENCODED_RUSTFLAGS").is_none()
        && !all.concat().contains(char::is_whitespace);
    let setting = match is_spaced {
        true => format!("RUSTFLAGS={}", shell_words::quote(&all.join(" "))),
        false => format!(
            r#"CARGO_ENCODED_RUSTFLAGS="$(printf '%s\037' {} | head -c -1)""#,
            shell_words::join(all)
        ),
    };
    (
        format!("build with this in place of your own setting{caveat}"),
        setting,
    )
}

/// Cargo looks for its settings from the folder that it is run in, which may lie outside the workspace.
fn configured_folder(link: &Captured) -> &Path {
    let workspace = link.invocation.folder();
    let started_in = link.cargo.as_ref().map(Invocation::folder);
    (started_in.filter(|it| !it.starts_with(workspace))).unwrap_or(workspace)
}

/// Of two files, Cargo reads only the one without an extension.
fn config_in(folder: &Path) -> PathBuf {
    let old = Some(folder.join("config")).filter(|it| it.is_file());
    old.unwrap_or_else(|| folder.join("config.toml"))
}

/// From every place that can set `build.rustflags`. None if `rustc` did not get them.
fn flags_of_build_table(link: &Captured) -> Vec<String> {
    let cargo = link.cargo.as_ref().unwrap_or(&link.invocation);
    let home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let mut folders = Vec::from_iter(cargo.folder().ancestors().map(|it| it.join(".cargo")));
    folders.extend(home.filter(|home| !folders.contains(home)));
    let files = folders.iter().rev().map(|folder| config_in(folder));
    let mut lists =
        Vec::from_iter(files.filter_map(|file| build_flags_in(&fs::read_to_string(file).ok()?)));
    let variable = cargo.variable("CARGO_BUILD_RUSTFLAGS");
    lists.extend(variable.map(|it| words(&it.to_string_lossy())));
    let with_previous = zip(
        once(&cargo.called).chain(&cargo.arguments),
        &cargo.arguments,
    );
    lists.extend(with_previous.filter_map(|(before, word)| {
        let word = word.to_str()?;
        let setting = (word.strip_prefix("--config=")).or((before == "--config").then_some(word))?;
        let file = fs::read_to_string(cargo.folder().join(setting));
        build_flags_in(file.as_deref().unwrap_or(setting))
    }));
    let was_given = |flags: &Vec<String>| {
        let is_same =
            |given: &[std::ffi::OsString]| given.iter().zip(flags).all(|(a, b)| a == b.as_str());
        !flags.is_empty() && link.rustc.windows(flags.len()).any(is_same)
    };
    lists.into_iter().filter(was_given).flatten().collect()
}

fn build_flags_in(settings: &str) -> Option<Vec<String>> {
    let config: toml::Table = settings.parse().ok()?;
    match config.get("build")?.get("rustflags")? {
        toml::Value::String(spaced) => Some(words(spaced)),
        list => list.clone().try_into().ok(),
    }
}

fn words(spaced: &str) -> Vec<String> {
    spaced.split_whitespace().map(str::to_owned).collect()
}
