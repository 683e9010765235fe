//! The check that a reordered program behaves the same.

use crate::support::{Sandbox, assert_contains};

/// Runs `optimize` on a program whose `main` does this. `is_moved` is true only in the new order.
fn optimize(status: i32, body: &str, options: &str) -> (String, String) {
    let sandbox = Sandbox::new();
    let source = format!(
        "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>
         volatile int v;
         __attribute__((noinline)) void unused(void) {{ v++; }}
         __attribute__((noinline)) void used(void) {{ v--; }}
         void (*volatile both[])(void) = {{unused, used}};
         int main(int count, char **words) {{ used(); int is_moved = both[1] < both[0]; {body}; return 0; }}"
    );
    sandbox.write("m.c", &source);
    sandbox.write("once", "");
    let build = "cc -O1 -ffunction-sections -fno-toplevel-reorder m.c -o app";
    sandbox.expect(
        status,
        &format!(
            "layoutlab optimize --no-measure --calls none --build '{build}' --binary app {options}"
        ),
    )
}

#[test]
fn a_varying_line_or_number_hides_no_change_beside_it() {
    let (_, message) = optimize(
        1,
        r#"printf("pid %d\n%s\n", getpid(), is_moved ? "wrong" : "right")"#,
        "--run a",
    );
    assert_contains(&message, &["line 2 is `wrong` in place of `right`"]);
    let (_, message) = optimize(
        1,
        r#"printf("pid %d: %s\n", getpid(), is_moved ? "wrong" : "right")"#,
        "--run a",
    );
    assert_contains(&message, &[": wrong` in place of `pid "]);
    let (answer, _) = optimize(0, r#"printf("pid %d\nright\n", getpid())"#, "--run a");
    assert_contains(
        &answer,
        &["same output on 1 of 1 workloads, apart from the lines that vary"],
    );
}

#[test]
fn a_difference_counts_only_if_it_repeats() {
    let (_, notes) = optimize(
        0,
        r#"printf("took %d s\n", is_moved && !unlink("once"))"#,
        "--run a",
    );
    assert_contains(
        &notes,
        &["but not again", "`took 1 s` in place of `took 0 s`"],
    );
    let (_, notes) = optimize(0, r#"if (is_moved && !unlink("once")) exit(3)"#, "--run a");
    assert_contains(&notes, &["but not again", "exit status: 3"]);
    optimize(1, "if (is_moved) exit(3)", "--run a");
}

#[test]
fn written_files_can_be_named_and_a_check_without_output_says_so() {
    let body = r#"if (count > 2) fprintf(fopen(words[2], "w"), "%d\n", is_moved)"#;
    let runs = "--run '-o result' --run --version";
    assert_contains(
        &optimize(0, body, runs).0,
        &["No output could be compared", "--writes"],
    );
    let (_, message) = optimize(1, body, &format!("{runs} --writes ./result"));
    assert_contains(
        &message,
        &["changes the file ./result", "`1` in place of `0`"],
    );
    assert_contains(
        &optimize(0, r#"printf("%d\n", getpid())"#, "--run a").0,
        &["No output could be compared"],
    );
}

#[test]
fn a_prompt_loop_is_stopped_at_the_limit_of_output() {
    let body = r#"static char line[1 << 16]; for (;;) if (write(1, line, sizeof line) < 0) break"#;
    assert_contains(
        &optimize(2, body, "--run a").1,
        &["more than the limit of 256 MiB", "`stdin`"],
    );
}
