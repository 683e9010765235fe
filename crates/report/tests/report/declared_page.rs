//! Grids, charts and pages that a table declares.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use report::{By, Page, Published, Results, Row, Source, Summary, show};

use crate::made_up::{info, rounds, row};

fn results(rows: &[Row]) -> Results {
    Results::new(rows, info("Example CPU")).unwrap()
}

#[test]
fn a_grid_takes_medians_then_means_and_keeps_the_order_of_the_rows() {
    let rows = [
        rounds(
            "a",
            "wall_cold",
            &[("z", &[1.0, 2.0, 90.0]), ("b", &[4.0]), ("part", &[1.0])],
        ),
        rounds("b", "wall_cold", &[("z", &[8.0]), ("b", &[16.0])]),
    ];
    let results = results(&rows.concat());
    let all = results.all();
    let grid = all.grid(&[By::Strategy], &[By::Program]).unwrap();
    assert_eq!(grid.rows(), ["z", "b", "part"]);
    assert_eq!(grid.show("z", "cc"), "4 ms");
    // It lacks a workload, so its mean would flatter it.
    assert_eq!(grid.get("part", "cc"), None);
    assert_eq!(grid.changes_from("b").show("z", "cc"), "-50.0%");

    let wide = all.grid(&[By::Strategy], &[By::Workload]).unwrap();
    let wide = wide.with(Summary::Sum).beside(&grid);
    assert_eq!(wide.columns(), ["a", "b", "total", "cc"]);
    assert_eq!(
        (wide.get("b", "total"), wide.get("part", "total")),
        (Some(20.0), None)
    );
    assert_eq!(all.workload("a").strategy("z").value(), Some(2.0));
    assert_eq!(all.strategy("z").value(), None);
}

#[test]
fn a_change_pairs_its_rounds_and_says_when_it_is_noise() {
    // The machine's speed swings widely from round to round, but alike for all.
    let runs: &[(&str, &[f64])] = &[
        ("input", &[100.0, 400.0, 200.0, 50.0]),
        ("fast@1", &[80.0, 320.0, 160.0, 40.0]),
        ("fast@2", &[50.0, 200.0, 100.0, 25.0]),
        ("lucky", &[70.0, 440.0, 180.0, 55.0]),
    ];
    let faults: &[(&str, &[f64])] = &[("input", &[3.0; 4]), ("lucky", &[0.0; 4])];
    let rows = [
        rounds("a", "wall_cold", runs),
        rounds("a", "faults_major", faults),
    ];
    let results = results(&rows.concat());
    let grid = results.all().against("input", &[By::Metric]).unwrap();
    assert_eq!(grid.rows(), ["fast@1", "fast@2", "lucky"]);
    assert_eq!(grid.show("fast@1", "wall_cold"), "-20.0% [-20.0, -20.0]");
    assert!(grid.falls("fast@1", "wall_cold"));
    assert!(grid.get("lucky", "wall_cold").unwrap() < 1.0 && !grid.falls("lucky", "wall_cold"));
    assert!(
        grid.show("lucky", "wall_cold")
            .ends_with("(no detectable difference)")
    );
    // Zero has no ratio.
    assert_eq!(grid.show("lucky", "faults_major"), "-3 [-3, -3]");
    assert_eq!(grid.get("lucky", "faults_major"), None);

    let place = |row: &str| {
        row.split_once('@')
            .map(|(name, at)| (name.into(), at.into()))
    };
    let spread = grid.spread("wall_cold", place);
    assert_eq!(spread.columns(), ["1", "2"]);
    assert_eq!(spread.show("fast", "2"), grid.show("fast@2", "wall_cold"));
}

#[test]
fn simulated_values_are_labelled_and_never_mixed_with_measured_ones() {
    let counted = Row {
        source: Source::Hardware,
        ..row("b", "c3", 0, "itlb_misses", 7.0)
    };
    let results = results(&[row("a", "c3", 0, "itlb_misses", 5.0), counted]);
    assert!(results.all().grid(&[By::Strategy], &[By::Program]).is_err());
    for (rows, columns) in [(By::Strategy, By::Workload), (By::Workload, By::Strategy)] {
        let grid = results.all().grid(&[rows], &[columns]).unwrap();
        let mut page = Page::new("t", &results);
        page.grid("g", &grid).bars("b", &grid);
        page.lines("l", grid.points("x", "y"));
        let files = page.files().unwrap();
        assert_eq!(files.len(), 4);
        for (name, text) in files {
            assert!(text.contains("simulated"), "{name}");
        }
    }
}

#[test]
fn a_page_has_its_verdict_sources_and_circumstances_and_keeps_names_as_text() {
    let results = results(&[row("w", "<script>|", 0, "wall_cold", 5.0)]);
    let grid = results.all().grid(&[By::Strategy], &[By::Metric]).unwrap();
    let mut page = Page::new("Title", &results);
    page.verdict("It holds.").grid("g", &grid).bars("b", &grid);
    page.published(Published::new("7% less", "SPEC", "a paper", "5% less").second_hand());
    let files = page.files().unwrap();
    let names: Vec<_> = files.iter().map(|(name, _)| name).collect();
    assert_eq!(names, ["report.html", "report.md", "chart-1.svg"]);
    assert!(files[1].1.contains("](chart-1.svg)"));
    assert!(files.iter().all(|(_, text)| !text.contains("<script>")));
    for text in [&files[0].1, &files[1].1, &page.terminal(false)] {
        for part in [
            "It holds.",
            "a paper (second-hand)",
            "5% less",
            "eval cc",
            "Example CPU",
        ] {
            assert!(text.contains(part), "{part} in {text}");
        }
    }
}

#[test]
fn points_take_the_size_of_their_workload_from_any_strategy() {
    let results = results(&[
        row("w", "graph", 0, "blocks", 40.0),
        row("w", "ours", 0, "order_time", 2.0),
        row("unsized", "ours", 0, "order_time", 3.0),
    ]);
    let points = serde_json::json!(results.all().points("blocks", "order_time"));
    assert_eq!(
        points["series"],
        serde_json::json!([["ours", [[40.0, 2.0]]]])
    );
}

#[test]
fn small_and_nearly_whole_values_keep_their_meaning() {
    assert_eq!(show(99.999, "%"), "99.99%");
    assert_eq!(show(100.0, "%"), "100%");
    assert_eq!(show(2.5e-13, ""), "2.5e-13");
    assert_eq!(show(0.25, "ms"), "250 µs");
    assert_eq!(show(2963.0, "count"), "2963");
}

#[test]
fn any_values_can_be_charted() {
    let values = [
        0.0,
        5e-324,
        1e-16,
        0.3,
        1.0,
        1.0 + 1e-15,
        7.0,
        1e9,
        1e300,
        f64::MAX,
    ];
    for seed in 0..200 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let rows: Vec<Row> = (0..random.random_range(0..12))
            .map(|at| {
                let value = *values.choose(&mut random).unwrap();
                row(
                    &(at / 4).to_string(),
                    ["p", "q"][at / 2 % 2],
                    0,
                    ["x", "y"][at % 2],
                    value,
                )
            })
            .collect();
        let results = results(&rows);
        let grid = results
            .metric("y")
            .grid(&[By::Strategy], &[By::Workload])
            .unwrap();
        let points = results.all().points("x", "y");
        let mut page = Page::new("t", &results);
        page.grid("", &grid)
            .bars("", &grid)
            .bars("", &grid.changes_from("p"));
        page.lines("", points.clone())
            .scatter("", points.log_x().log_y());
        for (name, text) in page.files().unwrap() {
            assert!(!text.contains("NaN"), "{name} with seed {seed}");
        }
    }
}
