//! CMake's name for the target of a link, which need not be that of its file.

use std::fs;

use crate::link::invocation::Invocation;
use crate::link::output_of;

/// `None` unless CMake made the link's command. It keeps a target's objects in `CMakeFiles/TARGET.dir`.
pub(super) fn target(link: &Invocation) -> Option<String> {
    let in_path = |path: &str| {
        Some(
            path.rsplit_once("CMakeFiles/")?
                .1
                .split_once(".dir")?
                .0
                .to_owned(),
        )
    };
    // Under Ninja, the objects of other targets may come first.
    let by_ninja = || {
        let rules = fs::read_to_string(link.folder().join("build.ninja")).ok()?;
        let is_ours = format!("  TARGET_FILE = {}", output_of(link).display());
        let rule = rules
            .split("\nbuild ")
            .find(|rule| rule.lines().any(|line| line == is_ours))?;
        in_path(
            rule.lines()
                .find(|line| line.starts_with("  OBJECT_DIR = "))?,
        )
    };
    by_ninja().or_else(|| {
        link.arguments
            .iter()
            .find_map(|word| in_path(word.to_str()?))
    })
}

pub(super) fn adding(target: &str, flags: &[String]) -> String {
    let words = Vec::from_iter(flags.iter().map(|flag| quoted(flag)));
    format!(
        "target_link_options({} PRIVATE {})",
        quoted(target),
        words.join(" ")
    )
}

fn quoted(word: &str) -> String {
    let escape = |text: String, c: &char| text.replace(*c, &format!("\\{c}"));
    format!(
        "\"{}\"",
        ['\\', '"', '$', ';'].iter().fold(word.to_owned(), escape)
    )
}
