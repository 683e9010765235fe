//! Call counts from samples: `record`, `import --from perf`, `eval` and `doctor`.

use std::collections::HashMap;

use report::RunInfo;

use crate::support::{LINK, Sandbox, assert_contains, require_sampling};

/// `often` and `seldom` call `work` through a pointer, 9 times to 1, and `seldom` does so first.
/// `relay` ends in a tail call.
const PROGRAM: &str = r#"
#define FUNCTION __attribute__((noinline)) unsigned
FUNCTION work(unsigned x) { for (volatile int i = 0; i < 300; i++) x = x * 5 + 1; return x; }
unsigned (*volatile pointer)(unsigned) = work;
FUNCTION often(unsigned x) { volatile char pad[200]; pad[0] = 0; return pointer(x) + pad[0]; }
FUNCTION seldom(unsigned x) { return pointer(x) + 2; }
FUNCTION once(unsigned x) { return x * 7; }
FUNCTION relay(unsigned x) { return once(x + 1); }
FUNCTION never(unsigned x) { return x * 9; }
int main(int argc, char **argv) {
  unsigned x = argc > 5 ? never(argc) : relay(argc);
  for (int round = 0; round < 40000; round++) {
    x = seldom(x);
    for (volatile int i = 0; i < 9; i++) x = often(x);
  }
  return x == 1;
}
"#;

/// Runs its arguments with `perf_event_open` refused, as Docker does.
const CONFINE: &str = r#"
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int argc, char **argv) {
  struct sock_filter filter[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 1, 0),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
  };
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)) return 99;
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter})) return 99;
  return execvp(argv[1], argv + 1);
}
"#;

fn built(flags: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("app.c", PROGRAM);
    sandbox.run(&format!("{LINK} -O2 -Wl,--build-id {flags} -o app app.c"));
    sandbox
}

/// Where the kernel refuses, `a_refusal_leaves_the_trace` is the test.
/// By `caller callee`.
fn calls(sandbox: &Sandbox, profile: &str) -> HashMap<String, f64> {
    let text = sandbox.run(&format!("layoutlab export --to callgraph {profile}"));
    let pairs = text.lines().filter_map(|line| line.rsplit_once(' '));
    pairs
        .map(|(pair, count)| (pair.into(), count.parse().unwrap()))
        .collect()
}

#[track_caller]
fn assert_tells_often_from_seldom(calls: &HashMap<String, f64>) {
    let ratio = calls
        .get("often work")
        .zip(calls.get("seldom work"))
        .map(|(a, b)| a / b);
    // The truth is 9. Real samples of these thin wrappers give 2 to 16, so this asks for the rank.
    assert!(
        ratio.is_some_and(|ratio| (1.2..60.0).contains(&ratio)),
        "{calls:?}"
    );
}

#[test]
fn record_finds_direct_indirect_and_tail_calls_with_or_without_frame_pointers() {
    for flags in ["", "-no-pie -fno-omit-frame-pointer"] {
        let sandbox = built(flags);
        sandbox.run("layoutlab record -o p -- ./app");
        if !require_sampling() {
            return;
        }
        let calls = calls(&sandbox, "p");
        assert_tells_often_from_seldom(&calls);
        assert!(
            calls["relay once"] < calls["often work"] / 100.0,
            "{calls:?}"
        );
        assert!(calls.contains_key("main relay") && !calls.contains_key("main once"));
        assert!(!calls.contains_key("main never"));
        assert_contains(&sandbox.read("p"), &["\"sampled\""]);
    }
}

#[test]
fn a_refusal_leaves_the_trace() {
    let sandbox = built("-ffunction-sections");
    sandbox.write("confine.c", CONFINE);
    sandbox.run("cc -o confine confine.c");
    let (_, messages) = sandbox.expect(0, "./confine layoutlab record -o p -- ./app");
    assert_contains(&messages, &["no call counts", "perf_event_paranoid"]);
    let trace = sandbox.run("layoutlab export --to trace p");
    assert_contains(&trace, &["main\nrelay\nonce\nseldom\nwork\noften\n"]);
    let findings = sandbox.run("./confine layoutlab doctor");
    assert_contains(&findings, &["no sampled call counts"]);

    sandbox.run(&format!("./confine {} --only hot", eval()));
    let info = RunInfo::read(&sandbox.path("out/run.json")).unwrap();
    assert_eq!(info.calls, "none");
    assert_contains(
        &info.missing["hot"],
        &["--no-valgrind", "sampling is denied"],
    );
}

fn eval() -> String {
    let build = format!("{LINK} -O2 -ffunction-sections -o app app.c");
    format!(
        "layoutlab eval --no-valgrind --runs 1 --out out --build '{build}' --binary app --run ''"
    )
}

#[test]
fn eval_samples_without_valgrind_and_tries_only_what_is_named() {
    let (sandbox, eval) = (built(""), eval());
    sandbox.refuses(&format!("{eval} --only hot,c4"), &["`c4`", "cdsort"]);
    sandbox.refuses(&format!("{eval} --calls exact"), &["needs valgrind"]);
    if !require_sampling() {
        return;
    }
    sandbox.run(&format!("{eval} --only 'Hot, c3' --rate 5000"));
    let info = RunInfo::read(&sandbox.path("out/run.json")).unwrap();
    assert_eq!(info.calls, "sampled");
    let rows = sandbox.rows("out/results.csv");
    let layouts = std::collections::BTreeSet::from_iter(rows.iter().map(|row| &*row.strategy));
    assert_eq!(layouts, ["c3", "hot", "input", "input-copy"].into());
}

#[test]
fn perf_data_is_imported_with_or_without_stacks_but_not_for_another_build() {
    if !require_sampling() {
        return;
    }
    let sandbox = built("-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer");
    let record = "perf record -q --no-buildid-cache -o perf.data";
    let import = "layoutlab import --from perf --binary app -o p perf.data";
    for options in [
        "-g",
        "--call-graph dwarf,1024 -e cpu-clock:u -e page-faults:u",
    ] {
        sandbox.run(&format!(
            "{record} {options} sh -c './app; true' && {import}"
        ));
        assert_tells_often_from_seldom(&calls(&sandbox, "p"));
    }
    sandbox.run(&format!("{record} ./app && {import}"));
    assert_contains(&sandbox.run("layoutlab export --to trace p"), &["work\n"]);

    sandbox.run(&format!(
        "cp app old && {LINK} -O1 -Wl,--build-id -o app app.c"
    ));
    sandbox.refuses(import, &["perf.data", "recorded on build id"]);
    sandbox.run(&import.replace("app", "old"));
    sandbox.refuses(
        &format!("{record} -z ./app && {import}"),
        &["recorded with -z"],
    );
    let faults = format!("{record} -e page-faults:u -c 1 ./app && {import}");
    assert_contains(
        &sandbox.expect(0, &faults).1,
        &["neither cycles nor a clock"],
    );
}

/// A `perf.data` of the event `instructions`, with a sample in `main` for each stack of branches.
fn with_branch_stacks(binary: &binary::Binary, stacks: &[Vec<[u64; 2]>]) -> Vec<u8> {
    let words = |words: &[u64]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let record = |kind: u64, body: Vec<u8>| {
        [
            words(&[kind | 2 << 32 | (body.len() as u64 + 8) << 48]),
            body,
        ]
        .concat()
    };
    let main = binary.named("main")[0];
    let (address, process) = (binary.function(main).address, 9 << 32 | 9);
    let start = address - binary.file_offset(main);
    let mapping = words(&[process, start, 1 << 30, 0, 0, 0, 0, 2 << 32 | 5]);
    let mut data = record(10, [&mapping[..], b"/app\0\0\0\0"].concat());
    for stack in stacks {
        let branches = stack.iter().flat_map(|&[from, to]| [from, to, 0]);
        let body = [address, process, stack.len() as u64]
            .into_iter()
            .chain(branches);
        data.extend(record(9, words(&Vec::from_iter(body))));
    }
    // The fields of a sample are its address, its thread and its branches.
    let event = words(&[
        112 << 32,
        1,
        1000,
        1 | 2 | 1 << 11,
        0,
        0,
        0,
        0,
        0,
        9,
        0,
        0,
        0,
        0,
        0,
        0,
    ]);
    let header = words(&[104, 128, 104, 128, 232, data.len() as u64, 0, 0, 0, 0, 0, 0]);
    [b"PERFILE2", &header[..], &event, &data].concat()
}

#[test]
fn branch_stacks_give_the_calls_even_among_empty_ones() {
    let sandbox = Sandbox::with_app();
    let binary = binary::Binary::open(&sandbox.path("app")).unwrap();
    let [main, f1, f2] =
        ["main", "f1", "f2"].map(|name| binary.function(binary.named(name)[0]).address);
    let call_and_return = vec![[f1 + 9, main + 9], [main + 4, f1]];
    let stacks = [
        vec![],
        call_and_return.clone(),
        vec![[f1 + 2, f2]],
        call_and_return,
        vec![],
    ];
    std::fs::write(
        sandbox.path("perf.data"),
        with_branch_stacks(&binary, &stacks),
    )
    .unwrap();
    sandbox.run("layoutlab import --from perf --binary app -o p perf.data && layoutlab order --binary app -o order p");
    assert_eq!(
        sandbox.run("layoutlab export --to callgraph p"),
        "main f1 2\nf1 f2 1\n"
    );
}

#[test]
fn branch_stacks_give_the_blocks_between_their_branches() {
    let sandbox = Sandbox::with_app();
    let binary = binary::Binary::open(&sandbox.path("app")).unwrap();
    let (main, f1) = (
        binary.function(binary.named("main")[0]).address,
        binary.named("f1")[0],
    );
    let cfg = binary.control_flow().of(f1);
    let (jump, rest) = (
        cfg.instructions_of(0).last().unwrap().address,
        cfg.edges[0].1,
    );
    let end = cfg.instructions_of(rest).last().unwrap().address;
    let stack = vec![
        [end, main + 9],
        [jump, cfg.blocks[rest].address],
        [main + 4, cfg.blocks[0].address],
    ];
    std::fs::write(
        sandbox.path("perf.data"),
        with_branch_stacks(&binary, &vec![stack; 3]),
    )
    .unwrap();
    let fdata = sandbox.run(
        "layoutlab import --from perf --binary app -o p perf.data && layoutlab export --to fdata p",
    );
    let [from, to] = [jump, cfg.blocks[rest].address].map(|it| it - cfg.blocks[0].address);
    assert_contains(&fdata, &[&format!("1 f1 {from:x} 1 f1 {to:x} 0 3\n")]);
}
