//! Ratios, intervals and verdicts.

use report::{Role, Row, Source};
use serde_json::Value;

use crate::made_up::{Noise, report, rounds, row, score, studies};

fn overall(rows: Vec<Row>, strategy: &str) -> Value {
    score(&studies(&report(rows))[0], 0, strategy)["overall"].clone()
}

fn assert_near(value: &Value, expected: f64) {
    assert!(
        (value.as_f64().unwrap() - expected).abs() < 1e-4,
        "{value} is not {expected}"
    );
}

/// Each made-up metric is one trial, with a true ratio of 0.8.
#[test]
fn intervals_cover_the_truth_95_times_in_100() {
    const TRIALS: usize = 600;
    for (workloads, runs) in [(1, 3), (1, 5), (1, 21), (4, 5), (4, 11)] {
        let (mut noise, mut rows) = (Noise::new(u64::from(runs)), Vec::new());
        for trial in 0..TRIALS {
            for (workload, run) in
                (0..workloads).flat_map(|workload| (0..runs).map(move |run| (workload, run)))
            {
                let drift = noise.factor(0.3);
                for (strategy, ms) in [("input", 100.0), ("new", 80.0)] {
                    rows.push(row(
                        &workload.to_string(),
                        strategy,
                        run,
                        &trial.to_string(),
                        ms * drift * noise.timing(),
                    ));
                }
            }
        }
        let study = &studies(&report(rows))[0];
        let covers = |&trial: &usize| {
            let interval = &score(study, trial, "new")["overall"]["change"]["interval"];
            (interval[0].as_f64().unwrap()..interval[1].as_f64().unwrap()).contains(&0.8)
        };
        let share = (0..TRIALS).filter(covers).count() as f64 / TRIALS as f64;
        println!("{workloads} workloads, {runs} rounds: {share}");
        assert!(
            (0.92..0.985).contains(&share),
            "{workloads} workloads, {runs} rounds: {share}"
        );
    }
}

/// The logarithms are -0.2, -0.3 and -0.4, and t is 4.3027 at two degrees of freedom.
#[test]
fn three_rounds_give_students_interval() {
    let new = [-0.2f64, -0.3, -0.4].map(f64::exp);
    let change = &overall(
        rounds("w", "wall_cold", &[("input", &[1.0; 3]), ("new", &new)]),
        "new",
    )["change"];
    let reach = 4.3027 * 0.1 / 3f64.sqrt();
    assert_near(&change["interval"][0], (-0.3 - reach).exp());
    assert_near(&change["interval"][1], (-0.3 + reach).exp());
}

#[test]
fn pairing_cancels_drift_and_a_stall_is_ignored() {
    let input = [100.0, 200.0, 400.0, 800.0, 1600.0];
    let new = [95.0, 190.0, 9000.0, 760.0, 1520.0];
    let figure = overall(
        rounds("w", "wall_cold", &[("input", &input), ("new", &new)]),
        "new",
    );
    assert_near(&figure["change"]["value"], 0.95);
    assert_near(&figure["median"], 760.0);
    assert_eq!(figure["change"]["verdict"], "better");
}

#[test]
fn workloads_combine_by_geometric_mean_whatever_their_size() {
    let mut rows = rounds(
        "short",
        "wall_cold",
        &[("input", &[4.0; 3]), ("new", &[1.0; 3])],
    );
    rows.extend(rounds(
        "long",
        "wall_cold",
        &[("input", &[900.0; 9]), ("new", &[900.0; 9])],
    ));
    let figure = overall(rows, "new");
    assert_near(&figure["change"]["value"], 0.5);
    assert_near(&figure["median"], 30.0);
}

#[test]
fn one_value_has_a_verdict_only_if_it_is_deterministic() {
    for (metric, verdict) in [
        ("itlb_misses", "worse"),
        ("text_gzip", "worse"),
        ("wall_cold", "too_few_runs"),
    ] {
        let change = &overall(
            rounds("w", metric, &[("input", &[10.0]), ("new", &[20.0])]),
            "new",
        )["change"];
        assert_eq!(
            (&change["verdict"], &change["interval"]),
            (&verdict.into(), &Value::Null),
            "{metric}"
        );
    }
}

#[test]
fn zeros_are_compared_by_difference() {
    let rows = rounds(
        "w",
        "faults_major",
        &[
            ("input", &[0.0; 3]),
            ("same", &[0.0; 3]),
            ("more", &[7.0; 3]),
        ],
    );
    assert_eq!(
        overall(rows.clone(), "same")["change"]["verdict"],
        "no_detectable_difference"
    );
    let more = &overall(rows.clone(), "more")["change"];
    assert_eq!(
        (&more["scale"], &more["value"], &more["verdict"]),
        (&"difference".into(), &7.0.into(), &"worse".into())
    );
    let report = report(rows);
    for text in [report.terminal(false), report.html().unwrap()] {
        assert!(
            text.contains("+7") && text.contains("a zero has no ratio") && !text.contains("NaN"),
            "{text}"
        );
    }
}

#[test]
fn sources_and_roles_are_never_mixed() {
    let simulated = rounds("w", "itlb_misses", &[("input", &[100.0]), ("new", &[50.0])]);
    let mut rows = simulated.clone();
    rows.extend(simulated.iter().map(|row| Row {
        source: Source::Hardware,
        value: Some(7.0),
        ..row.clone()
    }));
    rows.extend(simulated.iter().map(|row| Row {
        role: Role::Train,
        value: Some(3.0),
        ..row.clone()
    }));
    let study = &studies(&report(rows))[0];
    for (at, (role, source, median)) in [
        ("test", "hardware", 7.0),
        ("test", "simulated", 50.0),
        ("train", "simulated", 3.0),
    ]
    .into_iter()
    .enumerate()
    {
        assert_eq!(
            (&study["series"][at]["role"], &study["series"][at]["source"]),
            (&role.into(), &source.into())
        );
        assert_near(&score(study, at, "new")["overall"]["median"], median);
    }
}

#[test]
fn a_strategy_that_lacks_a_workload_gets_no_overall_score() {
    let mut rows = rounds(
        "easy",
        "wall_cold",
        &[
            ("input", &[100.0; 3]),
            ("cut", &[10.0; 3]),
            ("whole", &[50.0; 3]),
        ],
    );
    rows.extend(rounds(
        "hard",
        "wall_cold",
        &[("input", &[100.0; 3]), ("whole", &[50.0; 3])],
    ));
    rows.extend(rounds("last", "wall_cold", &[("whole", &[1.0])]));
    assert_eq!(overall(rows.clone(), "cut")["change"], Value::Null);
    let report = report(rows);
    assert_eq!(report.best_for_startup("cc").unwrap().strategy, "whole");
    let text = report.terminal(false);
    assert!(
        [
            "1 of 2",
            "cut: no value on hard",
            "the baseline: no value on last"
        ]
        .iter()
        .all(|part| text.contains(part)),
        "{text}"
    );
}

#[test]
fn an_empty_value_is_not_zero() {
    let mut rows = rounds(
        "w",
        "wall_cold",
        &[("input", &[100.0; 5]), ("some", &[50.0; 3])],
    );
    rows.extend((3..9).map(|run| Row {
        value: None,
        ..row("w", "some", run, "wall_cold", 0.0)
    }));
    rows.push(Row {
        value: None,
        ..row("w", "none", 0, "wall_cold", 0.0)
    });
    rows.push(Row {
        value: None,
        ..row("w", "none", 0, "cycles", 0.0)
    });
    let some = overall(rows.clone(), "some");
    assert_eq!((&some["median"], &some["runs"]), (&50.0.into(), &3.into()));
    let text = report(rows).markdown();
    assert!(
        text.contains("| none | missing |")
            && text.contains("**hardware values:** none could be had (cycles)"),
        "{text}"
    );
}

#[test]
fn rows_that_cannot_be_summarised_are_refused() {
    let good = row("w", "input", 0, "wall_cold", 1.0);
    let cases = [
        (vec![], "no results"),
        (vec![good.clone(), good.clone()], "two rows"),
        (
            vec![Row {
                value: Some(f64::NAN),
                ..good.clone()
            }],
            "finite",
        ),
        (
            vec![
                good.clone(),
                Row {
                    run: 1,
                    unit: "s".into(),
                    ..good.clone()
                },
            ],
            "one unit",
        ),
        (
            (0..1000)
                .map(|at| Row {
                    strategy: at.to_string(),
                    ..good.clone()
                })
                .chain([good.clone()])
                .collect(),
            "fewer at once",
        ),
    ];
    for (rows, expected) in cases {
        let message = report::Report::from_rows(rows, "input")
            .unwrap_err()
            .to_string();
        assert!(message.contains(expected), "{message}");
    }
}
