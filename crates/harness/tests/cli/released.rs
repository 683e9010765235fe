//! The two promises: a release's flags are accepted, and its files open whole.

use serde_json::Value;

use crate::support::{Sandbox, assert_contains};

fn first_release() -> Sandbox {
    let sandbox = Sandbox::new();
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/d48c71d");
    sandbox.run(&format!("cp -R {}/. .", shell_words::quote(folder)));
    sandbox
}

/// Runs each command of `printed/NAME.txt` again.
fn prints_the_same(name: &str) {
    let sandbox = first_release();
    sandbox.run("cd program && sh build.sh && sh rebuild.sh");
    let transcript = format!("\n{}", sandbox.read(&format!("printed/{name}.txt")));
    let entries = Vec::from_iter(transcript.split("\n$ ").skip(1));
    assert!(entries.len() >= 4);
    for entry in entries {
        let (command, then) = entry.split_once('\n').unwrap();
        let now = sandbox.run(command);
        match serde_json::from_str(then) {
            Ok(then) => assert_keeps(
                &serde_json::from_str(&now).unwrap(),
                &migrated(then),
                command,
            ),
            Err(_) => assert_eq!(now.trim_end(), then.trim_end(), "{command}"),
        }
    }
}

/// That release called the hardware's count of walks `itlb_misses`, and listed it before the simulated misses.
fn migrated(mut report: Value) -> Value {
    let all = report.pointer_mut("/studies/0/series");
    if let Some(all) = all.and_then(Value::as_array_mut) {
        let is_walks = |it: &Value| it["metric"] == "itlb_misses" && it["source"] == "hardware";
        if let Some(at) = all.iter().position(is_walks) {
            all[at]["metric"] = "itlb_walks".into();
            if all[at + 1]["metric"] == "itlb_misses" {
                all.swap(at, at + 1);
            }
        }
    }
    report
}

fn assert_keeps(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            for (key, then) in then {
                let place = format!("{place} .{key}");
                let now = now.get(key).unwrap_or_else(|| panic!("{place} is gone"));
                assert_keeps(now, then, &place);
            }
        }
        (Value::Array(now), Value::Array(then)) => {
            assert_eq!(now.len(), then.len(), "{place}");
            for (index, (now, then)) in now.iter().zip(then).enumerate() {
                assert_keeps(now, then, &format!("{place}[{index}]"));
            }
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

#[test]
fn every_flag_is_accepted() {
    let sandbox = first_release();
    sandbox.write("blocked", "");
    // Our own errors have a prefix, and the parser's have none.
    let is_refused = |line: &str| {
        let output = sandbox
            .shell(&format!("layoutlab {line}"))
            .output()
            .unwrap();
        let (status, stderr) = (output.status, String::from_utf8_lossy(&output.stderr));
        !status.success() && !stderr.contains("layoutlab: error:")
    };
    assert!(is_refused("order --no-such-flag") && is_refused("export --to nothing blocked/x"));
    let lines = sandbox.read("command-lines.txt");
    let is_built = |line: &&str| cfg!(feature = "llvm") || !line.contains("inline");
    let refused = Vec::from_iter(
        lines
            .lines()
            .filter(is_built)
            .filter(|line| is_refused(line)),
    );
    assert_eq!(refused, [""; 0]);
}

#[test]
fn profiles_open_whole() {
    prints_the_same("profiles");
}

#[test]
fn every_strategy_gives_the_same_order() {
    prints_the_same("orders");
}

#[test]
fn graph_files_open_whole() {
    prints_the_same("graphs");
}

#[test]
fn results_open_whole() {
    prints_the_same("results");
}

/// That release's `--quick` tried twelve layouts.
#[test]
fn its_quick_results_compare_with_todays() {
    let sandbox = first_release();
    sandbox.run("cd program && layoutlab eval layoutlab.toml --quick --runs 3 --out ../today");
    let verdict = sandbox.run("layoutlab compare results/evaluation today");
    assert_contains(&verdict, &["lld-hfsort"]);
}

#[test]
fn manifests_open_whole() {
    let sandbox = first_release();
    let options = "--only joint --runs 1 --calls none --no-valgrind";
    sandbox.run(&format!(
        "cd program && layoutlab eval layoutlab.toml {options} --out ../all"
    ));
    // The check passes only with its set-up, input, environment and arguments.
    assert_contains(&sandbox.read("all/run.json"), &["\"driven\"", "3 of 3"]);
    assert_contains(&sandbox.read("all/profiles/train/p.profile"), &["2.5"]);
    assert!(
        !sandbox
            .read("all/profiles/train/slow.profile")
            .contains("usage")
    );

    sandbox.run(&format!(
        "cd program && layoutlab eval sources.toml {options} --out ../fetched"
    ));
    assert_contains(&sandbox.read("fetched/run.json"), &["itoa", "1.0.0"]);
}

#[test]
#[cfg(feature = "llvm")]
fn models_decisions_and_features_open_whole() {
    prints_the_same("models");
    prints_the_same("decisions");
    let sandbox = first_release();
    assert_eq!(
        sandbox.run("cd inlining && layoutlab inline features calls.ll"),
        sandbox.read("inlining/features.csv")
    );
}
