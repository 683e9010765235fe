//! `layoutlab inline cc`, `train` and `tune`, on the real clang.

use std::fmt::Write;
use std::fs;
use std::time::Duration;

use crate::support::{Sandbox, assert_contains};

const CC: &str = "layoutlab inline cc";

/// Helpers of many sizes, with one to three callers each. Every third is cheap only where its
/// first argument is a constant; four of these fold away without inlining, which leaves 32.
fn module(name: &str, salt: usize) -> String {
    let mut source = "unsigned mix(unsigned);\n".to_owned();
    for n in 0..36 {
        let step = |i| format!("x = (x ^ (x >> {})) * {};", 3 + i, 2 * (n + salt) + 77);
        let steps: String = (0..1 + (n + salt) % 6).map(step).collect();
        let body = match n % 3 {
            0 => format!("if (mode) {{ {steps} x = mix(x); }}"),
            _ => steps,
        };
        let parameters = "unsigned mode, unsigned x";
        writeln!(
            source,
            "static unsigned h{n}({parameters}) {{ {body} return x; }}"
        )
        .unwrap();
        for caller in 0..1 + n / 3 % 3 {
            let mode = if caller == 0 { "0" } else { "x & 1" };
            let call = format!("mix(h{n}({mode}, x)) + 1");
            writeln!(
                source,
                "unsigned {name}{n}_{caller}(unsigned x) {{ return {call}; }}"
            )
            .unwrap();
        }
    }
    source
}

const MAIN: &str = "#include <stdio.h>
unsigned a3_1(unsigned), b8_2(unsigned);
unsigned mix(unsigned x) { return x * 2654435761u >> 3; }
int main(void) { printf(\"%u\\n\", a3_1(7) + b8_2(9)); }
";

/// With `a.c`, `b.c`, `main.c`, models that inline everything and nothing, and an empty `tmp`.
fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.c", &module("a", 0));
    sandbox.write("b.c", &module("b", 1));
    sandbox.write("main.c", MAIN);
    for (name, leaf) in [("always.json", 1), ("never.json", -1)] {
        let model = format!(r#"{{"inliner": "model", "format": 1, "trees": [{leaf}]}}"#);
        sandbox.write(name, &model);
    }
    fs::create_dir(sandbox.path("tmp")).unwrap();
    sandbox
}

fn helpers_in(sandbox: &Sandbox, file: &str) -> usize {
    sandbox
        .run(&format!("llvm-nm-22 {file}"))
        .matches(" t h")
        .count()
}

fn code_bytes(sandbox: &Sandbox, object: &str) -> u64 {
    let sections = sandbox.run(&format!("llvm-size-22 -A {object}"));
    let code = sections.lines().filter(|line| line.starts_with(".text"));
    code.map(|line| {
        line.split_whitespace()
            .nth(1)
            .unwrap()
            .parse::<u64>()
            .unwrap()
    })
    .sum()
}

fn sizes(json: &str) -> Vec<u64> {
    let printed: serde_json::Value = serde_json::from_str(json).unwrap();
    let sizes = printed["sizes"].as_array().unwrap().iter();
    sizes
        .map(|size| size["code_bytes"].as_u64().unwrap())
        .collect()
}

#[track_caller]
fn wait_until(what: &str, condition: impl Fn() -> bool) {
    for _ in 0..6000 {
        if condition() {
            return;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    panic!("gave up waiting until {what}");
}

fn is_clean(sandbox: &Sandbox) -> bool {
    fs::read_dir(sandbox.path("tmp")).unwrap().count() == 0
}

#[test]
fn the_model_decides_for_every_source_of_a_call() {
    let sandbox = project();
    let expected = sandbox.run("clang-22 -Oz a.c b.c main.c && ./a.out");
    sandbox.write("args", "-Oz a.c\nb.c main.c");
    for (model, helpers) in [("always", 0), ("never", 64)] {
        let build = format!("TMPDIR=tmp {CC} --model {model}.json -- @args && ./a.out");
        assert_eq!(sandbox.run(&build), expected);
        assert_eq!(helpers_in(&sandbox, "a.out"), helpers);
    }
    sandbox.run(&format!(
        "{CC} --model never.json -- -Oz -c -xc - -o piped.o < a.c"
    ));
    assert_eq!(helpers_in(&sandbox, "piped.o"), 32);
    for lto in ["-flto", "-flto=thin"] {
        let build = format!("{CC} -- -Werror -fuse-ld=lld {lto} @args && ./a.out");
        assert_eq!(sandbox.run(&build), expected);
    }
    assert!(is_clean(&sandbox));
}

#[test]
fn facts_decide_wherever_the_source_can_be_read_twice_and_nothing_shows() {
    let sandbox = project();
    let trees = r#""trees": [-1], "trees_with_facts": [["callee_can_go", 0, -1, 1]]"#;
    let model = format!(r#"{{"inliner": "model", "format": 1, {trees}}}"#);
    sandbox.write("facts.json", &model);
    sandbox.write("warns.c", &(module("a", 0) + "int f(void) {}"));
    let compiler = format!("TMPDIR=tmp {CC} --model facts.json");
    for flags in [
        "-Oz",
        "-Oz -g -gsplit-dwarf -MD -fcolor-diagnostics",
        "-O2 -fPIC --coverage",
    ] {
        let messages =
            |compiler: &str| sandbox.expect(0, &format!("{compiler} {flags} -c warns.c"));
        assert_eq!(messages("clang-22"), messages(&format!("{compiler} --")));
        assert_eq!(helpers_in(&sandbox, "warns.o"), 0, "{flags}");
    }
    let shares_only = r#""trees": [1], "share_trees_with_facts": [0]"#;
    sandbox.write("shares.json", &model.replace(trees, shares_only));
    sandbox.run(&format!("{CC} --model shares.json -- -Oz -c a.c"));
    assert_eq!(helpers_in(&sandbox, "a.o"), 0);
    for script in [
        format!("{compiler} --one-pass -- -Oz -c a.c"),
        format!("cat a.c | {compiler} -- -Oz -c -xc /dev/stdin -o a.o"),
        format!("echo -Oz -c a.c | {compiler} -- @/dev/stdin"),
        format!("mkfifo pipe.c; cat a.c > pipe.c & {compiler} -- -Oz -c pipe.c -o a.o"),
    ] {
        sandbox.run(&format!("rm -f a.o; {script}"));
        assert_eq!(helpers_in(&sandbox, "a.o"), 32, "{script}");
    }
    assert!(is_clean(&sandbox));
}

#[test]
fn what_does_not_inline_is_just_clang() {
    let sandbox = project();
    sandbox.write("wrong.c", "int f( {");
    sandbox.write("empty.s", "");
    sandbox.run("clang-22 -c a.c b.c main.c");
    for args in [
        "",
        "--version",
        "-v",
        "-print-resource-dir",
        "-cc1 -version",
        "-Oz -E a.c",
        "-Oz -MM main.c",
        "-Oz -fsyntax-only a.c",
        "-O0 -S -o - a.c",
        "-Werror -c empty.s",
        "-Werror a.o b.o main.o",
        "-Oz -c wrong.c a.c",
        "-Oz -c missing.c",
        "--no-such-flag a.c",
    ] {
        let run = |script: String| sandbox.shell(&script).output().unwrap();
        let ours = run(format!("TMPDIR=tmp {CC} -- {args}"));
        assert_eq!(ours, run(format!("clang-22 {args}")), "{args}");
    }
    assert!(is_clean(&sandbox));
}

#[test]
fn it_serves_as_the_compiler_of_make_and_cmake() {
    let sandbox = project();
    sandbox.write("Makefile", "app: a.o b.o main.o\n\t$(CC) -o $@ $^\n");
    let never = format!("{CC} --model {}", sandbox.path("never.json").display());
    sandbox.run(&format!(
        "make -j4 CFLAGS='-Oz -MMD' CC='{never} --' && ./app"
    ));
    assert_eq!(helpers_in(&sandbox, "app"), 64);
    assert_contains(&sandbox.read("a.d"), &["a.o: a.c"]);

    sandbox.write(
        "c.cc",
        "static int h(int x) { return x + 1; }\nint main(int n, char **) { return h(-n); }",
    );
    sandbox.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(p CXX)\nadd_executable(c c.cc)\n",
    );
    sandbox.run(&format!(
        "CXX='{never} --clang clang++-22 --' CXXFLAGS=-Oz cmake -B build && cmake --build build && build/c"
    ));
    assert_contains(&sandbox.run("llvm-nm-22 -C build/c"), &["h(int)"]);
}

/// A stand-in for clang that finds the channel as `$base`.
fn fake_clang(sandbox: &Sandbox, script: &str) {
    let find = "for arg; do case $arg in *channel-base=*) base=${arg#*=};; esac; done";
    sandbox.write("fake", &format!("#!/bin/sh\n{find}\n{script}\n"));
    sandbox.run("chmod +x fake");
}

#[test]
fn a_clang_that_dies_or_babbles_ends_the_wrapper() {
    let sandbox = project();
    let compile = format!("TMPDIR=tmp {CC} --clang ./fake -- a.c");
    fake_clang(&sandbox, "printf '{\"features\":[' > $base.out; exit 7");
    sandbox.expect(7, &compile);
    fake_clang(&sandbox, "exec 3< $base.in 4> $base.out; kill -KILL $$");
    assert_eq!(sandbox.run(&format!("{compile}; echo $?")), "137\n");
    fake_clang(
        &sandbox,
        "echo '{\"features\":[]}' > $base.out; exec sleep 1000",
    );
    sandbox.refuses(&compile, &["`sroa_savings`", "clang 22"]);
    sandbox.refuses(
        &format!("{CC} --clang no-clang -- a.c"),
        &["no-clang", "--clang"],
    );
    sandbox.refuses(&format!("TMPDIR=none {CC} -- a.c"), &["TMPDIR"]);
    assert!(is_clean(&sandbox));
}

#[test]
fn a_killed_wrapper_leaves_neither_clang_nor_files() {
    let sandbox = project();
    // The answer shows that the wrapper is listening.
    sandbox.write(
        "one.c",
        "static int f(int x) { return x; } int g(int x) { return f(x); }",
    );
    fake_clang(
        &sandbox,
        "clang-22 \"$@\"; kill -KILL $PPID; exec sleep 1000",
    );
    // This returns only when nobody holds the output open, so `sleep` has been stopped.
    let script = format!("TMPDIR=tmp {CC} --one-pass --clang ./fake -- -Oz -c one.c; echo $?");
    assert_eq!(sandbox.run(&script), "137\n");
    wait_until("the channel is removed", || is_clean(&sandbox));
}

#[test]
fn tuned_decisions_are_replayed_until_the_module_changes() {
    let sandbox = project();
    let flags = "-Oz -g -ffunction-sections -c a.c b.c";
    let options = "--model never.json";
    let tune = format!("layoutlab inline tune {options} --json -o tuned -- {flags}");
    let [llvm, policy, tuned] = sizes(&sandbox.run(&tune))[..] else {
        panic!("three sizes are printed");
    };
    assert!(tuned < llvm && tuned < policy, "{llvm} {policy} {tuned}");

    // Straight from the sources, clang gives the very sizes that the search saw on bitcode.
    let build = |compiler: &str| {
        let (_, stderr) = sandbox.expect(0, &format!("{compiler} {flags}"));
        (
            code_bytes(&sandbox, "a.o") + code_bytes(&sandbox, "b.o"),
            stderr,
        )
    };
    let replay = format!("{CC} {options} --decisions tuned --");
    assert_eq!(build("clang-22"), (llvm, String::new()));
    assert_eq!(
        build(&format!("{CC} {options} --")),
        (policy, String::new())
    );
    assert_eq!(build(&replay), (tuned, String::new()));
    assert_eq!(sandbox.expect(0, &format!("{replay} -Oz -c main.c")).1, "");

    let expected = sandbox.run("clang-22 -Oz a.c b.c main.c && ./a.out");
    assert_eq!(sandbox.run("clang-22 a.o b.o main.o && ./a.out"), expected);

    sandbox.write("b.c", &module("b", 2));
    let (_, stderr) = build(&replay);
    assert_contains(&stderr, &["b.c", "changed since it was tuned"]);
    assert!(!stderr.contains("a.c"), "{stderr}");
}

#[test]
fn tuning_follows_every_flag_and_leaves_the_builds_files_alone() {
    let sandbox = project();
    let tune = "layoutlab inline tune --compiles 1 --json -o tuned -- -Oz -c a.c";
    let before = sandbox.run("ls; echo tuned");
    sandbox.run(&format!(
        "{tune} '-DTWO=a\nb' -fstack-usage -fsave-optimization-record -ftime-trace --coverage"
    ));
    let is_new = |name: &&str| !before.lines().any(|old| old == *name) && *name != "cache";
    let after = sandbox.run("ls");
    assert_eq!(Vec::from_iter(after.lines().filter(is_new)), [""; 0]);

    let size_ignoring = |list| {
        sandbox.write("ignored", list);
        let flags =
            "-fsanitize=shift -fsanitize=unsigned-integer-overflow -fsanitize-ignorelist=ignored";
        sizes(&sandbox.run(&format!("{tune} {flags}")))[0]
    };
    assert!(size_ignoring("fun:none") > size_ignoring("fun:*"));
}

#[test]
fn training_beats_llvm_on_a_held_out_module_and_resumes_to_the_same_model() {
    let sandbox = project();
    for n in 0..8 {
        sandbox.write(&format!("corpus/m{n}.c"), &module("f", n));
    }
    sandbox.run(
        "cd corpus && clang-22 -Oz -Xclang -disable-llvm-passes -emit-llvm -c m0.c && \
         clang-22 -Oz -Xclang -disable-llvm-passes -emit-llvm -S m1.c && rm m0.c m1.c",
    );
    let train = "layoutlab inline train corpus --rounds 2 --trials 2 --json";
    let [llvm, policy] = sizes(&sandbox.run(&format!("{train} -o first.json")))[..] else {
        panic!("two sizes are printed");
    };
    let held_out = |model| {
        sandbox.run(&format!("{CC} --model {model}.json -- -Oz -c corpus/m7.c"));
        code_bytes(&sandbox, "m7.o")
    };
    assert_eq!(held_out("first"), policy);
    let rival = llvm.min(held_out("always")).min(held_out("never"));
    assert!(policy < rival, "{policy} against {rival}");

    // As after an interruption, some steps are missing; as after a crash, one is damaged.
    sandbox.run("set -- $LAYOUTLAB_CACHE/inlining/steps/*.json; echo '[{' > $1; rm $2 $3 $4 $5 $6");
    sandbox.run(&format!("RAYON_NUM_THREADS=1 {train} -o second.json"));
    let model = sandbox.read("first.json");
    assert!(model == sandbox.read("second.json"));

    sandbox.run(&format!("{train} --inputs scalar -o scalar.json"));
    let scalar = sandbox.read("scalar.json");
    for word in ["simplified_instructions", "trees_with_facts"] {
        assert!(model.contains(word) && !scalar.contains(word), "{word}");
    }
}

#[test]
fn bad_input_is_refused_by_name() {
    let sandbox = project();
    sandbox.write("wrong.c", "int f( {");
    sandbox.write("new.json", r#"{"inliner": "model", "format": 2}"#);
    let (train, tune) = (
        "layoutlab inline train -o m",
        "layoutlab inline tune -o d --",
    );
    sandbox.refuses(
        &format!("{CC} --model new.json -- a.c"),
        &["new.json", "format 2"],
    );
    sandbox.refuses(
        &format!("{CC} --decisions never.json -- a.c"),
        &["never.json", "model"],
    );
    sandbox.refuses(&format!("{train} missing.c"), &["missing.c"]);
    sandbox.refuses(&format!("{train} tmp"), &["tmp", ".cpp"]);
    sandbox.refuses(&format!("{train} wrong.c"), &["wrong.c:1"]);
    sandbox.refuses(&format!("{train} main.c"), &["no call"]);
    sandbox.refuses(&format!("{tune} -E a.c"), &["compile nothing"]);
    sandbox.refuses(&format!("{tune} -c a.c"), &["no call", "-Oz"]);
    for taken in ["a.c", "main.c", "never.json"] {
        let script = format!("layoutlab inline tune -o {taken} -- -Oz -c a.c");
        sandbox.refuses(&script, &[taken, "not replaced"]);
    }
    sandbox.refuses(
        "layoutlab inline train -o b.c a.c",
        &["b.c", "not replaced"],
    );
    sandbox.refuses(&format!("{tune} -Oz -save-temps -c a.c"), &["-save-temps"]);
    let messages = sandbox.refuses(&format!("{tune} -Oz -c a.c none.c"), &["none.c"]);
    assert!(!messages.contains("-cc1"), "{messages}");
    let latin = format!("name=$(printf 'l\\351.c'); cp a.c $name; {tune} -Oz -c $name");
    sandbox.refuses(&latin, &["UTF-8"]);
    sandbox.refuses(&format!("{tune} -Oz -xc -c - < a.c"), &["standard input"]);
    sandbox.write("UP.LL", "");
    sandbox.refuses(&format!("{train} UP.LL a.c"), &["UP.LL"]);
    assert!(!sandbox.path("m").exists() && !sandbox.path("d").exists());
}
