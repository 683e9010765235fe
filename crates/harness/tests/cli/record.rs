//! `record`, as a command. The recorder's own guarantees are tested in `probe`.

use std::os::unix::process::ExitStatusExt;

use crate::support::{Sandbox, assert_contains, expected_calls, own_functions, require_sampling};

fn assert_traces(sandbox: &Sandbox, profile: &str, expected: &[String]) {
    let trace = sandbox.run(&format!("layoutlab export --to trace {profile}"));
    assert_eq!(own_functions(trace.lines()), expected);
}

#[test]
fn streams_and_status_pass_through_and_the_program_runs_once() {
    let sandbox = Sandbox::with_app();
    for calls in ["none", "sampled", "exact"] {
        if calls == "sampled" && !require_sampling() {
            // A note would join the program's messages.
            continue;
        }
        let record = format!("layoutlab record -o p --calls {calls} -- ./app");
        assert_eq!(
            sandbox.expect(0, &format!("echo hi | {record} echo")),
            sandbox.expect(0, "echo hi | ./app echo")
        );
        assert_traces(&sandbox, "p", &expected_calls(32));
        assert!(
            sandbox
                .run("layoutlab export --to trace p")
                .lines()
                .take_while(|&name| name != "main")
                .any(|name| name == "_start")
        );
        assert_eq!(
            sandbox.expect(7, &format!("{record} fail")),
            (String::new(), "no such luck\n".into())
        );
    }
}

#[test]
fn death_by_a_signal_is_passed_on_and_the_profile_is_saved() {
    let sandbox = Sandbox::with_app();
    let status = sandbox
        .shell("ulimit -c 0; exec layoutlab record -o p -- ./app abort")
        .status()
        .unwrap();
    assert_eq!(status.signal(), Some(6));
    assert_traces(&sandbox, "p", &["main".into()]);
}

#[test]
fn the_program_sees_its_own_cores() {
    let sandbox = Sandbox::new();
    let source = "#define _GNU_SOURCE\n#include <sched.h>\n#include <stdio.h>\n\
                  int main(void) { cpu_set_t set; sched_getaffinity(0, sizeof set, &set); printf(\"%d\", CPU_COUNT(&set)); }";
    sandbox.write("cores.c", source);
    assert_eq!(
        sandbox.run("cc -o cores cores.c && layoutlab record -o p -- ./cores"),
        sandbox.run("./cores")
    );
}

#[test]
fn binary_names_the_image_behind_a_wrapper_and_skip_leaves_functions_out() {
    let sandbox = Sandbox::with_app();
    sandbox.write("launch", "#!/bin/sh\n./app \"$@\"\n");
    sandbox.refuses(
        "chmod +x launch; layoutlab record -o p -- ./launch 100",
        &["launch", "--binary"],
    );
    sandbox.run("layoutlab record -o p --binary app --skip 'f1*' -- ./launch 100");
    assert_traces(&sandbox, "p", &["main", "f255", "f55"].map(String::from));
    sandbox.refuses(
        "layoutlab record -o q --binary app -- true",
        &["without loading", "app"],
    );
}

#[test]
fn exact_calls_are_counted_in_spite_of_dwarf_5() {
    let sandbox = Sandbox::new();
    let source = "__attribute__((noinline)) int leaf(volatile int x) { return x; }\n\
                  int main(void) { int sum = 0; for (int i = 0; i < 37; i++) sum += leaf(i); return sum != 666; }";
    sandbox.write("loop.c", source);
    sandbox.write("other.c", "int other(int x) { return x + 1; }");
    sandbox.run("clang-22 -O1 -gdwarf-5 -ffunction-sections -o loop loop.c other.c");
    sandbox.run("layoutlab record -o p --calls exact -- ./loop");
    assert_contains(
        &sandbox.run("layoutlab export --to callgraph p"),
        &["main leaf 37\n"],
    );
}
