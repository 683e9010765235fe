//! Time and peak memory of each strategy on made-up programs of clang's function count and of ten
//! times that, with and without one function that 100,000 others call. Needs `cc`.

use std::fmt::Write;
use std::fs;
use std::process::Command;
use std::time::Instant;

use binary::{Binary, FuncId};
use layout::{Options, Strategy};
use profile::{Call, Counts, Evidence, Run};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const CLANG_FUNCTIONS: usize = 135_000;
/// One function in this many runs.
const STRIDE: usize = 6;
const MODULE: usize = 100;

fn program(functions: usize, random: &mut ChaCha8Rng) -> Binary {
    let mut text = ".globl _start\n_start:\n".to_owned();
    for n in 0..functions {
        writeln!(text, ".type f{n},@function\nf{n}:").unwrap();
        for _ in 0..random.random_range(1..8) {
            let (constant, callee) = (
                random.random_range(0..50_000),
                n + random.random_range(0..MODULE),
            );
            writeln!(
                text,
                "movabs ${constant},%rax\ncall f{}",
                callee % functions
            )
            .unwrap();
        }
        writeln!(text, "ret\n.size f{n},.-f{n}").unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.s"), text).unwrap();
    let status = Command::new("cc")
        .args(["-nostdlib", "-static", "a.s"])
        .current_dir(&folder)
        .status();
    assert!(status.unwrap().success());
    Binary::open(&folder.path().join("a.out")).unwrap()
}

/// Enters two modules in three. Each function is called from its own module, and one in ten from afar.
fn run(binary: &Binary, hub_callers: usize, random: &mut ChaCha8Rng) -> Run {
    let executed: Vec<FuncId> = binary.ids().step_by(STRIDE).collect();
    let trace = executed
        .chunks(MODULE)
        .filter(|_| random.random_bool(0.67))
        .collect::<Vec<_>>()
        .concat();
    let mut calls = Vec::new();
    for (at, &callee) in trace.iter().enumerate().skip(1) {
        for _ in 0..2 {
            let reach = if random.random_bool(0.1) {
                at
            } else {
                at.min(MODULE)
            };
            let caller = trace[at - random.random_range(1..=reach)];
            calls.push(Call {
                caller,
                callee,
                offset: Some(0),
                count: 1 << random.random_range(0..10),
            });
        }
    }
    let to_hub = |&caller| Call {
        caller,
        callee: executed[0],
        offset: Some(0),
        count: 100,
    };
    calls.extend(trace.iter().take(hub_callers).map(to_hub));
    Run::traced(trace).with_counts(Counts::new(Evidence::Exact, calls))
}

/// The peak since the last call, with the program and its runs.
fn take_peak_mib() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    fs::write("/proc/self/clear_refs", "5").unwrap();
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap();
    line.trim().trim_end_matches(" kB").parse::<u64>().unwrap() / 1024
}

fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|arg| arg == "--bench") {
        return;
    }
    let mut random = ChaCha8Rng::seed_from_u64(1);
    println!("functions  hub callers  strategy     seconds  peak MiB");
    for (functions, hubs) in [
        (CLANG_FUNCTIONS, &[0][..]),
        (10 * CLANG_FUNCTIONS, &[0, 100_000]),
    ] {
        let binary = program(functions, &mut random);
        for &hub_callers in hubs {
            let runs: Vec<_> = (0..4)
                .map(|_| run(&binary, hub_callers, &mut random))
                .collect();
            for strategy in [
                Strategy::Cdsort,
                Strategy::BpStartup,
                Strategy::BpCompress,
                Strategy::Hot,
                Strategy::Joint,
            ] {
                take_peak_mib();
                let start = Instant::now();
                layout::order(&binary, &runs, strategy, &Options::default()).unwrap();
                let (seconds, peak) = (start.elapsed().as_secs_f64(), take_peak_mib());
                println!("{functions:9}  {hub_callers:11}  {strategy:11}  {seconds:7.2}  {peak:8}");
            }
        }
    }
}
