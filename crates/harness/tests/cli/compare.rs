//! `compare`, and `report` over several runs, on real evaluations.

use std::fs;

use report::{RowWriter, RunInfo};

use crate::support::{LINK, Sandbox, assert_contains};

/// A load that changes between two evaluations may move `input`'s time by any amount.
const COMPARE: &str = "layoutlab compare --drift-threshold 100000";

/// Evaluates a build that links `app` with `flags`, on a workload that calls every 32nd function.
/// Its address is fixed, or now and then all those functions would straddle two windows at once.
fn evaluate(sandbox: &Sandbox, flags: &str, out: &str) {
    sandbox.run(&format!(
        "layoutlab eval --build '{LINK} -no-pie {flags} -o app app.o' --binary app --run 32 --test 64 \
         --only first-touch --calls none --no-valgrind --runs 7 --fresh --out {out}"
    ));
}

#[test]
fn the_gate_catches_a_dropped_order_a_stale_one_and_a_tenth_more_faults() {
    let sandbox = Sandbox::with_app();
    // Minor faults vary too much for seven runs to show a tenth more.
    sandbox.add_major_faults();
    sandbox.run(
        "layoutlab record -o now.profile -- ./app 32 && layoutlab order --binary app -o now.order now.profile
         layoutlab record -o old.profile -- ./app 51 && layoutlab order --binary app -o old.order old.profile",
    );
    let ordered = "-Wl,--symbol-ordering-file=now.order";
    evaluate(&sandbox, ordered, "main");
    evaluate(&sandbox, ordered, "again");
    let same = sandbox.run(&format!("{COMPARE} main again"));
    // Seven runs of a millisecond beside other tests may well be too noisy, but never a regression.
    let verdicts = ["no regression", "too noisy"].map(|it| format!("## layoutlab: {it}"));
    assert!(verdicts.iter().any(|it| same.starts_with(it)), "{same}");
    let info = RunInfo::read(&sandbox.path("main/run.json")).unwrap();
    assert_eq!(info.reference_ms["test1 64"]["wall_cold"].len(), 7);

    evaluate(&sandbox, "", "dropped");
    evaluate(&sandbox, "-Wl,--symbol-ordering-file=old.order", "stale");
    let (summary, _) = sandbox.expect(1, &format!("{COMPARE} main dropped"));
    assert_contains(&summary, &["**Vanished", "as-built"]);
    let (summary, _) = sandbox.expect(1, &format!("{COMPARE} main stale"));
    assert_contains(&summary, &["| as-built | start-up area (computed) |"]);

    sandbox.run("mkdir faulty && cp main/run.json faulty");
    let mut writer = RowWriter::append_to(&sandbox.path("faulty/results.csv")).unwrap();
    for mut row in sandbox.rows("again/results.csv") {
        if row.metric.starts_with("faults") {
            row.value = row.value.map(|faults| faults * 1.1);
        }
        writer.write(&row).unwrap();
    }
    let (summary, _) = sandbox.expect(1, &format!("{COMPARE} main faulty"));
    assert_contains(&summary, &[" faults |"]);
    let (json, _) = sandbox.expect(1, &format!("{COMPARE} --json main faulty"));
    assert_contains(&json, &["\"passed\": false"]);
    sandbox.run(&format!("{COMPARE} --noisy-threshold 15% main faulty"));

    sandbox.refuses("layoutlab compare main nowhere", &["nowhere"]);
    sandbox.expect(2, "layoutlab compare --threshold NaN main again");
}

#[test]
fn against_times_both_versions_in_the_same_rounds() {
    let sandbox = Sandbox::new();
    // Sleeping takes as long on a busy machine as on an idle one.
    let eval = |milliseconds: u32, more: &str| {
        sandbox.write(
            "app.c",
            &format!("#include <unistd.h>\nint main() {{ return usleep({milliseconds}000); }}"),
        );
        format!(
            "layoutlab eval --build 'cc app.c -o app' --binary app --run a --only input --calls none \
             --no-valgrind --runs 3 {more}"
        )
    };
    sandbox.run(&eval(20, "--test b --out old"));
    let answer = sandbox.run(&eval(40, "--test c --test b --out new --against old"));
    assert_contains(
        &answer,
        &["Against old: regression; see layoutlab compare old new"],
    );
    let (summary, _) = sandbox.expect(1, "layoutlab compare old new");
    assert_contains(
        &summary,
        &["| test2 b | input | warm run |", "in the same rounds"],
    );
    assert!(!summary.contains("anished"), "{summary}");

    sandbox.refuses(&eval(40, "--out old --against old"), &["another --out"]);
    sandbox.run("rm -r old/timed-binaries");
    sandbox.refuses(&eval(40, "--against old"), &["has no binaries"]);
}

#[test]
fn report_charts_the_evaluations_of_two_commits() {
    let sandbox = Sandbox::with_app();
    sandbox.run("git init -q");
    for name in ["first", "second"] {
        sandbox.run(&format!(
            "git -c user.name=t -c user.email=t@example.org -c commit.gpgsign=false \
             commit -q --allow-empty -m {name}"
        ));
        evaluate(&sandbox, "", &format!("results/{name}"));
    }
    let printed = sandbox.run("layoutlab report --out history results");
    for commit in sandbox.run("git log --format=%H").lines() {
        assert_contains(&printed, &[&commit[..7]]);
        assert_contains(&sandbox.read("history/chart-1.svg"), &[&commit[..7]]);
    }
    assert_contains(&printed, &["Over time", "start-up area (computed)"]);
}

#[test]
fn report_gives_the_ratios_of_a_file_from_measure() {
    let sandbox = Sandbox::with_app();
    sandbox.run("mkdir new old && cp app new && cp app old");
    for seed in 0..3 {
        let csv = format!("{seed}.csv");
        let measured = sandbox.run(&format!(
            "layoutlab measure --runs 3 --seed {seed} --no-valgrind --json --csv {csv} old/app new/app"
        ));
        assert_contains(&measured, &["\"baseline\": \"old/app\""]);
        assert_eq!(
            sandbox.run(&format!("layoutlab report --json {csv}")),
            measured
        );
    }
    assert!(!fs::exists(sandbox.path("report.md")).unwrap());
}
