//! The look ahead against the processor: what it foresees at a pause must be what then happens.

use std::fs::{self, File};
use std::process::Command;
use std::time::Duration;

use binary::{Binary, Routines, ThreadState};
use probe::{Mode, Paused, Pauses};

const RSI: usize = 6;
const RDI: usize = 7;
const R8: usize = 8;
/// In `r8` at the end of a round.
const MARK: u64 = 0x5eed;
const PERIOD: Duration = Duration::from_micros(200);
const MOST_PAUSES: usize = 60;

/// For each pause, the round and its sum, if the look ahead came to the end of that round.
fn foresee(binary: &Binary, output: File) -> Vec<Option<(usize, u64)>> {
    let (routines, mut foreseen) = (Routines::of(binary), Vec::new());
    let mut look = |Paused {
                        integers,
                        vectors,
                        flags,
                        thread_pointer,
                        address,
                        read,
                        ..
                    }: Paused| {
        let is_in_program = binary.containing(address).is_some();
        if is_in_program && foreseen.len() < MOST_PAUSES {
            let state = ThreadState {
                integers,
                vectors,
                flags,
                thread_pointer,
                address,
            };
            let end = binary::look_ahead(&state, read, (&routines, 0), 100_000).state;
            let is_at_mark = end.integers[R8] == MARK
                && binary.containing(end.address) == binary.named("main").first().copied();
            foreseen.push(is_at_mark.then(|| (end.integers[RSI] as usize, end.integers[RDI])));
        }
        PERIOD
    };
    let pauses = Pauses {
        period: PERIOD,
        look: &mut look,
    };
    let mut command = Command::new(binary.path());
    command.stdout(output);
    let mode = Mode::Supervised {
        timeout: Duration::from_secs(120),
    };
    let (entries, _) =
        probe::trace_with(command, &[binary.path()], &[], mode, None, Some(pauses)).unwrap();
    assert!(entries.status.success());
    foreseen
}

#[test]
fn every_foreseen_sum_is_the_processors() {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (program, printed) = (folder.path().join("program"), folder.path().join("printed"));
    let mut builds = vec![
        "gcc -O0",
        "gcc -O2",
        "gcc -Os",
        "clang-22 -O0",
        "clang-22 -O2",
        "clang-22 -Oz",
    ];
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") {
        builds.extend([
            "gcc -O2 -march=x86-64-v3 -mno-fma",
            "clang-22 -O2 -march=x86-64-v3 -mno-fma",
        ]);
    }
    for build in builds {
        let script =
            format!("{build} -w -no-pie -Wl,-z,now -fno-math-errno tests/instructions.c -o \"$0\"");
        assert!(
            Command::new("sh")
                .args(["-c", &script])
                .arg(&program)
                .status()
                .unwrap()
                .success()
        );
        let foreseen = foresee(
            &Binary::open(&program).unwrap(),
            File::create(&printed).unwrap(),
        );
        let sums = Vec::from_iter(
            fs::read_to_string(&printed)
                .unwrap()
                .lines()
                .map(|it| it.parse::<u64>().unwrap()),
        );
        for &(round, sum) in foreseen.iter().flatten() {
            assert_eq!(sum, sums[round], "{build}, round {round}");
        }
        let whole = foreseen.iter().flatten().count();
        assert!(
            whole >= 10 && 10 * whole >= 8 * foreseen.len(),
            "{build}: {whole} of {}",
            foreseen.len()
        );
    }
}
