//! The loaded files that the build may have made.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use binary::is_whole_image;
use programs::Program;

use super::twins;
use super::watch::Seen;

/// One of these marks the top of a build's own folder.
const MARKS: [&str; 4] = [
    "CMakeCache.txt",
    "build.ninja",
    "config.status",
    "CACHEDIR.TAG",
];
/// What a package manager has put inside a project.
const INSTALLED: [&str; 3] = ["site-packages", "dist-packages", "node_modules"];
const SYSTEM: [&str; 6] = ["/usr", "/usr/local", "/lib", "/lib64", "/bin", "/sbin"];

/// `named` is canonical, and so is the result, which has none of them under any name.
pub(super) fn among(
    loaded: &BTreeSet<&Path>,
    program: &Program,
    named: &[PathBuf],
    seen: &Seen,
) -> Vec<PathBuf> {
    let mut roots = Vec::from_iter(program.folder.canonicalize());
    roots.extend(named.iter().flat_map(|it| roots_around(it)));
    roots.retain(|root| root.parent().is_some() && !SYSTEM.iter().any(|it| root == Path::new(it)));
    let is_in_the_build = |file: &Path| {
        seen.links.iter().any(|link| link.output == file)
            || roots.iter().any(|root| lies_openly_in(file, root))
    };
    let loaded = loaded
        .iter()
        .filter(|it| is_in_the_build(it))
        .map(|it| it.to_path_buf());
    let expected = program
        .build
        .expected
        .iter()
        .filter_map(|it| as_built(&program.folder.join(it)));
    let mut known = BTreeSet::from_iter(named.iter().flat_map(|it| twins::of(it)));
    let mut candidates = Vec::from_iter(BTreeSet::from_iter(loaded.chain(expected)));
    candidates.retain(|file| {
        let is_new = is_whole_image(file) && !known.contains(file);
        known.extend(twins::of(file));
        is_new
    });
    candidates
}

fn roots_around(image: &Path) -> impl Iterator<Item = PathBuf> {
    let folder = image.parent();
    let prefix = folder
        .filter(|it| it.ends_with("bin"))
        .and_then(Path::parent);
    let marked = image
        .ancestors()
        .filter(|it| MARKS.iter().any(|mark| it.join(mark).is_file()));
    marked.chain(folder).chain(prefix).map(Path::to_owned)
}

fn lies_openly_in(file: &Path, root: &Path) -> bool {
    let is_tucked_away =
        |part: &str| INSTALLED.contains(&part) || (part.starts_with('.') && part != ".libs");
    (file.strip_prefix(root))
        .is_ok_and(|below| !below.iter().any(|it| is_tucked_away(&it.to_string_lossy())))
}

/// A library's version may have changed since its path was saved.
fn as_built(saved: &Path) -> Option<PathBuf> {
    let unversioned = saved.with_file_name(crate::without_version(&host::files::file_name(saved)));
    unversioned
        .canonicalize()
        .or_else(|_| saved.canonicalize())
        .ok()
}
