//! What `optimize` promises beyond a build's particulars: its answer, its pipeline use, and safety.

use std::os::unix::process::CommandExt;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::support::{LINK, Sandbox, app_source, assert_contains, values};

fn command(options: &str) -> String {
    format!("layoutlab optimize --build '{LINK} -o app app.o' --binary app {options}")
}

/// Every file of the project with its checksum, apart from our default output.
fn listing(sandbox: &Sandbox) -> String {
    sandbox.run("find . -type f ! -path './layoutlab-out/*' -exec cksum {} + | sort")
}

#[test]
fn it_answers_in_ten_lines_with_the_gain() {
    let sandbox = Sandbox::with_app();
    let before = listing(&sandbox);
    let answer = sandbox.run(&command("--run 16 --run 32 --test 48 --runs 7"));
    assert!(answer.lines().count() <= 10, "{answer}");
    let out = "layoutlab-out/app-optimized";
    assert!(
        answer.starts_with(&format!("Wrote {out}/app\n")),
        "{answer}"
    );
    assert_contains(
        &answer,
        &[
            "2 training runs",
            "3 of 3",
            "on 1 test run:",
            "cold start",
            "major faults",
        ],
    );
    let memory = answer
        .lines()
        .find(|line| line.contains("resident code"))
        .unwrap();
    assert!(
        memory.contains(" -") && !memory.contains("no detectable"),
        "{memory}"
    );
    assert!(!answer.contains("Nothing to gain"), "{answer}");
    assert_eq!(listing(&sandbox), before);
    assert_eq!(
        sandbox.run(&format!("{out}/app 48")),
        sandbox.run("./app 48")
    );
    assert_contains(
        &sandbox.read(&format!("{out}/plan.json")),
        &["\"version\": 1", "joint"],
    );
    assert_contains(
        &sandbox.run(&format!("layoutlab report {out}")),
        &["Use joint."],
    );
}

#[test]
fn a_tiny_program_gets_its_file_and_the_reason_for_no_gain() {
    let sandbox = Sandbox::new();
    sandbox.write("app.c", "int main(void) { return 0; }");
    let answer = sandbox.run("layoutlab optimize --build 'cc -ffunction-sections -o app app.c' --binary app --run '' --runs 5 --out out");
    assert_contains(
        &answer,
        &[
            "Wrote out/app",
            "Nothing to gain: 1 KiB of code",
            "1 training run",
        ],
    );
    sandbox.run("out/app");
}

#[test]
fn a_measured_loss_keeps_the_original() {
    let sandbox = Sandbox::new();
    let slow_if_ordered =
        "if ((char *)table[255] - (char *)table[0] < 2000000) usleep(40000);\n  unsigned x = 1;";
    sandbox.write(
        "app.c",
        &app_source().replace("unsigned x = 1;", slow_if_ordered),
    );
    sandbox.run(&format!(
        "cc -O1 -ffunction-sections -c app.c && {LINK} -o app app.o && cp app built"
    ));
    let answer = sandbox.run(&command("--run 16 --runs 9 --out out --in-place"));
    assert_contains(&answer, &["Kept the original"]);
    sandbox.run("cmp app built && cmp out/app built");
}

#[test]
fn a_loss_of_memory_is_confirmed_in_five_rounds() {
    let sandbox = Sandbox::new();
    // The sleep drowns any difference in time, so that memory alone decides.
    let reads_all_if_ordered =
        "usleep(100000); if ((char *)table[255] - (char *)table[0] < 2000000)
        for (int n = 0; n < 256; n++) *(volatile char *)table[n];\n  unsigned x = 1;";
    let source = app_source().replace("unsigned x = 1;", reads_all_if_ordered);
    sandbox.write("app.c", &source);
    sandbox.run("cc -O1 -ffunction-sections -c app.c");
    let answer = sandbox.run(&command("--run 255 --calls none --runs 5 --out out"));
    assert_contains(&answer, &["Kept the original"]);
    let rows = sandbox.rows("out/results.csv");
    assert_eq!(values(&rows, "joint", "resident_code").len(), 8);
}

#[test]
fn the_builds_own_debug_file_is_not_written_over() {
    let sandbox = Sandbox::with_app();
    let build = "mkdir -p dist && cc -o app app.o && objcopy --only-keep-debug app dist/app.debug \
        && cp dist/app.debug kept";
    sandbox.refuses(
        &format!(
            "layoutlab optimize --build '{build}' --binary app --run 8 --calls none --no-measure --out dist"
        ),
        &["dist/app.debug", "another --out"],
    );
    sandbox.run("cmp kept dist/app.debug && test ! -e dist/app");
}

#[test]
fn saved_profiles_give_the_same_bytes_anywhere_and_run_nothing() {
    let sandbox = Sandbox::with_app();
    sandbox.run(&command("--run 16 --run 3 --no-measure --out first"));
    assert!(
        !sandbox
            .run("cat first/plan.json first/app.order first/profiles/train/*")
            .contains("/project")
    );
    sandbox.run("mkdir -p else/where && cp -r app.o first/profiles else/where");
    let elsewhere = format!(
        "cd else/where && LAYOUTLAB_CACHE=$PWD/cache RAYON_NUM_THREADS=1 {}",
        command("--profiles profiles/train --in-place")
    );
    let (answer, progress) = sandbox.expect(0, &elsewhere);
    assert_contains(
        &answer,
        &[
            "2 saved runs (100.0% found",
            "was not checked",
            "replaced app",
        ],
    );
    assert!(!progress.contains("Recording"), "{progress}");
    sandbox.run("cmp first/app else/where/app");
    assert_contains(&sandbox.expect(0, &elsewhere).1, &["makes it anew"]);

    let json = sandbox.run(&command(
        "--profiles first --test 48 --no-measure --out first --json",
    ));
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(
        (&json["plan"]["found"], &json["files"]["written"][0]),
        (&1.0.into(), &"first/app".into())
    );
    sandbox.run("cmp first/app else/where/app");
}

#[test]
fn stale_profiles_are_judged_by_weight() {
    let sandbox = Sandbox::new();
    let source = |name: &str, bytes: u32| {
        let small =
            String::from_iter((0..20).map(|n| format!("int s{n}(int x) {{ return x + {n}; }}\n")));
        let calls = String::from_iter((0..20).map(|n| format!("s{n}(0); ")));
        format!(
            "{small}void {name}(void) {{ __asm__(\".fill {bytes}, 1, 0x90\"); }}\nint main(void) {{ {calls}{name}(); }}"
        )
    };
    let optimize = "layoutlab optimize --build 'cc -ffunction-sections -o app app.c' --binary app --no-measure";
    sandbox.write("app.c", &source("large", 9000));
    sandbox.run(&format!("{optimize} --run '' --calls none --out old"));
    // One function of about thirty has gone, and with it nine tenths of the code.
    sandbox.write("app.c", &source("other", 10));
    let (_, message) = sandbox.expect(1, &format!("{optimize} --profiles old --out new"));
    assert_contains(&message, &["only 7.", "--min-found is 0.8"]);
    assert!(!sandbox.path("new/app").exists());
    assert_contains(
        &sandbox.run(&format!("{optimize} --profiles old --min-found 0.05")),
        &["(7."],
    );
}

#[test]
fn what_cannot_work_is_said_before_the_build() {
    let sandbox = Sandbox::with_app();
    sandbox.run("mkdir empty broken taken && echo x > broken/a.profile && echo mine > taken/app && ar rc libapp.a app.o");
    for (options, words) in [
        ("--binary app", "nothing to train on"),
        ("--binary app --profiles absent", "cannot list absent"),
        ("--binary app --profiles empty", "holds no *.profile"),
        ("--binary app --profiles broken", "a.profile"),
        ("--binary app --run 8 --out .", "--in-place"),
        ("--binary app --run 8 --out taken", "is no program"),
        ("--binary app --run 8 --out app.c/out", "cannot create"),
        ("--binary libapp.a --run 8", "static library"),
    ] {
        sandbox.refuses(
            &format!("layoutlab optimize --build 'touch built' {options}"),
            &[words],
        );
        assert!(!sandbox.path("built").exists(), "{options}");
    }
    sandbox.refuses(
        "layoutlab optimize --build 'docker run image make' --binary app --run 8",
        &["inside the container"],
    );
}

#[test]
fn a_failed_build_a_changed_behaviour_or_a_full_disk_changes_nothing() {
    let sandbox = Sandbox::with_app();
    sandbox.run(&command("--run 8 --calls none --no-measure --out out"));
    let before = listing(&sandbox);
    let options = "--binary app --run 16 --calls none --no-measure --in-place --out out";
    let failing = format!("layoutlab optimize --fresh --build 'echo no rule; exit 3' {options}");
    sandbox.refuses(&failing, &["no rule", "exit status: 3"]);
    assert_eq!(listing(&sandbox), before);

    let (_, message) = sandbox.expect(
        1,
        &command("--run layout --no-measure --in-place --out out"),
    );
    assert_contains(&message, &["check failed", "changes the standard output"]);
    assert_eq!(listing(&sandbox), before);

    // With the link captured and all steps kept, the first large write is a copy of the result.
    sandbox.run(&command("--run 16 --calls none --no-measure"));
    let full = format!("trap '' XFSZ; ulimit -f 1000; layoutlab optimize --build true {options}");
    sandbox.refuses(&full, &["cannot write"]);
    assert_eq!(listing(&sandbox), before);
}

#[test]
fn a_kill_during_the_build_brings_the_hidden_file_back() {
    let sandbox = Sandbox::with_app();
    let wait = "touch ../begun; sleep 600";
    // Like gold, this linker's output looks whole from the start.
    sandbox.write("ld.gold", &format!("cp /bin/true app; {wait}"));
    let before = listing(&sandbox);
    let soon = |has_happened: &dyn Fn() -> bool| {
        (0..3000).any(|_| {
            std::thread::sleep(Duration::from_millis(20));
            has_happened()
        })
    };
    let kill_in = |build: &str| {
        sandbox.run("rm -f ../begun");
        let script = format!(
            "exec layoutlab optimize --build '{build}' --binary app --run 8 --in-place 2>/dev/null"
        );
        let mut child = sandbox.shell(&script).process_group(0).spawn().unwrap();
        let hidden = sandbox.path(".app.layoutlab");
        assert!(soon(&|| sandbox.path("../begun").exists()) && hidden.exists());
        killpg(Pid::from_raw(child.id().cast_signed()), Signal::SIGKILL).unwrap();
        child.wait().unwrap();
        assert!(soon(&|| !hidden.exists()));
    };
    for build in [
        wait,
        &format!("head -c 9000 /bin/true > app; chmod +x app; {wait}"),
        "bash -c \"exec -a ld.gold /bin/sh ld.gold -o app\"",
    ] {
        kill_in(build);
        assert_eq!(listing(&sandbox), before, "{build}");
    }
    kill_in(&format!("cp /bin/true app; {wait}"));
    sandbox.run("cmp app /bin/true");
}

#[test]
fn every_workflow_passes_actionlint() {
    let root = shell_words::quote(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
    let installed = "${XDG_CACHE_HOME:-$HOME/.cache}/layoutlab/tools/actionlint/bin";
    let sandbox = Sandbox::new();
    let lint = format!(
        "PATH=$PATH:{installed} actionlint {root}/docs/guide/*.yml {root}/.github/workflows/*.yml"
    );
    if std::env::var_os("CI").is_none()
        && sandbox.shell(&lint).output().unwrap().status.code() == Some(127)
    {
        return eprintln!("skipped: there is no actionlint; scripts/setup --tests installs it");
    }
    sandbox.run(&lint);
}
