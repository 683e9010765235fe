//! How to give Cargo more flags without losing those that it has.
//!
//! Cargo takes its rustflags from one source alone: the environment, else all the `[target]` tables
//! that match, else `[build]`. So a new `[target]` table joins any others, and must repeat the
//! flags of `[build]` if those were in use.

use std::fs;
use std::path::{Path, PathBuf};

use crate::link::Captured;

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
        (None, Some(spaced)) => Vec::from_iter(spaced.split_whitespace().map(str::to_owned)),
        (None, None) => {
            let list = toml::Value::from([flags_of_build_table(link), flags].concat());
            let file = link.invocation.folder().join(".cargo/config.toml");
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

/// None if `rustc` did not get them.
fn flags_of_build_table(link: &Captured) -> Vec<String> {
    let home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let mut folders = Vec::from_iter(
        link.invocation
            .folder()
            .ancestors()
            .map(|it| it.join(".cargo")),
    );
    folders.extend(home.filter(|home| !folders.contains(home)));
    let lists = folders
        .iter()
        .rev()
        .filter_map(|folder| build_flags_in(folder));
    let was_given = |flags: &Vec<String>| {
        let is_same =
            |given: &[std::ffi::OsString]| given.iter().zip(flags).all(|(a, b)| a == b.as_str());
        !flags.is_empty() && link.rustc.windows(flags.len()).any(is_same)
    };
    lists.filter(was_given).flatten().collect()
}

fn build_flags_in(folder: &Path) -> Option<Vec<String>> {
    let mut texts = ["config", "config.toml"]
        .iter()
        .filter_map(|name| fs::read_to_string(folder.join(name)).ok());
    let config: toml::Table = texts.next()?.parse().ok()?;
    match config.get("build")?.get("rustflags")? {
        toml::Value::String(spaced) => Some(spaced.split_whitespace().map(str::to_owned).collect()),
        list => list.clone().try_into().ok(),
    }
}
