//! `record --blocks`, and the exports of its counts, against callgrind, BOLT and the compilers.

use std::collections::{BTreeMap, BTreeSet};

use binary::Binary;
use profile::{Blocks, Evidence, Profile};

use crate::support::{Sandbox, assert_contains};

pub(crate) const BRANCHES: &str = include_str!("../programs/branches.c");
pub(crate) const PANICS: &str = include_str!("../programs/panics.rs");
const LINES: &str = "-gline-tables-only -fdebug-info-for-profiling";
const OWN: [&str; 5] = ["main", "step", "once", "usual", "rare"];

/// With `app`, and `p` from a run of it.
fn recorded(build: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("app.c", BRANCHES);
    sandbox.run(&format!(
        "{build} -o app app.c && layoutlab record --blocks -o p -- ./app 20000000"
    ));
    sandbox
}

fn blocks_in(sandbox: &Sandbox, profile: &str, binary: &str) -> (Binary, Blocks) {
    let binary = Binary::open(&sandbox.path(binary)).unwrap();
    let mut runs = Profile::read(&sandbox.path(profile))
        .unwrap()
        .resolve(&binary)
        .runs;
    (binary, runs.remove(0).blocks.unwrap())
}

/// By function and offset.
fn counts((binary, blocks): &(Binary, Blocks)) -> BTreeMap<(&str, u32), f64> {
    let named = (blocks.blocks.iter()).map(|it| {
        (
            (&*binary.function(it.start.function).name, it.start.offset),
            it.count as f64,
        )
    });
    named.filter(|((name, _), _)| OWN.contains(name)).collect()
}

#[test]
fn the_blocks_that_ran_are_callgrinds_and_so_nearly_are_their_counts() {
    for build in ["gcc -O2", "clang-22 -O2", "gcc -O0 -static"] {
        let sandbox = recorded(build);
        sandbox.run("layoutlab record --blocks --calls exact -o exact -- ./app 200000");
        let (ours, exact) = (
            blocks_in(&sandbox, "p", "app"),
            blocks_in(&sandbox, "exact", "app"),
        );
        assert_eq!(
            (ours.1.evidence, exact.1.evidence),
            (Evidence::Sampled, Evidence::Exact)
        );
        let (ours, exact) = (counts(&ours), counts(&exact));
        assert_eq!((exact[&("step", 0)], exact[&("once", 0)]), (200_000.0, 1.0));
        assert_eq!(
            Vec::from_iter(ours.keys()),
            Vec::from_iter(exact.keys()),
            "{build}"
        );
        let overlap = counts::overlap(
            &Vec::from_iter(ours.into_values()),
            &Vec::from_iter(exact.into_values()),
        );
        assert!(overlap > 0.97, "{build}: {overlap}");
    }
}

#[test]
fn counts_outlive_a_rebuild_where_the_code_is_the_same() {
    let sandbox = recorded("gcc -O2");
    let added = "int added(int x) { return x * x; }\n";
    sandbox.write(
        "new.c",
        &(added.to_owned() + &BRANCHES.replace("x * 5 + 3", "x * 77 + x / 9")),
    );
    sandbox.run("gcc -O2 -o new new.c");
    let (old, new) = (
        blocks_in(&sandbox, "p", "app"),
        blocks_in(&sandbox, "p", "new"),
    );
    let mut expected = counts(&old);
    assert!(expected.remove(&("usual", 0)).is_some());
    assert_eq!(counts(&new), expected);
    let (_, notes) = sandbox.expect(0, "layoutlab export --to fdata --binary new p");
    assert_contains(&notes, &["% of the block counts of p still hold"]);
    sandbox.run("layoutlab record --blocks -o q -- ./new 5");
    sandbox.refuses(
        "layoutlab export --to fdata p q",
        &["different builds", "--binary"],
    );
    sandbox.run("layoutlab export --to fdata --binary new p q");
}

#[test]
fn a_block_outside_its_function_is_refused() {
    let sandbox = recorded("gcc -O2");
    let mut profile: serde_json::Value = serde_json::from_str(&sandbox.read("p")).unwrap();
    profile["runs"][0]["blocks"]["blocks"][0][1] = 1_000_000.into();
    sandbox.write("bad", &profile.to_string());
    sandbox.refuses(
        "layoutlab export --to fdata bad",
        &["bad", "a block outside its function"],
    );
}

#[test]
fn bolt_accepts_every_edge_of_the_fdata() {
    let sandbox = recorded("clang-22 -O2 -Wl,--emit-relocs");
    let fdata = sandbox.run("layoutlab export --to fdata p | tee fdata");
    let targets = fdata
        .lines()
        .filter(|it| it.starts_with("1 step "))
        .map(|it| it.split(' ').nth(4).unwrap());
    assert_eq!(
        BTreeSet::from_iter(targets),
        ["once", "rare", "step", "usual"].into()
    );
    let log = sandbox.run("llvm-bolt-22 app -o bolted --data fdata --reorder-blocks=ext-tsp 2>&1");
    assert!(
        log.contains("modified layout of") && !log.contains("stale"),
        "{log}"
    );
}

/// The weights of the two sides of each branch in a function of LLVM's IR.
fn weights(ir: &str, function: &str) -> Vec<[f64; 2]> {
    let mut bodies = ir.split("\ndefine ").skip(1);
    let body = bodies
        .find(|it| it.lines().next().unwrap().contains(function))
        .unwrap();
    let of_branch = |line: &str| {
        let node = line
            .strip_prefix("  br i1")?
            .split("!prof ")
            .nth(1)?
            .split(',')
            .next()?;
        let weights = ir
            .lines()
            .find(|it| it.starts_with(&format!("{node} = ")))?;
        let mut numbers = weights
            .trim_end_matches('}')
            .split("i32 ")
            .skip(1)
            .map(|it| it.trim_end_matches(", ").parse().ok());
        Some([numbers.next()??, numbers.next()??])
    };
    body.split("\n}")
        .next()
        .unwrap()
        .lines()
        .filter_map(of_branch)
        .collect()
}

#[test]
fn clang_gets_the_true_odds_from_llvm_sample() {
    let sandbox = recorded(&format!("clang-22 -O2 {LINES}"));
    sandbox.run("layoutlab export --to llvm-sample --binary app p > app.prof && llvm-profdata-22 show --sample app.prof");
    let ir = sandbox.run(&format!(
        "clang-22 -O2 {LINES} -Werror -fprofile-sample-use=app.prof -S -emit-llvm -o - app.c"
    ));
    let lesser = |[a, b]: [f64; 2]| a.min(b) / (a + b);
    let shares = Vec::from_iter(weights(&ir, "@step(").into_iter().map(lesser));
    assert!(
        shares.iter().any(|share| (share - 1.0 / 16.0).abs() < 0.01),
        "{shares:?}"
    );
    assert!(shares.iter().any(|&share| share < 0.001), "{shares:?}");
}

#[test]
fn rustc_gets_them_too() {
    let sandbox = Sandbox::new();
    sandbox.write("app.rs", PANICS);
    let rustc = "RUSTC_BOOTSTRAP=1 rustc -O -C debuginfo=1 -Z debug-info-for-profiling app.rs";
    sandbox.run(&format!(
        "{rustc} && layoutlab record --blocks -o p -- ./app 0"
    ));
    sandbox.run("layoutlab export --to llvm-sample --binary app p > app.prof");
    let ir = sandbox.run(&format!(
        "{rustc} -Z profile-sample-use=app.prof --emit llvm-ir -o -"
    ));
    // No guess makes a loop this long.
    let loops = weights(&ir, "sum_up");
    assert!(
        loops.iter().any(|&[a, b]| a.max(b) > 10_000.0 * a.min(b)),
        "{loops:?}"
    );
}

#[test]
fn llvm_sample_names_what_it_lacks() {
    let export = "layoutlab export --to llvm-sample";
    for build in ["clang-22 -O2", "clang-22 -O2 -gline-tables-only"] {
        recorded(build).refuses(
            &format!("{export} --binary app p"),
            &["app has no line tables", LINES],
        );
    }
    let sandbox = recorded("gcc -O2 -g");
    assert_contains(
        &sandbox.run(&format!("{export} --binary app p")),
        &["step:", " usual:"],
    );
    sandbox.refuses(&format!("{export} p"), &["--binary"]);
    sandbox.run("layoutlab record -o plain -- ./app 1");
    let (_, notes) = sandbox.expect(0, &format!("{export} --binary app plain p"));
    assert_contains(&notes, &["1 of the 2 runs have no block counts"]);
    sandbox.refuses(
        &format!("{export} --binary app plain"),
        &["record --blocks"],
    );
}

#[test]
fn a_skipped_function_has_no_blocks() {
    let sandbox = recorded("gcc -O2");
    for calls in ["none", "exact"] {
        sandbox.run(&format!(
            "layoutlab record --blocks --calls {calls} --skip step -o p -- ./app 2000000"
        ));
        let blocks = blocks_in(&sandbox, "p", "app");
        let functions = BTreeSet::from_iter(counts(&blocks).into_keys().map(|it| it.0));
        assert_eq!(
            functions,
            ["main", "once", "rare", "usual"].into(),
            "{calls}"
        );
    }
}
