//! Machines that are not ours, played by a library that stands in for some system calls.

use report::RunInfo;

use crate::support::{LINK, Sandbox, assert_contains, mean, require_sampling, values};

/// `NO_PERF` denies perf_event, and `FILE_SYSTEM` is the magic number of every file system.
const SUBSTITUTE: &str = r#"
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
long syscall(long number, long a, long b, long c, long d, long e, long f) {
  if (number == SYS_perf_event_open && getenv("NO_PERF")) return errno = EACCES, -1;
  static long (*real)();
  if (!real) real = dlsym(RTLD_NEXT, "syscall");
  return real(number, a, b, c, d, e, f);
}
int fstatfs64(int file, struct statfs64 *answer) {
  long result = syscall(SYS_fstatfs, file, (long)answer, 0, 0, 0, 0);
  if (getenv("FILE_SYSTEM")) answer->f_type = strtol(getenv("FILE_SYSTEM"), 0, 16);
  return result;
}"#;
pub(crate) const ON_IT: &str = "LD_PRELOAD=$PWD/substitute.so";

pub(crate) fn with_substitute() -> Sandbox {
    let sandbox = Sandbox::with_app();
    sandbox.write("substitute.c", SUBSTITUTE);
    sandbox.run("cc -w -shared -fPIC substitute.c -o substitute.so");
    sandbox
}

fn eval(out: &str) -> String {
    format!(
        "layoutlab eval --build '{LINK} -o app app.o' --binary app --run 8 --only first-touch \
         --calls none --no-valgrind --runs 5 --out {out}"
    )
}

#[test]
fn without_perf_event_faults_are_still_counted_and_compare_says_what_it_lacks() {
    let sandbox = with_substitute();
    sandbox.add_major_faults();
    let (_, notes) = sandbox.expect(0, &format!("NO_PERF=1 {ON_IT} {}", eval("denied")));
    assert_contains(&notes, &["come from wait4"]);
    assert!(
        RunInfo::read(&sandbox.path("denied/run.json"))
            .unwrap()
            .counts_from_wait4
    );
    let summary = sandbox.run("layoutlab compare denied denied");
    assert_contains(&summary, &["not judged", "cycles", "denied; run"]);
    if !require_sampling() {
        return;
    }
    sandbox.run(&format!("{ON_IT} {}", eval("allowed")));
    for (metric, most_extra) in [("faults_minor", 25.0), ("faults_major", 3.0)] {
        let [denied, allowed] = ["denied", "allowed"].map(|out| {
            mean(&values(
                &sandbox.rows(&format!("{out}/results.csv")),
                "input",
                metric,
            ))
        });
        assert!(
            allowed > most_extra && (-2.0..most_extra).contains(&(denied - allowed)),
            "{metric}: {denied} and {allowed}"
        );
    }
    assert_contains(
        &sandbox.run("layoutlab compare allowed denied"),
        &["in what could be judged", "is wait4"],
    );
}

#[test]
fn zfs_gives_no_cold_figures_and_an_unknown_read_ahead_is_named() {
    let sandbox = with_substitute();
    let (_, notes) = sandbox.expect(0, &format!("FILE_SYSTEM=2fc12fc1 {ON_IT} {}", eval("zfs")));
    assert_contains(&notes, &["it is on ZFS"]);
    assert!(values(&sandbox.rows("zfs/results.csv"), "input", "wall_cold").is_empty());

    // Like btrfs and overlayfs, a tmpfs names no device.
    let memory = tempfile::tempdir_in("/dev/shm").unwrap();
    assert_eq!(probe::read_ahead_bytes(memory.path()), None);
    let script = format!(
        "LAYOUTLAB_CACHE={} layoutlab doctor",
        memory.path().display()
    );
    assert_contains(&sandbox.run(&script), &["The read-ahead"]);
}

#[test]
fn sampling_raises_the_limit_on_descriptors_but_not_the_programs() {
    if !require_sampling() {
        return;
    }
    let sandbox = Sandbox::with_app();
    let (limit, notes) = sandbox.expect(
        0,
        "ulimit -Sn 12; layoutlab record -o p --binary app -- sh -c 'ulimit -Sn; ./app >/dev/null'",
    );
    assert_eq!((&*limit, &*notes), ("12\n", ""));
    let manifest = format!(
        "[build]\ncommand = '{LINK} -o app app.o'\nbinary = 'app'\n[[train]]\nname = 'a'\nsetup = 'test $(ulimit -Sn) = 100'\n"
    );
    sandbox.write("layoutlab.toml", &manifest);
    sandbox.run("ulimit -Sn 100; layoutlab optimize layoutlab.toml --no-measure");
}
