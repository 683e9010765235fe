//! Results over several commits.

use std::path::{Path, PathBuf};

use report::History;
use serde_json::{Value, json};

use crate::made_up::{info, row, save};

/// With a workload that no other commit has, which must not count.
fn at_commit(root: &Path, commit: &str, day: u32, faults: f64) -> PathBuf {
    let mut run = info("a");
    run.commit = commit.repeat(40);
    run.commit_date = format!("2026-01-{day:02}T00:00:00Z");
    let rows = [("w", faults), (commit, 1e6)];
    let rows = rows.map(|(workload, value)| row(workload, "c3", 0, "faults_major", value));
    save(&root.join(format!("{commit}-{faults}")), &rows, &run)
}

fn first_chart(history: &History) -> Value {
    let page: Value = serde_json::from_str(&history.page().unwrap().json()).unwrap();
    let mut parts = page["parts"].as_array().unwrap().iter();
    parts.find_map(|part| part.get("chart")).unwrap()["shape"]["lines"].clone()
}

#[test]
fn commits_are_charted_by_date_on_the_workloads_that_all_have() {
    let root = tempfile::tempdir().unwrap();
    let folders = [("a", 3, 30.0), ("1", 1, 10.0), ("b", 2, 20.0)]
        .map(|(commit, day, faults)| at_commit(root.path(), commit, day, faults));
    let chart = first_chart(&History::of_commits(&folders).unwrap().unwrap());
    assert_eq!(
        chart["x"]["names"],
        json!(["1111111", "bbbbbbb", "aaaaaaa"])
    );
    assert_eq!(
        chart["series"],
        json!([["c3", [[0.0, 10.0], [1.0, 20.0], [2.0, 30.0]]]])
    );

    let as_given = first_chart(&History::of_paths(&folders).unwrap());
    assert_eq!(as_given["series"][0][1][0], json!([0.0, 30.0]));
}

#[test]
fn shards_of_one_commit_are_no_history() {
    let root = tempfile::tempdir().unwrap();
    let folders = [10.0, 11.0].map(|faults| at_commit(root.path(), "a", 1, faults));
    assert!(History::of_commits(&folders).unwrap().is_none());
}
