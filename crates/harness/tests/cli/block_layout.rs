//! `optimize --blocks`: what BOLT makes of a program must still throw, unwind, debug and strip.

use binary::Binary;

use crate::block_counts::{BRANCHES, PANICS};
use crate::support::{Sandbox, assert_contains, values};

const RUNS: &str = "--run 3000000 --test '5 never'";

fn with_source(name: &str, source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(name, source);
    sandbox
}

/// Writes `out/app`, and returns the answer.
fn optimize(sandbox: &Sandbox, build: &str, options: &str) -> String {
    sandbox.run(&format!("layoutlab optimize --blocks --build '{build}' --binary app --out out --no-measure {options}"))
}

fn size_of(sandbox: &Sandbox, file: &str, function: &str) -> u64 {
    let binary = Binary::open(&sandbox.path(file)).unwrap();
    binary.function(binary.named(function)[0]).size
}

fn assert_is_split(sandbox: &Sandbox, file: &str, part: &str) {
    let functions = sandbox.functions(file);
    assert!(
        functions
            .iter()
            .any(|it| it.contains(part) && it.contains(".cold")),
        "{functions:?}"
    );
}

#[test]
fn what_never_ran_moves_away_under_every_linker_and_the_file_can_be_stripped() {
    for build in [
        "gcc",
        "gcc -fuse-ld=gold",
        "gcc -fuse-ld=mold",
        "gcc -no-pie",
        "clang-22 -fuse-ld=lld",
    ] {
        let sandbox = with_source("app.c", BRANCHES);
        let answer = optimize(&sandbox, &format!("{build} -O1 -o app app.c"), RUNS);
        assert_contains(
            &answer,
            &["BOLT laid out the blocks of", "the file ", "2 of 2"],
        );
        assert!(answer.lines().count() <= 10, "{answer}");
        assert!(
            size_of(&sandbox, "app", "step") > 3000 && size_of(&sandbox, "out/app", "step") < 200,
            "{build}"
        );
        let stack = sandbox.run("readelf -lW out/app | grep GNU_STACK");
        assert!(
            stack.contains(" RW ") && stack.lines().count() == 1,
            "{build}: {stack}"
        );
        for strip in ["strip", "llvm-strip-22"] {
            let printed = sandbox.run(&format!(
                "{strip} -o stripped out/app && ./stripped 5 never"
            ));
            assert_eq!(printed, sandbox.run("./app 5 never"), "{build}, {strip}");
        }
    }
}

#[test]
fn a_build_that_strips_gets_a_stripped_file() {
    for build in [
        "gcc -O1 -s -o app app.c",
        "gcc -O1 -g -o app app.c && strip app",
    ] {
        let sandbox = with_source("app.c", BRANCHES);
        optimize(&sandbox, build, RUNS);
        assert!(
            !sandbox.run("readelf -SW out/app").contains(".symtab"),
            "{build}"
        );
        assert_eq!(sandbox.run("out/app 5 never"), sandbox.run("./app 5 never"));
    }
}

#[test]
fn exceptions_are_caught_whether_or_not_training_threw_them() {
    for build in ["g++", "clang++-22 -fuse-ld=lld", "g++ -static-pie"] {
        let sandbox = with_source("app.cpp", include_str!("../programs/throws.cpp"));
        optimize(&sandbox, &format!("{build} -O2 -o app app.cpp"), "--run 77");
        assert_is_split(&sandbox, "out/app", "fragile");
        assert_contains(&sandbox.run("out/app 9"), &["unwound 9\nbroke at 9\n"]);
        assert_contains(&sandbox.run("out/app -9"), &["unwound 9\ncaught 9\n"]);
    }
}

#[test]
fn a_program_whose_exceptions_bolt_would_break_is_refused() {
    let sandbox = with_source("app.cpp", include_str!("../programs/throws.cpp"));
    let command =
        "layoutlab optimize --blocks --build 'g++ -static -o app app.cpp' --binary app --run 7";
    sandbox.refuses(command, &["-static-pie"]);
}

#[test]
fn a_panic_unwinds_and_its_backtrace_has_the_lines() {
    let sandbox = with_source("app.rs", PANICS);
    let answer = optimize(&sandbox, "rustc -O -C debuginfo=1 app.rs", "--run 0");
    assert!(!answer.contains("debugger"), "{answer}");
    assert_is_split(&sandbox, "out/app", "fragile");
    let (printed, backtrace) = sandbox.expect(0, "RUST_BACKTRACE=1 out/app 9");
    assert_eq!(printed, "None\n");
    let (_, frames) = backtrace.split_once("stack backtrace").unwrap();
    assert_contains(
        frames,
        &["fragile", "app.rs:5:", "sum_up", "app.rs:11:", "app.rs:16:"],
    );
}

#[test]
fn a_debugger_stops_on_the_same_lines() {
    let (sandbox, gcc) = (
        with_source("app.c", BRANCHES),
        "gcc -gdwarf-4 -gno-statement-frontiers",
    );
    assert_contains(
        &optimize(&sandbox, "gcc -g -O1 -o app app.c", RUNS),
        &["wrong source files", &gcc[3..]],
    );
    sandbox.refuses(
        "layoutlab optimize --blocks --build 'clang-22 -g -gz -o app app.c' --binary app --run 1",
        &["-gz=none"],
    );
    for build in [
        gcc,
        "clang-22 -fuse-ld=lld -g -gz -gz=none",
        "clang-22 -gdwarf-4",
    ] {
        let sandbox = with_source("app.c", BRANCHES);
        let answer = optimize(&sandbox, &format!("{build} -O1 -o app app.c"), RUNS);
        assert!(!answer.contains("debugger"), "{answer}");
        let gdb = "gdb -batch -nx -ex 'break app.c:20' -ex 'break app.c:12' -ex run -ex bt -ex continue -ex bt --args";
        let places = |file| {
            let printed = sandbox.run(&format!("{gdb} {file} 1 never"));
            let frames = printed.lines().filter(|it| it.starts_with('#'));
            Vec::from_iter(frames.map(|it| it.rsplit(' ').next().unwrap().to_owned()))
        };
        assert_eq!(
            places("out/app"),
            ["app.c:20", "app.c:27", "app.c:12", "app.c:28"],
            "{build}"
        );
    }
}

#[test]
fn a_given_binary_needs_its_relocations() {
    let sandbox = with_source("app.c", BRANCHES);
    let command = format!("layoutlab optimize --blocks --binary app --out out --no-measure {RUNS}");
    sandbox.run("gcc -O1 -o app app.c");
    sandbox.refuses(&command, &["-Wl,--emit-relocs"]);
    sandbox.refuses(&command.replace("--blocks", ""), &["--build"]);
    sandbox.run("gcc -O1 -Wl,--emit-relocs -o app app.c");
    assert_contains(&sandbox.run(&command), &["2 of 2", "use llvm-strip"]);
    assert!(size_of(&sandbox, "out/app", "step") < 200);
    sandbox.refuses(
        &command.replace("app --out out", "out/app --out again"),
        &["already rewritten"],
    );
    assert_eq!(
        sandbox.run("llvm-strip-22 out/app && out/app 5 never"),
        sandbox.run("./app 5 never")
    );
}

#[test]
fn saved_profiles_give_the_same_file_and_must_have_blocks() {
    let (sandbox, build) = (
        with_source("app.c", BRANCHES),
        "gcc -O1 -ffunction-sections -o app app.c",
    );
    optimize(&sandbox, build, RUNS);
    sandbox.run("mv out first");
    optimize(&sandbox, build, "--profiles first/profiles/train --fresh");
    sandbox.run("cmp first/app out/app");
    optimize(&sandbox, build, "--run '5 never'");
    let build_id = |file| sandbox.run(&format!("readelf -n {file} | grep 'Build ID'"));
    assert_ne!(build_id("first/app"), build_id("out/app"));
    let plain = format!("layoutlab optimize --build '{build}' --binary app --no-measure");
    assert_contains(
        &sandbox.run(&format!("{plain} --profiles first/profiles/train")),
        &["1 saved run"],
    );
    sandbox.run(&format!("{plain} --run 5 --out plain"));
    sandbox.refuses(
        &format!("{plain} --blocks --profiles plain/profiles/train"),
        &["no block counts"],
    );
}

#[test]
fn without_bolt_it_says_how_to_get_it() {
    let command = "ours=$(command -v layoutlab); PATH=/nowhere $ours optimize --blocks --build false --binary app --run 1";
    Sandbox::new().refuses(command, &["llvm-bolt", "apt-get install bolt-22"]);
}

#[test]
fn the_table_has_every_row_for_bolt_and_for_the_compiler() {
    let sandbox = with_source("app.c", BRANCHES);
    let clang = "clang-22 -O2 -gline-tables-only -fdebug-info-for-profiling -ffunction-sections -fuse-ld=lld app.c";
    for (name, rest) in [
        ("rewritten", "-o rewritten"),
        ("compiled", "$PROFILE_FLAGS -o compiled$SUFFIX"),
    ] {
        let runs = "[[train]]\nname = 'a'\nargs = '10000000'\n[[test]]\nname = 'b'\nargs = '3000000 never'\n";
        let manifest = format!(
            "format = 1\nname = '{name}'\nparallel = true\n[build]\nbinary = '{name}'\ncommand = '{clang} {rest}'\n{runs}"
        );
        sandbox.write(&format!("{name}.toml"), &manifest);
    }
    let page = sandbox.run(
        "layoutlab table fdo --quick --program rewritten.toml --program compiled.toml --out out",
    );
    assert_contains(
        &page,
        &[
            "Of the time that instrumentation saves",
            "D118640",
            "against joint",
        ],
    );
    let rows = sandbox.rows("out/fdo/results.csv");
    for row in [
        "input",
        "raw samples",
        "llvm profi",
        "llvm profi, iterative",
        "ours, uneven",
        "ours",
        "exact counts",
    ] {
        assert_eq!(values(&rows, row, "cpu_in_lockstep").len(), 2 * 3, "{row}");
        for cost in ["profile_cpu", "profile_memory"] {
            assert!(
                matches!(values(&rows, row, cost)[..], [a, b] if a > 0.0 && b > 0.0),
                "{row}, {cost}"
            );
        }
    }
    for row in ["input", "ours", "exact counts"] {
        assert_eq!(values(&rows, row, "wall_warm").len(), 2 * 3, "{row}");
    }
    assert_eq!(values(&rows, "lld-bp-startup", "cpu_in_lockstep").len(), 3);
    assert!(!sandbox.run("ls").contains("step-"));
}
