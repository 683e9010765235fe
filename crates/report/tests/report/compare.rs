//! The gate, on results whose truth is known.

use std::path::Path;

use report::{Against, Comparison, PairedTimings, Row, RunInfo, Source, Thresholds, Verdict};
use serde_json::Value;

use crate::made_up::{Noise, STRATEGIES, info, rounds, row, save};

type Folder = (Vec<Row>, RunInfo);

/// Each timing of a run is off by the same unknown factor, as on a machine under other load.
fn evaluation(seed: u64) -> Folder {
    let (mut noise, mut rows) = (Noise::new(seed), Vec::new());
    let load = noise.factor(0.06);
    for (strategy, [start, _, size]) in STRATEGIES {
        rows.push(row("", strategy, 0, "text_gzip", 1e6 * size));
        for (workload, run) in ["a", "b"]
            .into_iter()
            .flat_map(|w| (0..11).map(move |run| (w, run)))
        {
            let wall = 150.0 * start * load * noise.timing();
            let faults = (260.0 * start * noise.factor(0.01)).round();
            rows.push(row(workload, strategy, run, "wall_cold", wall));
            rows.push(row(workload, strategy, run, "faults_major", faults));
        }
    }
    (rows, info("a"))
}

fn scaled((mut rows, info): Folder, factor: f64, which: impl Fn(&Row) -> bool) -> Folder {
    for row in rows.iter_mut().filter(|row| which(row)) {
        row.value = row.value.map(|value| value * factor);
    }
    (rows, info)
}

fn compare_trees(old: &[(&str, Folder)], new: &[(&str, Folder)], limits: Thresholds) -> Comparison {
    let root = tempfile::tempdir().unwrap();
    let [old, new] = [("old", old), ("new", new)].map(|(side, folders)| {
        for (name, (rows, info)) in folders {
            save(&root.path().join(side).join(name), rows, info);
        }
        root.path().join(side)
    });
    Comparison::new(&old, &new, limits).unwrap()
}

fn compare(old: Folder, new: Folder) -> Comparison {
    compare_trees(&[("", old)], &[("", new)], Thresholds::default())
}

/// `STRATEGY METRIC` of each finding with that outcome, once.
fn named(comparison: &Comparison, outcome: &str) -> Vec<String> {
    let json: Value = serde_json::from_str(&comparison.json()).unwrap();
    let findings = json["findings"].as_array().unwrap().iter();
    let mut names: Vec<String> = findings
        .filter(|finding| finding["outcome"] == outcome)
        .map(|finding| format!("{} {}", finding["strategy"], finding["metric"]).replace('"', ""))
        .collect();
    names.dedup();
    names
}

#[test]
fn noise_and_drift_raise_no_alarm() {
    for seed in 0..40 {
        let comparison = compare(evaluation(seed), evaluation(seed + 100));
        assert!(comparison.passed(), "{}", comparison.markdown());
    }
}

#[test]
fn a_tenth_more_faults_is_caught_in_the_one_order_that_has_them() {
    for seed in 0..10 {
        let is_hit = |row: &Row| row.metric == "faults_major" && row.strategy == "c3";
        let comparison = compare(evaluation(seed), scaled(evaluation(99), 1.1, is_hit));
        assert_eq!(named(&comparison, "regressed"), ["c3 faults_major"]);
        assert!(!comparison.passed());
    }
}

#[test]
fn a_deterministic_value_is_gated_at_its_threshold_in_its_direction() {
    let sized = |bytes| (vec![row("", "c3", 0, "text_gzip", bytes)], info("a"));
    assert!(compare(sized(1000.0), sized(1020.0)).passed());
    assert!(!compare(sized(1000.0), sized(1021.0)).passed());
    assert!(!compare(sized(0.0), sized(1.0)).passed());
    assert!(compare(sized(0.0), sized(0.0)).passed());
    assert_eq!(
        named(&compare(sized(1000.0), sized(900.0)), "improved").len(),
        1
    );

    let mut tight = Thresholds::default();
    tight.deterministic = 0.005;
    assert!(!compare_trees(&[("", sized(1000.0))], &[("", sized(1010.0))], tight).passed());

    let merit = |value| {
        let (rows, mut info) = sized(value);
        info.higher_is_better.push("text_gzip".into());
        (rows, info)
    };
    assert!(compare(merit(1000.0), merit(1100.0)).passed());
    assert!(!compare(merit(1000.0), merit(900.0)).passed());
}

#[test]
fn a_noisy_value_needs_its_whole_interval_past_the_threshold() {
    let faults = |values: &[f64]| (rounds("w", "faults_minor", &[("c3", values)]), info("a"));
    let old = || faults(&[100.0, 101.0, 99.0, 100.0]);
    assert!(!compare(old(), faults(&[120.0, 121.0, 119.0, 120.0])).passed());
    assert!(compare(old(), faults(&[90.0, 150.0, 100.0, 140.0])).passed());
    assert!(!compare(old(), faults(&[100.0, 100.0])).passed());
    let few = compare(faults(&[100.0, 100.0]), faults(&[200.0, 200.0]));
    assert!(few.passed() && few.markdown().contains("want of 3 runs"));
}

#[test]
fn a_slower_order_and_a_slower_program_are_caught_but_a_faster_input_is_no_loss() {
    let timing = |factor, strategy: &str| {
        let is_hit = |row: &Row| row.metric == "wall_cold" && row.strategy.starts_with(strategy);
        named(
            &compare(evaluation(1), scaled(evaluation(1), factor, is_hit)),
            "regressed",
        )
    };
    assert_eq!(timing(1.3, "c3"), ["c3 wall_cold"]);
    assert_eq!(timing(1.5, ""), ["input wall_cold"]);
    assert!(timing(0.5, "input").is_empty());
}

#[test]
fn a_slower_machine_is_told_from_a_slower_program() {
    let outcomes = |machine: f64, all: f64| {
        let timed = |seed, machine: f64, all| {
            let (rows, mut info) = scaled(evaluation(1), all, |row| row.metric == "wall_cold");
            let mut noise = Noise::new(seed);
            for workload in ["a", "b"] {
                let times = (0..11).map(|_| 3.0 * machine * noise.timing());
                let timings = [("wall_cold".into(), times.collect())].into();
                info.reference_ms.insert(workload.into(), timings);
            }
            (rows, info)
        };
        let comparison = compare(timed(1, 1.0, 1.0), timed(2, machine, all));
        ["regressed", "improved"].map(|outcome| named(&comparison, outcome).join(", "))
    };
    for drift in [0.5, 1.0, 1.6, 3.0] {
        assert_eq!(outcomes(drift, drift), ["", ""]);
        assert_eq!(outcomes(drift, 1.0), ["", ""]);
    }
    for drift in [1.0, 1.6, 3.0] {
        assert_eq!(outcomes(drift, drift * 1.5), ["input wall_cold", ""]);
    }
    assert_eq!(outcomes(1.0, 0.6), ["", "input wall_cold"]);
}

#[test]
fn a_noisy_reference_excuses_as_much_as_its_centre_moved() {
    let timed = |time: f64, reference: [f64; 5]| {
        let mut info = info("a");
        let timings = [("wall_cold".into(), reference.into())].into();
        info.reference_ms.insert("w".into(), timings);
        (rounds("w", "wall_cold", &[("input", &[time; 5])]), info)
    };
    let passes = |reference| compare(timed(10.0, [3.0; 5]), timed(20.0, reference)).passed();
    assert!(passes([5.9, 6.0, 6.0, 6.1, 6.2]));
    assert!(passes([3.0, 3.0, 6.0, 12.0, 12.0]));
    assert!(!passes([1.5, 1.5, 3.0, 6.0, 6.0]));
}

#[test]
fn other_circumstances_are_flagged_and_exempt_only_what_they_explain() {
    type Edit = fn(&mut RunInfo);
    let edits: [(&str, Edit, bool); 4] = [
        (
            "Other CPU",
            |run| run.machine.cpu = "Other CPU".into(),
            true,
        ),
        (
            "tool lld",
            |run| drop(run.tools.insert("lld".into(), "23".into())),
            true,
        ),
        (
            "sources lua",
            |run| drop(run.sources.insert("lua".into(), "2".into())),
            true,
        ),
        ("kernel 7", |run| run.kernel = "7".into(), false),
    ];
    for (flag, edit, gates_faults) in edits {
        let mut old = evaluation(1);
        old.1.sources.insert("lua".into(), "1".into());
        let mut new = scaled(old.clone(), 2.0, |row| row.strategy == "c3");
        edit(&mut new.1);
        let comparison = compare(old, new);
        let expected = ["c3 faults_major", "c3 text_gzip"];
        assert_eq!(
            named(&comparison, "regressed"),
            expected[usize::from(!gates_faults)..]
        );
        assert!(comparison.markdown().contains(flag), "{flag}");
    }
}

#[test]
fn a_vanished_metric_fails_but_a_new_one_or_another_source_does_not() {
    let (mut dropped, mut emptied, mut counted) = (evaluation(1), evaluation(1), evaluation(1));
    dropped.0.retain(|row| row.metric != "text_gzip");
    for (empty, other) in emptied.0.iter_mut().zip(&mut counted.0) {
        if empty.metric == "faults_major" && empty.workload == "b" {
            empty.value = None;
            (other.value, other.source) = (Some(1e9), Source::Hardware);
        }
    }
    for new in [&dropped, &emptied] {
        let comparison = compare(evaluation(1), new.clone());
        assert!(!comparison.passed() && comparison.markdown().contains("**Vanished"));
    }
    assert!(compare(dropped, evaluation(1)).passed());
    let comparison = compare(evaluation(1), counted);
    assert!(comparison.passed() && comparison.markdown().contains("another source"));
}

/// An evaluation that lacks the strategies `absent`, and says that it did not try `not_tried`.
fn quick(absent: &[&str], not_tried: &[&str]) -> Folder {
    let (mut rows, mut info) = evaluation(1);
    rows.retain(|row| !absent.contains(&row.strategy.as_str()));
    info.not_tried = not_tried.iter().map(|&name| name.into()).collect();
    (rows, info)
}

const ALL_OF_C3: [&str; 3] = ["c3 faults_major", "c3 text_gzip", "c3 wall_cold"];

#[test]
fn only_a_strategy_that_the_new_side_did_not_try_may_be_absent() {
    let comparison = compare(evaluation(1), quick(&["c3"], &["c3"]));
    assert!(comparison.passed());
    assert_eq!(named(&comparison, "not_tried"), ALL_OF_C3);
    let markdown = comparison.markdown();
    assert!(markdown.contains("; 5 not tried") && markdown.contains("**Not tried"));

    let comparison = compare(evaluation(1), quick(&["c3", "ph"], &["ph"]));
    assert!(!comparison.passed());
    assert_eq!(named(&comparison, "vanished"), ALL_OF_C3);

    let only_the_old_side_says_so = compare(quick(&[], &["c3"]), quick(&["c3"], &[]));
    assert_eq!(named(&only_the_old_side_says_so, "vanished"), ALL_OF_C3);
}

#[test]
fn a_strategy_that_another_shard_tried_is_judged_as_usual() {
    let beside_a_quick_shard = |other| {
        let new = [("job-1", quick(&["c3"], &["c3"])), ("job-2", other)];
        compare_trees(&[("", evaluation(1))], &new, Thresholds::default())
    };
    let is_c3 = |row: &Row| row.strategy == "c3";
    let mut measured = scaled(evaluation(1), 1.1, |row| {
        is_c3(row) && row.metric == "text_gzip"
    });
    (measured.0).retain(|row| !is_c3(row) || row.metric != "faults_major");
    let comparison = beside_a_quick_shard(measured);
    assert_eq!(named(&comparison, "regressed"), ["c3 text_gzip"]);
    assert_eq!(named(&comparison, "vanished"), ["c3 faults_major"]);
    assert!(named(&comparison, "not_tried").is_empty());

    let mut failed = quick(&["c3"], &[]);
    failed
        .1
        .missing
        .insert("c3".into(), "no call counts".into());
    assert_eq!(named(&beside_a_quick_shard(failed), "vanished"), ALL_OF_C3);
}

#[test]
fn shards_are_merged_and_studies_of_one_name_are_kept_apart() {
    let shard = |workload: &str| {
        let (mut rows, info) = evaluation(2);
        rows.retain(|row| row.workload == workload || row.workload.is_empty());
        (rows, info)
    };
    let (whole, limits) = ([("", evaluation(1))], Thresholds::default());
    let shards = [("job-1/out", shard("a")), ("job-2/out", shard("b"))];
    assert!(compare_trees(&whole, &shards, limits).passed());
    assert!(!compare_trees(&whole, &shards[..1], limits).passed());
    let mut mixed = shards.clone();
    for ((_, (_, info)), commit) in mixed.iter_mut().zip(["1a", "2b"]) {
        info.commit = commit.into();
    }
    let mentions_commits = |new| {
        compare_trees(&whole, new, limits)
            .markdown()
            .contains("commits")
    };
    assert!(mentions_commits(&mixed) && !mentions_commits(&shards));

    // Merged, the two would trade places unseen.
    let sized = |bytes| (vec![row("", "c3", 0, "text_gzip", bytes)], info("a"));
    let old = [("full", sized(1.0)), ("decay", sized(2.0))];
    let new = [("full", sized(2.0)), ("decay", sized(1.0))];
    let swapped = compare_trees(&old, &new, limits);
    assert!(!swapped.passed() && swapped.markdown().contains("full: cc"));
}

#[test]
fn a_summary_of_thousands_of_regressions_is_short_and_keeps_names_as_text() {
    let many = |value| {
        let name = |at| format!("<b>|{at}");
        let rows = (0..5000).map(|at| row(&name(at), "c3", 0, "startup_area", value));
        (rows.collect(), info("a"))
    };
    let markdown = compare(many(1.0), many(2.0)).markdown();
    assert!(markdown.len() < 10_000 && markdown.contains("And 4970 more"));
    assert!(markdown.contains(r"| \<b\>\|0 |"), "{markdown}");
}

#[test]
fn a_side_without_results_is_an_error() {
    let root = tempfile::tempdir().unwrap();
    let message = |path: &Path| {
        let failed = Comparison::new(path, path, Thresholds::default());
        failed.unwrap_err().to_string()
    };
    assert!(message(root.path()).contains("no results.csv"));
    assert!(message(&root.path().join("absent")).contains("absent"));
    assert!(message(Path::new("/dev/zero")).contains("a pipe or a device"));
    let empty = Row {
        value: None,
        ..row("w", "c3", 0, "cycles", 0.0)
    };
    assert!(message(&save(root.path(), &[empty], &info("a"))).contains("no values"));
}

#[test]
fn an_order_from_another_profile_is_gated_only_on_what_chance_leaves_alone() {
    let passes = |strategy, metric, factor: f64, profile: &str| {
        let trained = |factor: f64, profile: &str| {
            let mut rows = rounds("w", metric, &[(strategy, &[1e4 * factor; 5])]);
            rows.truncate(if metric == "startup_area" { 1 } else { 5 });
            let mut info = info("a");
            let orders = [("c3".into(), profile.into())].into();
            info.trained_on.insert(rows[0].program.clone(), orders);
            (rows, info)
        };
        compare(trained(1.0, "same"), trained(factor, profile)).passed()
    };
    for metric in ["faults_major", "itlb_misses", "startup_area"] {
        assert!(passes("c3", metric, 1.2, "other"), "{metric}");
        assert!(!passes("c3", metric, 1.2, "same"), "{metric}");
        assert!(!passes("as-built", metric, 1.2, "other"), "{metric}");
    }
    assert!(!passes("c3", "startup_area", 1.3, "other"));
    assert!(!passes("c3", "faults_minor", 1.1, "other"));
    assert!(!passes("c3", "text_gzip", 1.03, "other"));
}

#[test]
fn simulated_misses_get_slack_only_where_the_copy_shows_that_runs_differ() {
    let passes = |copy: f64, misses: f64| {
        let simulated = |misses| {
            let values = [("input", 1000.0), ("input-copy", copy), ("c3", misses)];
            let rows = values.map(|(order, value)| row("w", order, 0, "itlb_misses", value));
            (rows.into(), info("a"))
        };
        compare(simulated(500.0), simulated(misses)).passed()
    };
    assert!(!passes(1000.0, 520.0));
    assert!(passes(1010.0, 630.0));
    assert!(!passes(1010.0, 650.0));
}

fn timed(times: &[f64]) -> Folder {
    (rounds("w", "wall_cold", &[("input", times)]), info("a"))
}

#[test]
fn noise_that_could_hide_a_doubled_time_is_a_verdict_of_its_own() {
    let steady = || timed(&[10.0, 10.1, 9.9, 10.0, 10.2]);
    assert_eq!(compare(steady(), steady()).verdict(), Verdict::NoRegression);
    let comparison = compare(steady(), timed(&[10.0, 35.0, 11.0, 20.0, 30.0]));
    assert_eq!(comparison.verdict(), Verdict::TooNoisy);
    assert!(
        !comparison.markdown().contains("no regression")
            && comparison.markdown().contains("--against")
    );

    let mut with_more = timed(&[10.0, 35.0, 11.0, 20.0, 30.0]);
    (with_more.0).extend(rounds("added", "wall_cold", &[("input", &[5.0; 5])]));
    assert_eq!(compare(steady(), with_more).verdict(), Verdict::TooNoisy);
}

#[test]
fn stalls_regress_unless_the_old_side_or_the_machine_has_them_too() {
    let (steady, stalling) = ([10.0; 7], [10.0, 300.0, 10.0, 300.0, 10.0, 300.0, 10.0]);
    let comparison = compare(timed(&steady), timed(&stalling));
    assert!(!comparison.passed() && comparison.markdown().contains("stalled in 3 of 7 runs"));
    assert!(compare(timed(&stalling), timed(&stalling)).passed());
    let with_reference = |times: [f64; 7]| {
        let (rows, mut info) = timed(&times);
        (info.reference_ms).insert("w".into(), [("wall_cold".into(), times.into())].into());
        (rows, info)
    };
    assert!(compare(with_reference(steady), with_reference(stalling)).passed());
}

#[test]
fn times_of_the_same_rounds_overrule_those_of_separate_ones() {
    let verdict = |factor: f64, count: usize, inputs: &str| {
        let (mut noise, mut timings) = (Noise::new(1), PairedTimings::default());
        (timings.workload, timings.strategy, timings.metric) =
            ("w".into(), "input".into(), "wall_cold".into());
        let mut round =
            |at: usize| [1.0, factor].map(|it| it * [10.0, 17.0][at % 2] * noise.factor(0.08));
        timings.rounds = (0..count).map(&mut round).collect();
        let (old, mut new, mut against) =
            (timed(&[10.0; 5]), timed(&[20.0; 5]), Against::default());
        (against.inputs, against.timings) = (old.1.inputs.clone() + inputs, vec![timings]);
        new.1.against = Some(against);
        compare(old, new).verdict()
    };
    assert_eq!(verdict(1.0, 100, ""), Verdict::NoRegression);
    assert_eq!(verdict(1.1, 100, ""), Verdict::Regression);
    assert_eq!(verdict(1.0, 3, ""), Verdict::TooNoisy);
    assert_eq!(verdict(1.0, 100, " of another"), Verdict::Regression);
}

#[test]
fn a_renumbered_workload_is_the_same_one_but_another_is_not() {
    let sized = |workload, area| {
        (
            vec![row(workload, "c3", 0, "startup_area", area)],
            info("a"),
        )
    };
    assert!(compare(sized("test1 -i x", 2.0), sized("test2 -i x", 2.0)).passed());
    assert_eq!(
        named(
            &compare(sized("test1 -i x", 2.0), sized("test2 -i x", 3.0)),
            "regressed"
        )
        .len(),
        1
    );
    for [old, new] in [["test1 -i x", "test1 -i y"], ["test1", "test2"]] {
        assert_eq!(
            named(&compare(sized(old, 2.0), sized(new, 2.0)), "vanished").len(),
            1
        );
    }
}

#[test]
fn a_hardware_count_under_its_former_name_is_read_as_walks() {
    let counted = |metric: &str, value| {
        let rows = rounds("w", "faults_minor", &[("input", &[value; 5])]).into_iter();
        let as_walks = |row| Row {
            metric: metric.into(),
            source: Source::Hardware,
            ..row
        };
        (rows.map(as_walks).collect(), info("a"))
    };
    assert!(compare(counted("itlb_misses", 100.0), counted("itlb_walks", 100.0)).passed());
    let comparison = compare(counted("itlb_misses", 100.0), counted("itlb_walks", 200.0));
    assert_eq!(named(&comparison, "regressed"), ["input itlb_walks"]);
}
