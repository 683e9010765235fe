//! The architecture page against the workspace.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

#[test]
fn the_page_lists_every_crate_below_those_that_it_depends_on() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let page = fs::read_to_string(root.join("docs/internals/architecture.md")).unwrap();
    let (crates, _) = page.split_once("## Other folders").unwrap();
    let first_cell = |line| Some(str::strip_prefix(line, "| `")?.split_once('`')?.0);
    let listed = Vec::from_iter(crates.lines().filter_map(first_cell));

    let folders = fs::read_dir(root.join("crates")).unwrap();
    let folders = BTreeSet::from_iter(folders.map(|folder| folder.unwrap().file_name()));
    assert_eq!(folders, listed.iter().map(Into::into).collect());

    for (place, name) in listed.iter().enumerate() {
        let manifest = fs::read_to_string(root.join(format!("crates/{name}/Cargo.toml"))).unwrap();
        let manifest: toml::Table = manifest.parse().unwrap();
        let dependencies = manifest.get("dependencies").and_then(|it| it.as_table());
        for dependency in dependencies.into_iter().flat_map(|table| table.keys()) {
            assert!(
                !listed[place..].contains(&dependency.as_str()),
                "{name} depends on {dependency}"
            );
        }
    }
}
