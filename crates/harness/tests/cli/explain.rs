//! `layoutlab explain`, on programs whose start-up is known.

use serde_json::Value;

use crate::levers::with_spread;
use crate::machines::{ON_IT, with_substitute};
use crate::support::{Sandbox, assert_contains, require_sampling};

/// 40 ms in one initialiser, and 20 ms and 300 pages of `.bss` in `main`.
const SLOW: &str = r#"
#include <time.h>
#include <unistd.h>
int used(void);
extern int table[];
volatile char zeros[300 << 12] __attribute__((aligned(4096)));
static void wait_ms(long ms) { nanosleep(&(struct timespec){0, ms * 1000000}, 0); }
__attribute__((constructor)) static void cheap(void) { zeros[0] = 1; }
__attribute__((constructor)) static void dear(void) { wait_ms(40); }
int main(int argc, char **argv) {
  for (unsigned at = 0; at < sizeof zeros; at += 4096) zeros[at] = 1;
  wait_ms(20);
  return used() + table[0] + (argc > 1);
}"#;

fn with_slow() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("slow.c", SLOW);
    sandbox.write("used.c", "int used(void) { return 0; }\n__attribute__((constructor)) static void also(void) { used(); }");
    sandbox.write("data.c", "int table[9];\nvoid never(void) {}");
    sandbox.write("idle.c", "int idle(void) { return 0; }");
    sandbox.run(
        "cc -shared -fPIC used.c -o libused.so && cc -shared -fPIC idle.c -o 'lib<b>idle.so' && \
         cc -shared -fPIC data.c -o libdata.so && cc -O1 slow.c -o slow -Wl,--no-as-needed,-rpath,$PWD -L. -lused -ldata '-l<b>idle' && strip slow -o stripped",
    );
    sandbox
}

fn explain(sandbox: &Sandbox, words: &str) -> Value {
    serde_json::from_str(&sandbox.run(&format!("layoutlab explain --json {words}"))).unwrap()
}

/// The sum of one field over the entries of a list that have these values.
fn sum(list: &Value, field: &str, wanted: &[(&str, &str)]) -> f64 {
    let is_wanted = |entry: &&Value| {
        wanted
            .iter()
            .all(|(key, end)| entry[key].as_str().unwrap().ends_with(end))
    };
    list.as_array()
        .unwrap()
        .iter()
        .filter(is_wanted)
        .filter_map(|it| it[field].as_f64())
        .sum()
}

#[test]
fn it_finds_the_dear_initialiser_the_idle_library_and_the_touched_pages_even_without_symbols() {
    let sandbox = with_slow();
    for (program, initialiser) in [("slow", "dear"), ("stripped", "stripped+0x")] {
        let found = explain(&sandbox, &format!("-- ./{program}"));
        // A sleep takes no less on a busy machine, but the shares of the whole may move.
        let phase = |name| sum(&found["phases"], "ms", &[("name", name)]);
        assert!(
            phase("initialisers") > 20.0 && phase("after_main") > 10.0,
            "{found:#}"
        );
        assert!(
            phase("loader") > 0.0 && phase("relocations") > 0.0,
            "{found:#}"
        );
        assert_contains(
            found["initialisers"][0]["name"].as_str().unwrap(),
            &[initialiser],
        );
        assert_contains(
            &found["remedies"][0].to_string(),
            &["Put off the initialiser", initialiser],
        );
        let idle = sandbox.path("lib<b>idle.so").canonicalize().unwrap();
        assert_eq!(found["unused_libraries"], serde_json::json!([idle]));
        let bss = [("image", program), ("section", ".bss")];
        assert!((300.0..302.0).contains(&(sum(&found["memory"], "resident_bytes", &bss) / 4096.0)));
        assert!(
            !require_sampling() || (300.0..303.0).contains(&sum(&found["faults"], "minor", &bss)),
            "{found:#}"
        );
    }
}

#[test]
fn a_launcher_is_seen_through_and_other_processes_are_mentioned() {
    let sandbox = with_slow();
    let found = explain(&sandbox, "-- sh -c 'exec ./slow'");
    assert_eq!(found["phases"][0]["name"], "launchers");
    assert_eq!(found["initialisers"][0]["name"], "dear");
    assert_eq!(found["unused_libraries"].as_array().unwrap().len(), 1);
    let notes = &explain(&sandbox, "-- sh -c './slow; true'")["notes"];
    assert_contains(&notes.to_string(), &["It starts other processes"]);
}

#[test]
fn its_counts_agree_with_perfs() {
    if !require_sampling() {
        return;
    }
    let sandbox = with_spread();
    sandbox.run("cc -o app spread.o && sync app");
    for command in ["./app 600", "sh -c './app 5; ./app 600; true'"] {
        let faults = &explain(&sandbox, &format!("-- {command}"))["faults"];
        let ours = sum(faults, "minor", &[]) + sum(faults, "major", &[]);
        let counted = sandbox.run(&format!(
            "perf stat -x, -e minor-faults -r 9 -o counts -- {command} >/dev/null; tail -1 counts"
        ));
        let theirs: f64 = counted.split(',').next().unwrap().parse().unwrap();
        assert!(
            (ours - theirs).abs() <= 0.05 * theirs,
            "{command}: {ours} and {theirs}"
        );
    }
}

#[test]
fn scattered_code_is_advised_an_order_until_it_has_one() {
    let sandbox = with_spread();
    sandbox.run("cc -o app spread.o");
    let before = explain(&sandbox, "--cold -- ./app 0");
    let of_text = |found: &Value, field| {
        sum(
            &found["memory"],
            field,
            &[("image", "/app"), ("section", ".text")],
        )
    };
    assert!((48.0 * 8192.0..50.0 * 8192.0).contains(&of_text(&before, "bytes_run")));
    assert!(of_text(&before, "bytes_read") >= of_text(&before, "resident_bytes"));
    assert!(!require_sampling() || sum(&before["faults"], "major", &[("image", "/app")]) > 0.0);
    let remedy = &before["remedies"][0];
    let command = remedy["how"]
        .as_str()
        .unwrap()
        .replace("CMD", "'cc -o app spread.o'")
        .replace("FILE", "app")
        .replace("ARGS", "0");
    sandbox.run(&format!("{command} --no-measure --in-place"));

    let after = explain(&sandbox, "--cold -- ./app 0");
    let resident = |found: &Value| sum(&found["memory"], "resident_bytes", &[("image", "/app")]);
    let (foreseen, saved) = (
        remedy["saves_bytes"].as_f64().unwrap(),
        resident(&before) - resident(&after),
    );
    assert!(
        (0.5..1.5).contains(&(foreseen / saved)),
        "{foreseen} and {saved}"
    );
    assert!(
        !after["remedies"].to_string().contains("Order the code"),
        "{after:#}"
    );
}

#[test]
fn it_fits_one_screen_and_names_stay_text_on_its_page() {
    let sandbox = with_slow();
    let (screen, notes) = sandbox.expect(
        0,
        "layoutlab explain --cold --page page.html ./slow '<script>'",
    );
    assert!(screen.lines().count() <= 24, "{screen}");
    assert_contains(
        &screen,
        &[
            "cold (",
            "after main",
            "dear",
            "Loaded but never called: lib<b>idle.so",
            ".bss",
        ],
    );
    assert_contains(&notes, &["failed (exit status: 1)", "libc.so.6"]);
    let page = sandbox.read("page.html");
    assert_contains(&page, &["<svg", "Timeline", "lib&lt;b&gt;idle.so"]);
    assert!(!page.contains("<script") && !page.contains("lib<b>"));
    sandbox.run("layoutlab explain --page page.html true");
    assert_contains(
        &sandbox.run("layoutlab explain true"),
        &["Nothing here will help"],
    );
}

#[test]
fn without_perf_event_it_says_what_it_still_can() {
    let sandbox = with_substitute();
    let (screen, notes) =
        sandbox.expect(0, &format!("NO_PERF=1 {ON_IT} layoutlab explain ./app 8"));
    assert_contains(&notes, &["Faults are known only in total"]);
    assert_contains(
        &screen,
        &[
            "minor and",
            "after main",
            ".text",
            "Order the code and data of app",
        ],
    );
}

#[test]
fn what_cannot_be_explained_is_refused_with_the_remedy() {
    let sandbox = Sandbox::with_app();
    sandbox.refuses("layoutlab explain ./absent", &["absent"]);
    sandbox.refuses(
        "layoutlab explain --timeout 1 ./app hang",
        &["did not end within 1 s", "--timeout"],
    );
    sandbox.refuses(
        "layoutlab explain --page app.c ./app",
        &["app.c is not a page", "--force"],
    );
    sandbox.refuses(
        "layoutlab explain mkdir once",
        &["a later one with exit status: 1", "again and again"],
    );
    sandbox.refuses("layoutlab explain --stdin none ./app", &["none"]);
}
