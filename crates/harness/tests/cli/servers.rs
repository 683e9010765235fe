//! Servers that a manifest starts and stops, and the figures that scripts report.

use std::net::TcpListener;

use report::Source;

use crate::support::{Sandbox, assert_contains, mean, values};

const EVAL: &str = "layoutlab eval . --only joint --no-valgrind --calls none --out out";

fn with_server() -> (Sandbox, u16) {
    let sandbox = Sandbox::new();
    sandbox.write("server.c", include_str!("../programs/server.c"));
    sandbox.run(
        "cc -O1 -ffunction-sections -fno-toplevel-reorder -c server.c && cc -o client server.o",
    );
    let port = TcpListener::bind("127.0.0.1:0").and_then(|it| it.local_addr());
    (sandbox, port.unwrap().port())
}

/// `PORT` in the workload's keys stands for the port.
fn describe(sandbox: &Sandbox, port: u16, keys: &str) {
    let text = format!(
        "[build]\ncommand = 'cc -o server server.o'\nbinary = 'server'\n[[train]]\nname = 'serve'\nargs = 'PORT'\n{keys}\n"
    );
    sandbox.write("layoutlab.toml", &text.replace("PORT", &port.to_string()));
}

#[test]
fn a_server_is_timed_until_it_is_ready_and_not_while_it_stops() {
    let (sandbox, port) = with_server();
    let keys = "ready = { port = PORT }\nload = './client PORT ask; sleep 0.05; echo replies 1 count > $LAYOUTLAB_METRICS'";
    describe(
        &sandbox,
        port,
        &format!(
            "{keys}\n[[test]]\nname = 'slow'\nargs = 'PORT'\nenv = {{ SLOW_STOP = '1' }}\n{keys}"
        ),
    );
    let answer = sandbox.run("layoutlab optimize . --runs 1 --out out");
    assert_contains(
        &answer,
        &["time to ready", "load time", "same output on 2 of 2"],
    );
    let rows = sandbox.rows("out/results.csv");
    let [cold, ready, load, warm, replies] = [
        "wall_cold",
        "time_to_ready",
        "load_time",
        "wall_warm",
        "replies",
    ]
    .map(|it| mean(&values(&rows, "joint", it)));
    assert!((20.0..1500.0).contains(&cold) && ready >= 20.0 && load >= 50.0 && warm < 1500.0);
    assert!((warm - ready - load).abs() < 0.01 && replies == 1.0);
    assert!(mean(&values(&rows, "joint", "resident_code")) > 0.0);
    assert_contains(&sandbox.read("out/server.order"), &["answer"]);
}

#[test]
fn a_line_and_a_command_serve_under_valgrind_too_and_replies_are_compared() {
    let (sandbox, port) = with_server();
    let keys = "ready = { line = 'is accepting' }\nload = './client PORT ask'\nstop = { command = './client PORT quit' }";
    describe(&sandbox, port, keys);
    sandbox.run("layoutlab optimize . --calls exact --no-measure --out out");
    describe(&sandbox, port, &format!("{keys}\nenv = {{ SPAN = '1' }}"));
    assert_contains(
        &sandbox
            .expect(1, "layoutlab optimize . --no-measure --out out")
            .1,
        &["load's output"],
    );
}

#[test]
fn each_way_in_which_a_server_fails_is_told_apart() {
    let (sandbox, port) = with_server();
    for (keys, words) in [
        (
            "ready = { line = 'never' }\ntimeout = 0.3",
            ["never became ready", "is accepting"],
        ),
        (
            "ready = { port = PORT }\ndriver = 'echo no config >&2'",
            ["before it was ready", "no config"],
        ),
        (
            "ready = { port = PORT }\nload = 'echo refused; exit 3'",
            ["`load` failed", "refused"],
        ),
        (
            "ready = { port = PORT }\nload = './client PORT quit; sleep 60'",
            ["before it was told to", "`stop`"],
        ),
        (
            "ready = { port = PORT }\nstop = { signal = 'cont' }\ntimeout = 1",
            ["did not end", "`stop`"],
        ),
        (
            "ready = { port = PORT }\nstop = { signal = 'POLITELY' }",
            ["line 8", "name of a signal"],
        ),
        ("load = 'true'", ["serve", "ready = { port"]),
        (
            "ready = { port = PORT }\nload = 'echo fast > $LAYOUTLAB_METRICS'",
            ["line 1, `fast`", "NAME VALUE UNIT"],
        ),
    ] {
        describe(&sandbox, port, keys);
        sandbox.refuses(EVAL, &words);
    }
    let _other = TcpListener::bind(("127.0.0.1", port)).unwrap();
    describe(
        &sandbox,
        port,
        "ready = { port = PORT }\nload = 'touch loaded'",
    );
    sandbox.refuses(EVAL, &["in use already"]);
    assert!(!sandbox.path("loaded").exists());
}

#[test]
fn a_drivers_figure_decides_in_its_own_direction_and_is_gated() {
    let sandbox = Sandbox::with_app();
    // An ordered layout scores twice as much.
    sandbox.write(
        "drive.sh",
        r#""$LAYOUTLAB_BINARY" 16
        if cmp -s "$LAYOUTLAB_BINARY" app; then score=100; else score=200; fi
        printf 'Score\t%s points\r\nother 1 ms\n' $((score * $(cat factor))) > "$LAYOUTLAB_METRICS""#,
    );
    let eval = |better: &str, factor: &str, command: &str| {
        sandbox.write("factor", factor);
        sandbox.write(
            "layoutlab.toml",
            &format!(
                "decide_by = 'score'\n[metrics]\nscore.better = '{better}'\nabsent.better = 'lower'\n[build]\ncommand = 'cc -o app app.o'\n\
                 binary = 'app'\n[[train]]\nname = 'a'\ndriver = 'sh drive.sh'\ninputs = ['factor']\n"
            ),
        );
        sandbox.expect(0, &format!("{command} --runs 3"))
    };
    let (answer, notes) = eval("higher", "10", EVAL);
    assert_contains(
        &answer,
        &["Use joint", "1000 points to 2000 points", "+100"],
    );
    assert_contains(&notes, &["no absent", "Less of `other`"]);
    assert!(
        sandbox
            .rows("out/results.csv")
            .iter()
            .any(|it| it.metric == "score" && it.source == Source::Driver)
    );
    assert_contains(
        &sandbox.read("out/report.html"),
        &[
            "score, which decides: joint",
            "score, training: higher is better",
        ],
    );

    eval("higher", "5", &format!("{EVAL}2"));
    assert_contains(
        &sandbox.expect(1, "layoutlab compare out out2").0,
        &["score"],
    );
    let findings: serde_json::Value = serde_json::from_slice(
        &sandbox
            .shell("layoutlab compare out2 out --json")
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap();
    let mut scores = findings["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["metric"] == "score");
    assert!(scores.any(|it| it["outcome"] == "improved"));

    let (answer, _) = eval("lower", "10", EVAL);
    assert!(
        answer.starts_with("Keep your link as it is") && !answer.contains("To use it"),
        "{answer}"
    );
    assert_contains(
        &eval(
            "lower",
            "10",
            "layoutlab optimize . --calls none --out kept",
        )
        .0,
        &["Kept the original"],
    );
}
