//! The pipeline, one command at a time.

use report::Source;
use serde_json::Value;

use crate::support::{LINK, Sandbox, assert_contains, expected_calls, mean, own_functions, values};

fn with_ordered_app() -> Sandbox {
    let sandbox = Sandbox::with_app();
    sandbox.run("layoutlab record -o p -- ./app 16 && layoutlab order --binary app --strategy first-touch -o order p");
    sandbox.run(&format!(
        "{LINK} -o ordered app.o -Wl,--symbol-ordering-file=order"
    ));
    sandbox
}

fn json(sandbox: &Sandbox, status: i32, script: &str) -> Value {
    serde_json::from_str(&sandbox.expect(status, script).0).unwrap()
}

#[test]
fn an_order_verifies_and_scores_only_where_it_was_applied() {
    let sandbox = with_ordered_app();
    assert_eq!(
        own_functions(sandbox.read("order").lines()),
        expected_calls(16)
    );
    assert_contains(
        &sandbox.run("layoutlab verify --binary ordered order"),
        &["(100.0%)"],
    );
    let ignored = json(&sandbox, 1, "layoutlab verify --json --binary app order");
    assert!(ignored["share"].as_f64().unwrap() < 0.3, "{ignored}");

    sandbox.run("echo no_such_function >> order");
    assert_contains(
        &sandbox
            .expect(1, "layoutlab verify --binary ordered --min-applied 1 order")
            .0,
        &["gone", "no_such_function"],
    );
    sandbox.run("layoutlab verify --binary ordered --min-applied 0.9 order");

    let area = |binary| {
        json(
            &sandbox,
            0,
            &format!("layoutlab score --json --binary {binary} p"),
        )[0]["startup_area"]
            .as_f64()
            .unwrap()
    };
    assert!(area("app") > 2.0 * area("ordered"));
}

#[test]
fn joints_options_change_its_order_and_suit_no_other_strategy() {
    let sandbox = Sandbox::with_app();
    sandbox.run("layoutlab record -o p --calls exact -- ./app 16 && layoutlab record -o q --calls exact -- ./app 3");
    let command = |options| format!("layoutlab order --binary app -o order {options} p q");
    let order = |options| {
        sandbox.run(&command(options));
        sandbox.read("order")
    };
    assert_eq!(order(""), order("--startup-weight 0.5"));
    assert_ne!(order("--startup-weight 0"), order("--startup-weight 1"));
    assert_ne!(order(""), order("--compress-rest"));
    for options in [
        "--strategy c3 --compress-rest",
        "--strategy hot --startup-weight 1",
    ] {
        sandbox.refuses(&command(options), &["only for the strategy joint"]);
    }
    for options in [
        "--startup-weight 1.5",
        "--startup-weight -1",
        "--startup-weight NaN",
    ] {
        assert_contains(&sandbox.expect(2, &command(options)).1, &["from 0 to 1"]);
    }
}

#[test]
fn measure_sees_the_gain_and_never_writes_zero_for_a_missing_counter() {
    let sandbox = with_ordered_app();
    let table = sandbox.run("layoutlab measure --cold --runs 3 --csv rows.csv app ordered -- 16");
    assert_contains(&table, &["app", "ordered"]);
    let rows = sandbox.rows("rows.csv");
    for metric in ["wall_cold", "wall_warm", "resident_code"] {
        assert_eq!(
            values(&rows, "ordered", metric)
                .iter()
                .filter(|&&value| value > 0.0)
                .count(),
            3,
            "{metric}"
        );
    }
    assert!(
        mean(&values(&rows, "ordered", "resident_code"))
            < mean(&values(&rows, "app", "resident_code"))
    );
    assert!(rows.iter().all(|row| row.source != Source::Hardware
        || row.metric == "itlb_misses"
        || row.value != Some(0.0)));
    let counted = |source| {
        rows.iter()
            .any(|row| row.metric == "itlb_misses" && row.source == source && row.value.is_some())
    };
    assert_ne!(counted(Source::Hardware), counted(Source::Simulated));
    assert_eq!(table.contains("simulated"), counted(Source::Simulated));

    sandbox.run("layoutlab measure --no-valgrind --runs 2 --csv rows.csv app ordered -- 16");
    assert_eq!(
        values(&sandbox.rows("rows.csv"), "app", "wall_warm").len(),
        5
    );
}

#[test]
fn measure_warns_when_the_binaries_disagree() {
    let (_, messages) = with_ordered_app().expect(
        0,
        "layoutlab measure --no-valgrind --runs 1 app ordered -- layout",
    );
    assert_contains(&messages, &["standard output of ordered differs"]);
}

#[test]
fn every_export_imports_to_the_same() {
    let sandbox = Sandbox::with_app();
    sandbox.run("layoutlab record -o p --calls exact -- ./app");
    for format in ["trace", "callgraph", "proftext", "fdata"] {
        sandbox.run(&format!("layoutlab export --to {format} p > text"));
        sandbox.run(&format!(
            "layoutlab import --from {format} --binary app -o q text"
        ));
        let again = sandbox.run(&format!("layoutlab export --to {format} q"));
        assert_contains(&again, &["f223"]);
        assert_eq!(again, sandbox.read("text"), "{format}");
    }
}

#[test]
fn doctor_gives_a_remedy_for_a_missing_tool() {
    let sandbox = Sandbox::new();
    let valgrind = |script| {
        let findings = json(&sandbox, 0, script);
        findings
            .as_array()
            .unwrap()
            .iter()
            .find(|finding| finding["name"] == "valgrind")
            .unwrap()
            .clone()
    };
    assert_eq!(valgrind("layoutlab doctor --json")["available"], true);
    assert_contains(&sandbox.run("layoutlab doctor"), &["llvm-bolt"]);
    let missing = valgrind("PATH=${PATH%%:*} layoutlab doctor --json");
    assert_eq!(missing["available"], false);
    assert_contains(
        missing["detail"].as_str().unwrap(),
        &["apt-get install valgrind"],
    );
}

#[test]
fn completions_know_the_strategies() {
    assert_contains(
        &Sandbox::new().run("layoutlab completions bash"),
        &["--min-applied", "first-touch"],
    );
}
