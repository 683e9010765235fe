//! The four formats.

use std::path::Path;

use report::{Report, Row};

use crate::made_up::{self, STRATEGIES, check, compiler, load, rounds};

/// Also leaves the pages in `target/tmp/made-up-report`, to be looked at after a change of style.
#[test]
fn a_full_evaluation_in_every_format() {
    let report = load(&[compiler()]);
    let (terminal, markdown, html) = (
        report.terminal(false),
        report.markdown(),
        report.html().unwrap(),
    );
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("made-up-report");
    for (name, text) in [
        ("report.txt", &terminal),
        ("report.md", &markdown),
        ("report.html", &html),
    ] {
        // Only a convenience, so a read-only build folder is no failure.
        let _ =
            std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(folder.join(name), text));
    }

    for text in [&terminal, &markdown, &html] {
        let opening =
            &text[text.find("Which order to use").unwrap()..text.find("Change against").unwrap()];
        for expected in [
            "Cold start: first-touch",
            "apart from bp-startup.",
            "Download size: bp-compress",
            "Worse than input in cold start +",
        ] {
            assert!(opening.contains(expected), "{expected} in {opening}");
        }
        for expected in [
            "this machine has no hardware counters",
            "Example CPU",
            "These figures are made up.",
        ] {
            assert!(text.contains(expected), "{expected}");
        }
        assert!(!text.contains("NaN"));
        assert!(STRATEGIES.iter().all(|(name, _)| text.contains(name)));
    }
    for text in [&markdown, &html] {
        assert!(
            [
                "layoutlab eval cc",
                "lld: 22.1.8",
                "99.9% of the order applied"
            ]
            .iter()
            .all(|part| text.contains(part))
        );
        for after in text.split("i-TLB misses").skip(1) {
            assert!(after.starts_with(" (simulated)") || after.starts_with("<small>simulated"));
        }
    }
    assert!(terminal.contains("simulated"));
    assert!(terminal.lines().all(|line| line.chars().count() <= 112));
    assert_eq!(
        terminal.matches("\nlld-hfsort").count(),
        2,
        "one table for each role:\n{terminal}"
    );
    // Two trade-offs; ten metrics with a ratio; curves and a map for each of four test workloads.
    assert_eq!(html.matches("<svg").count(), 2 + 10 + 4 + 4);
    assert!(
        ["<script", "src=", "href=", "url("]
            .iter()
            .all(|outside| !html.contains(outside))
    );
}

#[test]
fn colour_needs_the_whole_interval_to_clear_the_margin() {
    let values: [(&str, &[f64]); 4] = [
        ("input", &[100.0; 3]),
        ("fast", &[50.0, 51.0, 52.0]),
        ("slow", &[150.0, 151.0, 152.0]),
        ("unsure", &[60.0, 80.0, 110.0]),
    ];
    let report = made_up::report(rounds("w", "wall_cold", &values));
    let text = report.terminal(true);
    let line = |name| text.lines().find(|line| line.starts_with(name)).unwrap();
    assert!(line("fast").contains("\x1b[32m-49±3%"), "{text}");
    assert!(line("slow").contains("\x1b[31m+51±3%"), "{text}");
    assert!(!line("unsure").contains('\x1b') && line("unsure").contains('~'));
    assert!(!report.terminal(false).contains('\x1b'));
}

#[test]
fn plain_binaries_get_medians_and_no_advice() {
    let rows = rounds(
        "",
        "task_clock",
        &[
            ("./old", &[20.0, 21.0, 22.0]),
            ("./new", &[10.0, 10.5, 11.0]),
        ],
    );
    let text = Report::from_rows(rows.clone(), "./old")
        .unwrap()
        .terminal(false);
    assert!(
        text.contains("10.5 ms") && text.contains("-50") && !text.contains("Which order"),
        "{text}"
    );
    assert!(
        Report::from_rows(rows, "./other")
            .unwrap_err()
            .to_string()
            .contains("./other")
    );
}

#[test]
fn names_stay_text() {
    let name = "<b>&\"|*a*[l](u)\x1b[2J\nz";
    let (rows, mut info) = compiler();
    let rename = |text: &mut String| {
        if ["cc", "first-touch", "test-0", "task_clock"].contains(&text.as_str()) {
            *text = name.into();
        }
    };
    let renamed = |mut row: Row| {
        [
            &mut row.program,
            &mut row.strategy,
            &mut row.workload,
            &mut row.metric,
        ]
        .into_iter()
        .for_each(rename);
        row
    };
    for footprint in &mut info.footprints {
        rename(&mut footprint.workload);
        if footprint.strategy == "ph" {
            footprint.strategy = "<b>&\"\x1b".into();
        }
    }
    info.command = name.into();
    info.notes.push("1. not a list".into());
    info.missing.insert(name.into(), name.into());
    info.checks.push(check(name, None, name));
    let report = load(&[(
        rows.into_iter()
            .filter(|row| row.run < 3)
            .map(renamed)
            .collect(),
        info,
    )]);

    let (terminal, markdown, html) = (
        report.terminal(false),
        report.markdown(),
        report.html().unwrap(),
    );
    assert!(
        [&terminal, &markdown, &html]
            .iter()
            .all(|text| !text.contains('\x1b') && !text.contains("\nz"))
    );
    assert!(
        !html.contains("<b>&\"")
            && !html.contains("<b>&amp;")
            && html.contains("&lt;b&gt;&amp;&quot;|")
    );
    assert!(markdown.contains(r#"| \<b\>\&"\|\*a\*\[l](u)\\u{1b}\[2J\\nz |"#));
    assert!(markdown.contains("- 1\\. not a list"));
    assert_eq!(made_up::studies(&report)[0]["program"], name);
}

#[test]
fn degenerate_results_still_draw() {
    let mut info = made_up::info("a");
    let shapes = [
        (vec![], vec![]),
        (vec![(0, 0)], vec![0]),
        (vec![(u32::MAX, u32::MAX), (0, 0)], vec![255; 5000]),
    ];
    for (at, (curve, map)) in shapes.into_iter().enumerate() {
        let mut footprint = report::Footprint::default();
        (footprint.workload, footprint.curve, footprint.map) = (at.to_string(), curve, map);
        info.footprints.push(footprint);
    }
    let extremes = rounds(
        "w",
        "wall_cold",
        &[("input", &[1e-9, 1e12, 1.0]), ("c3", &[1e12, 1e-9, 1.0])],
    );
    let only_baseline = rounds("w", "wall_cold", &[("input", &[1.0])]);
    let only_gaps = vec![Row {
        value: None,
        ..only_baseline[0].clone()
    }];
    for (rows, charts) in [(extremes, 5), (only_baseline, 4), (only_gaps, 4)] {
        let report = load(&[(rows, info.clone())]);
        assert_eq!(report.html().unwrap().matches("<svg").count(), charts);
        assert!(
            report.terminal(true).contains("Cold start: ")
                && report.best_for_startup("cc").is_none()
        );
    }
}

#[test]
fn one_line_names_what_no_shard_tried() {
    let shard = |measured: &str, not_tried: &[&str]| {
        let strategies: [(_, &[f64]); 2] = [("input", &[9.0; 3]), (measured, &[5.0; 3])];
        let mut info = made_up::info("a");
        info.not_tried = not_tried.iter().map(|&name| name.into()).collect();
        (rounds("w", "faults_major", &strategies), info)
    };
    let report = load(&[shard("joint", &["c3", "hot", "ph"]), shard("hot", &[])]);
    let html = report.html().unwrap();
    for text in [report.terminal(false), report.markdown(), html] {
        assert_eq!(text.matches("Not tried:").count(), 1, "{text}");
        assert!(text.contains(" ph, c3, which --quick leaves out"), "{text}");
    }

    let full = shard("joint", &[]);
    assert!(!String::from_utf8_lossy(&full.1.to_bytes()).contains("not_tried"));
    assert!(!load(&[full]).markdown().contains("Not tried"));
}
