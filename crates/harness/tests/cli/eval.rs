//! `eval` from start to end.

use std::collections::BTreeSet;
use std::io::Read;
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use report::{Role, RunInfo};

use crate::support::{LINK, Sandbox, assert_contains, mean, require_sampling, values};

/// Relinks `app` on every build, and has the tables that follow it as workloads.
fn manifest(workloads: &str) -> String {
    format!("name = 'app'\n[build]\ncommand = '{LINK} -o app app.o'\nbinary = 'app'\n{workloads}")
}

const EVAL: &str = "layoutlab eval layoutlab.toml --out out --quick --no-valgrind --calls none";

#[test]
fn the_whole_pipeline_runs_on_lua() {
    let sandbox = Sandbox::new();
    let printed = sandbox.run("layoutlab eval lua --runs 3 --out out");
    assert_contains(
        &printed,
        &["cold start", "Order file:", "--symbol-ordering-file="],
    );

    let rows = sandbox.rows("out/results.csv");
    let strategies = "input input-copy random first-touch ph c3 cdsort bp-startup bp-compress \
                      hot joint joint@0 joint@1 \
                      lld-hfsort lld-cdsort lld-bp-startup lld-bp-compress";
    let metrics =
        "wall_cold wall_warm resident_code itlb_misses itlb_walks startup_area text_gzip text_zstd";
    let tests: Vec<_> = rows
        .into_iter()
        .filter(|row| row.role == Role::Test)
        .collect();
    for strategy in strategies.split_whitespace() {
        for metric in metrics.split(' ') {
            assert!(
                mean(&values(&tests, strategy, metric)) > 0.0,
                "{strategy} {metric}"
            );
        }
        assert_eq!(
            values(&tests, strategy, "order_time").len(),
            usize::from(!strategy.starts_with("input")),
            "{strategy}"
        );
    }
    let score = |strategy, metric| mean(&values(&tests, strategy, metric));
    assert!(score("first-touch", "startup_area") < score("random", "startup_area"));
    assert!(score("bp-compress", "text_gzip") < score("random", "text_gzip"));
    assert_eq!(
        score("input", "text_gzip"),
        score("input-copy", "text_gzip")
    );

    let info = RunInfo::read(&sandbox.path("out/run.json")).unwrap();
    assert!(
        info.checks
            .iter()
            .filter_map(|check| check.applied)
            .all(|share| share > 0.9),
        "{:?}",
        info.checks
    );
    assert_contains(
        &sandbox.read("out/report.html"),
        &[
            "<svg",
            "lld-cdsort",
            "Against the peers",
            "resident code against L1 i-TLB misses",
        ],
    );
    assert_ne!(
        sandbox.read("out/orders/joint-0.order"),
        sandbox.read("out/orders/joint-1.order")
    );
    assert!(!sandbox.read("out/run.json").contains("bolt"));

    sandbox.run("mkdir alone; cp out/results.csv out/run.json alone; layoutlab report alone");
    assert_eq!(
        sandbox.read("alone/report.md"),
        sandbox.read("out/report.md")
    );
}

#[test]
fn a_rerun_repeats_only_what_changed_and_keeps_earlier_rows() {
    let sandbox = Sandbox::with_app();
    sandbox.write("keys", "one");
    sandbox.write(
        "layoutlab.toml",
        &manifest(
            "[[train]]\nname = 'a'\nargs = '16'\nsetup = 'echo >> $PWD/a.runs'\n\
             [[test]]\nname = 'b'\nargs = 'echo'\nstdin = 'keys'\n",
        ),
    );
    let eval = format!("{EVAL} --runs 2");
    sandbox.run(&eval);
    let (rows, runs) = (sandbox.read("out/results.csv"), sandbox.read("a.runs"));
    sandbox.run(&eval);
    assert_eq!(
        (&sandbox.read("out/results.csv"), &sandbox.read("a.runs")),
        (&rows, &runs)
    );

    sandbox.write("keys", "two");
    sandbox.run(&eval);
    assert_eq!(
        (
            &sandbox.read("out/earlier/1/results.csv"),
            &sandbox.read("a.runs")
        ),
        (&rows, &runs)
    );
    assert_ne!(sandbox.read("out/results.csv"), rows);
}

#[test]
fn ctrl_c_leaves_no_child_and_loses_no_row() {
    let sandbox = Sandbox::with_app();
    // Once some rows are measured, the driver starts a child of its own and waits for ever.
    let driver = "if [ -z \"$RESUMED\" ] && grep -qs wall_warm $PWD/out/results.csv; then \
                  sleep 600 & echo $! > $PWD/new; mv $PWD/new $PWD/child; wait; fi; \"$LAYOUTLAB_BINARY\"";
    sandbox.write(
        "layoutlab.toml",
        &manifest(&format!("[[train]]\nname = 'a'\ndriver = '{driver}'\n")),
    );
    let mut eval = sandbox
        .shell(&format!("exec {EVAL} --runs 2"))
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    while !sandbox.path("child").exists() {
        assert_eq!(eval.try_wait().unwrap(), None);
        sleep(Duration::from_millis(20));
    }
    kill(Pid::from_raw(eval.id() as i32), Signal::SIGINT).unwrap();
    let mut messages = String::new();
    eval.stderr
        .take()
        .unwrap()
        .read_to_string(&mut messages)
        .unwrap();
    assert_eq!(eval.wait().unwrap().code(), Some(2));
    assert_contains(&messages, &["interrupted"]);
    let state = std::fs::read_to_string(format!("/proc/{}/stat", sandbox.read("child").trim()))
        .unwrap_or_default();
    assert!(state.is_empty() || state.contains(") Z "), "{state}");

    let finished = sandbox.read("out/results.csv");
    sandbox.run(&format!("RESUMED=1 {EVAL} --runs 2"));
    assert!(sandbox.read("out/results.csv").starts_with(&finished));
    assert_eq!(
        values(&sandbox.rows("out/results.csv"), "first-touch", "wall_warm").len(),
        2
    );
}

#[test]
fn a_change_of_behaviour_stops_the_run_but_varying_output_does_not() {
    let sandbox = Sandbox::with_app();
    let eval = format!(
        "layoutlab eval --quick --no-valgrind --runs 1 --out out --build '{LINK} -o app app.o' --binary app"
    );
    sandbox.refuses(
        &format!("{eval} --run layout"),
        &["changes the standard output"],
    );
    assert!(!sandbox.path("out/results.csv").exists());
    let (printed, messages) = sandbox.expect(0, &format!("{eval} --run pid"));
    assert_contains(&messages, &["varies from run to run"]);
    assert_contains(&printed, &["on 1 training run"]);
}

#[test]
fn a_check_must_use_the_binary_and_a_users_profile_is_never_deleted() {
    let sandbox = Sandbox::with_app();
    sandbox.write("out/profiles/train/mine.profile", "mine");
    sandbox.write(
        "layoutlab.toml",
        &manifest("[[train]]\nname = 'a'\n[[check]]\nname = 'c'\ndriver = './app'\n"),
    );
    sandbox.refuses(EVAL, &["passes even without the binary"]);
    assert_eq!(
        sandbox.read("out/earlier/1/profiles/train/mine.profile"),
        "mine"
    );
}

#[test]
fn an_order_that_the_link_ignores_stops_the_run() {
    let sandbox = Sandbox::with_app();
    sandbox.write("script", "SECTIONS { .text : { *(.text.f?) *(.text.f??) *(.text.f1??) *(.text*) } } INSERT AFTER .rodata;");
    let build = format!("{LINK} -o app app.o -Wl,-T,script");
    sandbox.refuses(
        &format!(
            "layoutlab eval --only random --no-valgrind --build '{build}' --binary app --run 8"
        ),
        &["followed only"],
    );
}

#[test]
fn output_files_are_compared_too() {
    let sandbox = Sandbox::with_app();
    let workload = "[[train]]\nname = 'a'\ndriver = '\"$LAYOUTLAB_BINARY\" layout > written'\noutputs = ['written']\n";
    sandbox.write("layoutlab.toml", &manifest(workload));
    sandbox.refuses(EVAL, &["changes the file written"]);
}

#[test]
fn weights_decide_whose_functions_come_first_and_older_profiles_can_be_tried() {
    let sandbox = Sandbox::with_app();
    let first_after_f255 = |heavy, light, more| {
        let workloads = format!(
            "[[train]]\nname = 'a'\nargs = '{light}'\n[[train]]\nname = 'b'\nargs = '{heavy}'\nweight = 100\n"
        );
        sandbox.write("layoutlab.toml", &manifest(&workloads));
        sandbox.run(&format!("{EVAL} --runs 1 --only bp-startup,joint{more}"));
        let order = sandbox.read("out/orders/bp-startup.order");
        order
            .lines()
            .find(|name| ["f225", "f224"].contains(name))
            .unwrap()
            .to_owned()
    };
    assert_eq!(first_after_f255(30, 31, ""), "f225");
    sandbox.run("mv out old");
    assert_eq!(first_after_f255(31, 30, ",from-old --stale old"), "f224");
    assert_eq!(
        sandbox.read("out/orders/from-old.order"),
        sandbox.read(&format!(
            "old/orders/{}.order",
            layout::Strategy::default().name()
        ))
    );
}

#[test]
fn without_valgrind_or_llvm_it_says_what_is_missing() {
    let sandbox = Sandbox::with_app();
    sandbox.run("mkdir bin; for tool in cc ld layoutlab; do ln -s $(command -v $tool) bin; done; ln -s $(rustc --print sysroot)/bin/rustc bin");
    let eval = "PATH=$PWD/bin layoutlab eval --runs 1 --out out --build 'cc -fuse-ld=lld -o app app.o' --binary app --run 8";
    assert_contains(&sandbox.expect(0, eval).1, &["apt-get install valgrind"]);
    let strategies: BTreeSet<_> = sandbox
        .rows("out/results.csv")
        .into_iter()
        .map(|row| row.strategy)
        .collect();
    assert!(strategies.contains("lld-bp-startup"), "{strategies:?}");
    let info = RunInfo::read(&sandbox.path("out/run.json")).unwrap();
    let may_sample = require_sampling();
    assert_eq!(strategies.contains("c3"), may_sample);
    assert_eq!(info.missing.contains_key("c3"), !may_sample);
}

const EVAL_WITH_BOLT: &str = "layoutlab eval layoutlab.toml --out out --quick --runs 1 --bolt";

fn with_one_workload() -> Sandbox {
    let sandbox = Sandbox::with_app();
    sandbox.write(
        "layoutlab.toml",
        &manifest("[[train]]\nname = 'a'\nargs = '16'\n"),
    );
    sandbox
}

#[test]
fn bolt_is_measured_but_gets_no_figure_that_would_mislead() {
    let sandbox = with_one_workload();
    sandbox.run(EVAL_WITH_BOLT);
    let (rows, info) = (
        sandbox.rows("out/results.csv"),
        RunInfo::read(&sandbox.path("out/run.json")).unwrap(),
    );
    assert_eq!(info.missing.get("bolt"), None);
    let score = |strategy, metric| mean(&values(&rows, strategy, metric));
    assert!(score("bolt", "wall_cold") > 0.0 && score("bolt", "itlb_misses") > 0.0);
    assert!(score("bolt", "resident_code") < score("input", "resident_code"));
    for metric in ["text_gzip", "text_zstd", "startup_area"] {
        assert!(values(&rows, "bolt", metric).is_empty());
        assert_contains(
            &info.missing[&format!("{metric} of bolt")],
            &["second code section"],
        );
    }
    assert!(!sandbox.read("out/report.md").contains("**bolt:** no value"));
    assert!(info.footprints.iter().all(|map| map.strategy != "bolt"));
    let check = info.checks.iter().find(|check| check.strategy == "bolt");
    assert!(check.unwrap().applied.unwrap() > 0.9, "{check:?}");
    assert_contains(&sandbox.read("out/orders/bolt.order"), &["f239"]);
    assert!(values(&rows, "joint@0", "wall_cold").is_empty());
}

#[test]
fn a_missing_bolt_stops_the_run_early_and_a_failing_one_does_not() {
    let sandbox = with_one_workload();
    sandbox.refuses(
        &format!("PATH=${{PATH%%:*}} {EVAL_WITH_BOLT}"),
        &["apt-get install bolt-22"],
    );
    assert!(!sandbox.path("out").exists());

    sandbox.write(
        "bin/llvm-bolt-22",
        "#!/bin/sh\n[ \"$1\" = --version ] && echo 22 && exit\necho cannot disassemble; exit 1\n",
    );
    sandbox.run(&format!(
        "chmod +x bin/*; PATH=$PWD/bin:$PATH {EVAL_WITH_BOLT}"
    ));
    let info = RunInfo::read(&sandbox.path("out/run.json")).unwrap();
    assert_contains(&info.missing["bolt"], &["cannot disassemble"]);
    assert_eq!(
        values(&sandbox.rows("out/results.csv"), "joint", "wall_warm").len(),
        1
    );
}

#[test]
fn quick_tries_fewer_layouts_and_a_longer_list_still_compares() {
    let sandbox = with_one_workload();
    let eval = "layoutlab eval layoutlab.toml --runs 3 --quick";
    let (_, messages) = sandbox.expect(0, &format!("{eval} --out short"));
    assert_contains(&messages, &["--quick leaves out random, ph,"]);
    let rows = sandbox.rows("short/results.csv");
    let tried = BTreeSet::from_iter(rows.iter().map(|row| row.strategy.as_str()));
    let expected = "input input-copy first-touch joint optimized lld-cdsort lld-bp-startup";
    assert_eq!(tried, expected.split(' ').collect());
    for strategy in tried {
        for metric in [
            "wall_cold",
            "resident_code",
            "itlb_misses",
            "startup_area",
            "text_zstd",
        ] {
            assert!(
                mean(&values(&rows, strategy, metric)) > 0.0,
                "{strategy} {metric}"
            );
        }
    }

    // Three rounds on a busy machine say nothing of times.
    let compare = "layoutlab compare --noisy-threshold 100000 --drift-threshold 100000";
    sandbox.run(&format!("{eval} --out long --only first-touch,c3"));
    assert_contains(
        &sandbox.run(&format!("{compare} long short")),
        &["no regression", "c3"],
    );
    let (summary, _) = sandbox.expect(1, &format!("{compare} short long"));
    assert_contains(&summary, &["**Vanished", "joint"]);
}

#[test]
fn several_trainings_give_one_report_whose_claims_cover_them_all() {
    let sandbox = Sandbox::with_app();
    // Each run of it takes another step than the run before.
    let driver = "echo >> runs; \"$LAYOUTLAB_BINARY\" $(wc -l < runs) >/dev/null";
    sandbox.write(
        "layoutlab.toml",
        &manifest(&format!("[[train]]\nname = 'a'\ndriver = '{driver}'\n")),
    );
    let json = sandbox.run(&format!(
        "{EVAL} --runs 3 --only joint,first-touch --trainings 3 --json"
    ));
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    let contests = json["studies"][0]["against_peers"].as_array().unwrap();
    assert!(
        contests
            .iter()
            .any(|it| it["metric"] == "wall_cold" && it["trainings"] == 3),
        "{contests:?}"
    );
    assert_ne!(
        sandbox.read("out/training-1/orders/joint.order"),
        sandbox.read("out/training-2/orders/joint.order")
    );

    sandbox.run(&format!("{EVAL} --runs 1 --only input --trainings 2"));
    sandbox.run("test ! -e out/training-3 && test -d out/earlier/*/training-3");
}
