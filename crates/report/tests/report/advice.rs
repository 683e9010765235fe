//! What is recommended, and above all what is not.

use report::{Role, Row};

use crate::made_up::{Noise, STRATEGIES, report, rounds, row, studies};

fn pick(rows: Vec<Row>) -> Option<String> {
    report(rows)
        .best_for_startup("cc")
        .map(|pick| pick.strategy)
}

/// Thirteen layouts that differ only by noise, and by where each file lies on the disk.
#[test]
fn luck_almost_never_earns_a_recommendation() {
    const PROGRAMS: usize = 100;
    let (mut noise, mut rows) = (Noise::new(7), Vec::new());
    for program in 0..PROGRAMS {
        for (strategy, _) in STRATEGIES {
            let placement = noise.factor(0.01);
            for run in 0..11 {
                let ms = 30.0 * placement * noise.timing() * noise.factor(0.1);
                rows.push(Row {
                    program: program.to_string(),
                    ..row("w", strategy, run, "wall_cold", ms)
                });
            }
        }
    }
    let report = report(rows);
    let looks_better =
        |study: &&serde_json::Value| study["series"].to_string().contains("\"better\"");
    let tempting = studies(&report).iter().filter(looks_better).count();
    let recommended = (0..PROGRAMS)
        .filter_map(|program| report.best_for_startup(&program.to_string()))
        .count();
    println!("{tempting} tempting, {recommended} recommended");
    assert!(
        tempting >= 8 && recommended <= 2,
        "{tempting} tempting, {recommended} recommended"
    );
}

#[test]
fn a_winner_must_beat_the_controls_which_never_win() {
    let with = |control, ms| {
        pick(rounds(
            "w",
            "wall_cold",
            &[
                ("input", &[100.0; 5]),
                ("c3", &[90.0; 5]),
                (control, &[ms; 5]),
            ],
        ))
    };
    assert_eq!(with("random", 120.0).as_deref(), Some("c3"));
    assert_eq!(with("input-copy", 101.0).as_deref(), Some("c3"));
    assert_eq!(with("random", 80.0), None);
    assert_eq!(with("input-copy", 80.0), None);
    assert_eq!(with("input-copy", 120.0), None);
}

#[test]
fn a_trifling_gain_is_no_reason() {
    for (metric, old, new) in [
        ("wall_cold", 100.0, 98.5),
        ("wall_cold", 1.0, 0.8),
        ("faults_major", 3.0, 2.0),
    ] {
        let report = report(rounds(
            "w",
            metric,
            &[("input", &[old; 5]), ("c3", &[new; 5])],
        ));
        assert_eq!(report.best_for_startup("cc"), None);
        assert!(
            report
                .terminal(false)
                .contains("Cold start: keep input. No order detectably beats it")
        );
    }
}

#[test]
fn a_modelled_gain_is_labelled_and_yields_to_measurement() {
    let mut rows = rounds("w", "startup_area", &[("input", &[4.0]), ("c3", &[1.5])]);
    assert!(
        report(rows.clone())
            .best_for_startup("cc")
            .unwrap()
            .summary
            .contains("modelled, not measured")
    );
    rows.extend(rounds(
        "w",
        "wall_cold",
        &[("input", &[5.0; 3]), ("c3", &[5.0; 3])],
    ));
    let report = report(rows);
    assert_eq!(report.best_for_startup("cc"), None);
    assert!(
        report
            .terminal(false)
            .contains("Cold start: c3, by a model only.")
    );
}

#[test]
fn fewer_faults_count_unless_the_start_is_slower() {
    let with = |ms: &[f64]| {
        let mut rows = rounds(
            "w",
            "faults_major",
            &[("input", &[200.0; 3]), ("c3", &[100.0; 3])],
        );
        rows.extend(rounds(
            "w",
            "wall_cold",
            &[("input", &[100.0; 3]), ("c3", ms)],
        ));
        report(rows).best_for_startup("cc")
    };
    assert_eq!(
        with(&[70.0, 90.0, 120.0]).unwrap().summary,
        "c3 changes major faults by -50.0%, median 100 against 200. It changes cold start by -8.9% \
         (95% interval -53.4% to +78.0%): no detectable difference."
    );
    let slight = with(&[98.5; 3]).unwrap().summary;
    assert!(
        slight.contains("cold start by -1.5%: better, but"),
        "{slight}"
    );
    assert_eq!(with(&[120.0; 3]), None);
}

#[test]
fn training_scores_decide_only_without_test_scores_and_say_so() {
    let trained = rounds(
        "w",
        "wall_cold",
        &[("input", &[100.0; 3]), ("c3", &[50.0; 3])],
    );
    let mut rows: Vec<Row> = trained
        .into_iter()
        .map(|row| Row {
            role: Role::Train,
            ..row
        })
        .collect();
    rows.extend(rounds(
        "",
        "text_gzip",
        &[("input", &[9e6]), ("c3", &[8e6])],
    ));
    let only_training = report(rows.clone());
    assert!(
        only_training
            .best_for_startup("cc")
            .unwrap()
            .summary
            .contains("training")
    );
    assert!(
        only_training
            .markdown()
            .contains("These are training scores")
    );

    rows.extend(rounds(
        "unseen",
        "wall_cold",
        &[("input", &[100.0; 3]), ("c3", &[100.0; 3])],
    ));
    assert!(
        !report(rows.clone())
            .markdown()
            .contains("These are training scores")
    );
    assert_eq!(pick(rows), None);
}

#[test]
fn joint_is_recommended_where_it_ties_with_the_best() {
    let with = |joint: &[f64]| {
        let values = [
            ("input", &[100.0; 3][..]),
            ("first-touch", &[60.0; 3]),
            ("joint", joint),
        ];
        report(rounds("w", "wall_cold", &values))
            .best_for_startup("cc")
            .unwrap()
    };
    let tie = with(&[59.0, 61.0, 63.0]);
    assert_eq!(tie.strategy, "joint");
    assert!(
        tie.summary
            .starts_with("joint changes cold start by -39.0%"),
        "{tie:?}"
    );
    assert!(
        tie.summary
            .contains("first-touch scores best, but the two cannot be told apart")
    );
    assert_eq!(with(&[69.0, 70.0, 71.0]).strategy, "first-touch");
    assert!(!with(&[50.0; 3]).summary.contains("scores best"));
}

fn cold_and_memory(cold: [f64; 2], memory: [f64; 2]) -> report::Report {
    let of = |metric, input: f64, [c3, joint]: [f64; 2]| {
        rounds(
            "w",
            metric,
            &[
                ("input", &[input; 5]),
                ("c3", &[input * c3; 5]),
                ("joint", &[input * joint; 5]),
            ],
        )
    };
    report(
        [
            of("wall_cold", 100.0, cold),
            of("resident_code", 1e7, memory),
        ]
        .concat(),
    )
}

#[test]
fn one_order_is_recommended_by_time_and_then_by_memory_unless_it_loses() {
    for (cold, memory, expected) in [
        ([0.7, 0.9], [0.9, 0.5], Some("c3")),
        ([1.0, 1.0], [0.9, 0.53], Some("joint")),
        ([1.0, 1.2], [1.0, 0.53], None),
        ([1.0, 1.0], [1.0, 1.0], None),
    ] {
        let report = cold_and_memory(cold, memory);
        assert_eq!(report.recommended("cc"), expected, "{cold:?} {memory:?}");
        let first_line = expected.map_or("No order is".into(), |name| format!("Use {name}."));
        assert!(report.markdown().contains(&first_line));
    }
    let changes = cold_and_memory([1.0, 1.0], [0.9, 0.53]).changes("cc", "joint");
    assert!(
        changes[0].contains("no detectable difference") && changes[2].ends_with("-47±0%"),
        "{changes:?}"
    );
}

#[test]
fn a_timing_that_may_be_luck_excuses_no_loss() {
    let cold = [
        ("input", &[100.0; 4][..]),
        ("joint", &[80.0, 84.0, 88.0, 92.0]),
    ];
    let memory = [("input", &[1e7; 4][..]), ("joint", &[2e7; 4])];
    let rows = [
        rounds("w", "wall_cold", &cold),
        rounds("w", "resident_code", &memory),
    ];
    let report = report(rows.concat());
    assert!(!report.changes("cc", "joint")[0].contains("no detectable"));
    assert!(report.is_loss("cc", "joint"));
}

#[test]
fn lost_memory_is_a_loss_only_if_no_time_is_gained() {
    let report = cold_and_memory([0.8, 1.0], [1.3, 1.3]);
    assert!(!report.is_loss("cc", "c3") && report.is_loss("cc", "joint"));
    assert!(!cold_and_memory([1.0, 1.015], [1.0, 1.0]).is_loss("cc", "joint"));
}

#[test]
fn the_whole_plan_is_named_only_where_it_beats_the_advised_order() {
    let page = |ms| {
        let times: [(_, &[_]); 3] = [
            ("input", &[100.0; 5]),
            ("joint", &[80.0; 5]),
            ("optimized", &[ms; 5]),
        ];
        report(rounds("w", "wall_cold", &times)).markdown()
    };
    assert!(page(60.0).contains("optimized, changes cold start by -25.0% against joint."));
    assert!(!page(80.0).contains("beyond an order"));
}
