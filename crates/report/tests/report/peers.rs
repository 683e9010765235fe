//! The table of rivals, and the chart of the trade-off.

use report::Row;

use crate::made_up::{report, rounds, row, studies};

#[test]
fn rivals_are_compared_round_by_round_in_every_format() {
    // The machine slows down from round to round, which only pairing cancels.
    let mut rows = rounds(
        "w",
        "wall_cold",
        &[
            ("input", &[100.0, 200.0, 400.0]),
            ("first-touch", &[50.0, 100.0, 200.0]),
            ("joint", &[45.0, 90.0, 180.0]),
        ],
    );
    rows.extend(rounds(
        "w",
        "itlb_misses",
        &[
            ("input", &[900.0]),
            ("lld-cdsort", &[400.0]),
            ("hot", &[333.2]),
        ],
    ));
    rows.extend(rounds(
        "",
        "order_time",
        &[("lld-bp-compress", &[2000.0]), ("bp-compress", &[150.0])],
    ));
    let report = report(rows);
    for text in [
        report.terminal(false),
        report.markdown(),
        report.html().unwrap(),
    ] {
        let table = &text[text.find("Against the peers").unwrap()..];
        for expected in [
            "0.900",
            "[0.900, 0.900]",
            "0.833",
            "? 0.075",
            "i-TLB misses (simulated)",
        ] {
            assert!(table.contains(expected), "{expected} in {table}");
        }
    }
    let contests = &studies(&report)[0]["against_peers"];
    assert_eq!(contests.as_array().unwrap().len(), 3);
    assert_eq!(contests[1]["rival"], "lld-cdsort");
}

#[test]
fn without_a_rival_or_a_metric_there_is_no_table_and_no_chart() {
    let rows = rounds(
        "w",
        "faults_major",
        &[("input", &[9.0; 3]), ("joint", &[5.0; 3])],
    );
    let html = report(rows).html().unwrap();
    assert!(!html.contains("Against the peers") && !html.contains("steady state</h2>"));
}

fn attribute(element: &str, name: &str) -> i32 {
    let (_, rest) = element.split_once(&format!(" {name}=\"")).unwrap();
    rest.split('"').next().unwrap().parse().unwrap()
}

#[test]
fn crowded_points_have_names_that_do_not_overlap() {
    let mut points = vec![
        ("input", 1.0, 1.0),
        ("input-copy", 1.0, 1.0),
        ("random", 9.0, 9.0),
        ("joint@0", 0.4, 0.8),
        ("joint", 0.45, 0.65),
        ("joint@1", 0.6, 0.6),
    ];
    let crowd = "first-touch ph c3 cdsort hot bp-startup lld-hfsort lld-cdsort lld-bp-startup bolt";
    points.extend(crowd.split(' ').map(|name| (name, 0.42, 0.79)));
    let rows_of = |&(name, misses, faults): &(&str, f64, f64)| -> [Row; 2] {
        [
            row("w", name, 0, "itlb_misses", misses * 1e6),
            row("w", name, 0, "faults_major", faults * 300.0),
        ]
    };
    let html = report(points.iter().flat_map(rows_of).collect())
        .html()
        .unwrap();
    assert!(html.find("<td>joint@1").unwrap() < html.find("<td>lld-hfsort").unwrap());
    let (_, chart) = html
        .split_once("major faults against L1 i-TLB misses (simulated)")
        .unwrap();
    let (chart, _) = chart.split_once("</svg>").unwrap();

    let mut placed: Vec<(i32, i32, i32)> = Vec::new();
    for (name, ..) in &points {
        let text = chart
            .split("<text")
            .find(|text| text.contains(&format!(">\n{name}\n<")))
            .expect(name);
        let (x, y, width) = (
            attribute(text, "x"),
            attribute(text, "y"),
            7 * name.len() as i32,
        );
        let left = if text.contains("text-anchor=\"end\"") {
            x - width
        } else {
            x
        };
        let is_clear = |&(from, to, height): &(i32, i32, i32)| {
            to <= left || left + width <= from || (height - y).abs() >= 14
        };
        assert!(placed.iter().all(is_clear), "{name}");
        placed.push((left, left + width, y));
    }

    // The front has joint's colour and runs through its three dots, spread wide in spite of `random`.
    let dots: Vec<_> = chart
        .split("<circle")
        .skip(1)
        .filter(|dot| dot.contains("#332288"))
        .map(|dot| (attribute(dot, "cx"), attribute(dot, "cy")))
        .collect();
    let [fewest_faults, fewest_misses, middle] = dots[..] else {
        panic!("{dots:?}")
    };
    let path = [fewest_misses, middle, fewest_faults].map(|(x, y)| format!("{x},{y}"));
    assert!(chart.contains(&path.join(" ")));
    assert!(fewest_faults.0 - fewest_misses.0 > 180 && fewest_faults.1 - fewest_misses.1 > 200);
}
