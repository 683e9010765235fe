//! `layoutlab freq`, and the graph files that it shares with `infer`.

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_contains};

fn with_graph(blocks: usize, edges: &[(usize, usize, u64)]) -> Sandbox {
    let edge = |&(from, to, weight)| json!({"from": from, "to": to, "weight": weight});
    let edges: Vec<Value> = edges.iter().map(edge).collect();
    let sandbox = Sandbox::new();
    let graph = json!({"blocks": vec![json!({}); blocks], "edges": edges});
    sandbox.write("cfg.json", &graph.to_string());
    sandbox
}

/// Two loops that pass control to each other once in `k` trips. Block 1 runs 1.5 (k + 1) times.
fn twin_loops(k: u64) -> Sandbox {
    let edges = [
        (0, 1, 1),
        (0, 3, 1),
        (1, 2, 1),
        (2, 1, k),
        (2, 3, 1),
        (3, 4, 1),
        (4, 3, 10 * k),
        (4, 1, 1),
        (4, 5, 1),
    ];
    with_graph(6, &edges)
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn solves_a_slowly_mixing_loop_on_which_iteration_says_that_it_failed() {
    let sandbox = twin_loops(9999);
    let direct = parse(&sandbox.run("layoutlab freq - < cfg.json"));
    assert!((direct["blocks"][1].as_f64().unwrap() - 15_000.0).abs() < 1e-8);

    let (stdout, stderr) = sandbox.expect(0, "layoutlab freq --method iterative cfg.json");
    assert_eq!(parse(&stdout)["converged"], false);
    assert_contains(&stderr, &["did not converge", "--method direct"]);
}

#[test]
fn iteration_is_silent_when_it_converges() {
    let (stdout, stderr) = twin_loops(9).expect(0, "layoutlab freq --method iterative cfg.json");
    let iterated = parse(&stdout);
    assert_eq!((&iterated["converged"], &*stderr), (&json!(true), ""));
    assert!((iterated["blocks"][1].as_f64().unwrap() - 15.0).abs() < 1e-6);
}

#[test]
fn an_endless_loop_stays_hot() {
    let sandbox = with_graph(4, &[(0, 1, 1), (0, 2, 1), (1, 1, 1)]);
    let printed = parse(&sandbox.run("layoutlab freq cfg.json"));
    assert_eq!(printed, json!({"blocks": [1.0, 2048.0, 0.5, 0.0]}));
}

#[test]
fn draws_the_graph_with_names_as_text() {
    let sandbox = Sandbox::new();
    let graph = json!({
        "blocks": [{"name": "a\"]; \\N &lt;\n"}, {}],
        "edges": [{"from": 0, "to": 0, "weight": 3}, {"from": 0, "to": 1, "weight": 1}],
    });
    sandbox.write("cfg.json", &graph.to_string());
    let dot = sandbox.run("layoutlab freq --dot cfg.json");
    let name = "0 [label=\"a\\\"]; \\\\N &amp;lt;\u{fffd}\\n4\"";
    assert_contains(
        &dot,
        &["digraph", name, "block 1\\n1\"", "0 -> 0 [label=\" 75%\""],
    );
}

#[test]
fn a_malformed_graph_names_the_block_or_edge() {
    let sandbox = Sandbox::new();
    let first = r#"{"from": 0, "to": 1, "weight": 1}"#;
    for (block, edge, words) in [
        ("{}", r#"{"from": 0, "to": 2}"#, ["edge 1", "block 2"]),
        ("{}", r#"{"from": -1, "to": 1}"#, ["edge 1", "block -1"]),
        ("{}", r#"{"from": 0}"#, ["edge 1", "`to`"]),
        ("{}", "[0, 1]", ["edge 1", "an object such as"]),
        ("{}", r#"{"from": 0, "to": 1}"#, ["edge 1", "no `weight`"]),
        (
            "{}",
            r#"{"from": 0, "to": 1, "weight": -2}"#,
            ["edge 1", "-2"],
        ),
        (
            "{}",
            r#"{"from": 0, "to": 1, "weight": "3"}"#,
            ["edge 1", "string"],
        ),
        (r#"{"samples": 1.5}"#, first, ["block 1", "whole number"]),
        (
            r#"{"samples": 1, "samples": 2}"#,
            first,
            ["block 1", "duplicate"],
        ),
    ] {
        let graph = format!(r#"{{"blocks": [{{}}, {block}], "edges": [{first}, {edge}]}}"#);
        sandbox.write("bad.json", &graph);
        assert_contains(
            &sandbox.refuses("layoutlab freq bad.json", &words),
            &["bad.json"],
        );
    }
    sandbox.write("bad.json", r#"{"blocks": [], "edges": []}"#);
    sandbox.refuses("layoutlab freq bad.json", &["no blocks"]);
    sandbox.refuses("layoutlab freq absent.json", &["absent.json"]);
}

#[test]
fn a_later_format_is_named_whatever_its_shape() {
    let sandbox = Sandbox::new();
    sandbox.write("later.json", r#"{"blocks": 7, "format": 2}"#);
    sandbox.refuses("layoutlab freq later.json", &["it has format 2"]);
    sandbox.write("array.json", "[2]");
    sandbox.refuses("layoutlab freq array.json", &["expected an object"]);
}

#[test]
fn a_misspelt_field_is_pointed_out() {
    let sandbox = Sandbox::new();
    let graph = r#"{"blocks": [{}, {}], "edges": [{"from": 0, "to": 1, "wieght": 2}]}"#;
    sandbox.write("cfg.json", graph);
    assert_contains(
        &sandbox.expect(0, "layoutlab freq cfg.json").1,
        &["`wieght` of edge 0"],
    );
}
