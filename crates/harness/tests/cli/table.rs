//! `table`, and the algorithms' quality against the committed baseline.

use crate::support::Sandbox;

/// The deterministic half of `just regress`. The baseline has a row of `inlinefeat`.
#[cfg(feature = "llvm")]
#[test]
fn the_algorithms_are_as_good_as_the_baseline() {
    use std::path::Path;

    use crate::support::assert_contains;

    let sandbox = Sandbox::new();
    let baseline = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../reports/baseline/quality");
    std::os::unix::fs::symlink(baseline, sandbox.path("baseline")).unwrap();
    let printed = sandbox.run("layoutlab table quality --out out");
    // If a change for the worse is meant, `just bless` accepts it.
    sandbox.run("layoutlab compare baseline out/quality");

    assert_contains(
        &printed,
        &["joint", "flowinfer", "simulated", "table quality"],
    );
    assert_contains(&sandbox.read("out/README.md"), &["(quality/report.md)"]);
    assert_eq!(
        sandbox.run("layoutlab report --out again out/quality"),
        printed
    );
    assert_eq!(
        sandbox.read("again/report.html"),
        sandbox.read("out/quality/report.html")
    );
}

#[test]
fn lost_rows_give_no_verdict() {
    let sandbox = Sandbox::new();
    let reports = concat!(env!("CARGO_MANIFEST_DIR"), "/../../reports");
    for (table, lost) in [
        ("frequency", "graphs"),
        ("frequency", "ours"),
        ("inference", "llvm"),
    ] {
        sandbox.run(&format!(
            "rm -rf cut; cp -r '{reports}/{table}' cut; layoutlab report cut"
        ));
        sandbox.run(&format!("sed -i /,{lost},/d cut/results.csv"));
        sandbox.refuses("layoutlab report cut", &["cut", lost, "make it again"]);
    }
}

#[test]
fn a_table_replaces_only_its_own_files() {
    let sandbox = Sandbox::new();
    sandbox.refuses("layoutlab table qualty", &["qualty", "quality"]);
    sandbox.write("taken/quality/results.csv", "mine");
    sandbox.refuses("layoutlab table quality --out taken", &["not this table's"]);
    assert_eq!(sandbox.read("taken/quality/results.csv"), "mine");
}

#[test]
fn all_goes_on_after_a_table_fails() {
    let sandbox = Sandbox::new();
    // A file in the place of each table's folder fails it at once.
    let help = sandbox.refuses("layoutlab table none", &[]);
    let names = help
        .split("choose from ")
        .nth(1)
        .unwrap()
        .trim()
        .split(", ");
    let names: Vec<_> = names
        .filter(|name| !["quality", "speed"].contains(name))
        .collect();
    assert!(names.len() > 1, "{help}");
    (names.iter()).for_each(|name| sandbox.write(&format!("out/{name}"), ""));
    sandbox.write("out/README.md", "mine");
    let messages = sandbox.refuses("layoutlab table all --out out", &[&names.join(", ")]);
    assert_eq!(messages.matches("The table ").count(), names.len());
    assert_eq!(sandbox.read("out/README.md"), "mine");
}
