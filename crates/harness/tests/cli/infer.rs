//! `layoutlab infer`. The tests of `freq` cover the graph file.

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_contains};

const DIAMOND: [(usize, usize); 4] = [(0, 1), (0, 2), (1, 3), (2, 3)];

fn with_graph(samples: Value, edges: &[(usize, usize)]) -> Sandbox {
    let samples = samples.as_array().unwrap().iter();
    let blocks: Vec<Value> = samples.map(|n| json!({"samples": n})).collect();
    let edge = |&(from, to)| json!({"from": from, "to": to});
    let edges: Vec<Value> = edges.iter().map(edge).collect();
    let sandbox = Sandbox::new();
    let graph = json!({"blocks": blocks, "edges": edges});
    sandbox.write("cfg.json", &graph.to_string());
    sandbox
}

fn infer(sandbox: &Sandbox, options: &str) -> Value {
    serde_json::from_str(&sandbox.run(&format!("layoutlab infer {options} cfg.json"))).unwrap()
}

#[test]
fn prints_the_counts_under_either_costs() {
    let sandbox = with_graph(json!([100, 60, 30, 100]), &DIAMOND);
    let expected = json!({"blocks": [100, 65, 35, 100], "edges": [65, 35, 65, 35]});
    assert_eq!(infer(&sandbox, "--costs llvm"), expected);
    assert_ne!(infer(&sandbox, ""), expected);
    assert_eq!(infer(&sandbox, ""), infer(&sandbox, "--costs default"));
}

#[test]
fn each_step_has_its_switch() {
    let sandbox = with_graph(json!([100, null, null, 100]), &DIAMOND);
    let arm = |options| infer(&sandbox, options)["blocks"][1].as_u64().unwrap();
    assert_eq!(arm("--no-even-distribution"), 50);
    assert_eq!(arm("--no-rebalance-unknown"), 50);
    assert_eq!(
        arm("--no-even-distribution --no-rebalance-unknown") % 100,
        0
    );

    let sandbox = with_graph(json!([0, 100, 0]), &[(0, 1), (1, 1), (1, 2)]);
    assert_eq!(infer(&sandbox, "")["blocks"], json!([1, 101, 1]));
    assert_eq!(
        infer(&sandbox, "--no-join-components")["blocks"],
        json!([0, 100, 0])
    );
}

#[test]
fn names_a_sampled_block_that_nothing_reaches() {
    let sandbox = with_graph(json!([5, 5, 9]), &[(0, 1), (2, 1)]);
    let (stdout, stderr) = sandbox.expect(0, "layoutlab infer cfg.json");
    assert_eq!(stdout, "{\"blocks\":[5,5,0],\"edges\":[5,0]}\n");
    assert_contains(&stderr, &["block 2", "no path"]);
}

#[test]
fn names_a_malformed_edge() {
    let sandbox = with_graph(json!([5, 5]), &[(0, 1), (1, 7)]);
    let (stdout, stderr) = sandbox.expect(2, "layoutlab infer cfg.json");
    assert_eq!(stdout, "");
    assert_contains(&stderr, &["cfg.json", "edge 1", "7"]);
}

#[test]
fn draws_counts_beside_samples() {
    let sandbox = with_graph(json!([100, 60, null, 100]), &DIAMOND);
    let dot = sandbox.run("layoutlab infer --dot cfg.json");
    assert_contains(
        &dot,
        &[
            "60\\nsampled 60",
            "40\\nnot sampled",
            "0 -> 2 [label=\" 40\"",
        ],
    );
}
