//! Supervised runs, their counters, and resident code.

use std::fs::{self, File};
use std::time::Duration;

use probe::{Counter, Error, Mode, Reading};

use crate::support::*;

#[test]
fn streams_are_as_the_command_says() {
    let directory = scratch();
    let (input, output) = (directory.path().join("in"), directory.path().join("out"));
    fs::write(&input, "text").unwrap();
    let mut cat = shell("cat; exit 5");
    cat.stdin(File::open(input).unwrap())
        .stdout(File::create(&output).unwrap());
    let forever = Mode::Supervised {
        timeout: Duration::MAX,
    };
    assert_eq!(probe::run(cat, forever).unwrap().code(), Some(5));
    assert_eq!(fs::read_to_string(output).unwrap(), "text");
}

#[test]
fn no_descendant_outlives_the_call() {
    let directory = scratch();
    assert!(
        probe::run(
            PROCESSES.command("daemonises", directory.path()),
            SUPERVISED
        )
        .unwrap()
        .success()
    );
    assert!(!is_alive(announced(directory.path(), "ready")));
}

#[test]
fn a_time_out_kills_even_a_daemon() {
    // On a loaded machine the first limits may pass before there is a daemon.
    for timeout in [200, 2_000, 20_000].map(Duration::from_millis) {
        let directory = scratch();
        let command = PROCESSES.command("daemonises_and_hangs", directory.path());
        let result = probe::run(command, Mode::Supervised { timeout });
        assert!(matches!(result, Err(Error::TimedOut { .. })), "{result:?}");
        if directory.path().join("ready").exists() {
            return assert!(!is_alive(announced(directory.path(), "ready")));
        }
    }
    panic!("the daemon never started");
}

#[test]
fn counters_cover_threads_and_children() {
    let run = probe::measure(PROCESSES.command("faults", scratch().path()), TIMEOUT).unwrap();
    assert!(
        run.counters
            .iter()
            .map(|(counter, _)| counter)
            .eq(Counter::ALL)
    );
    for (counter, reading) in run.counters {
        match (counter, probe::check_counter(counter)) {
            (_, absent @ (Reading::Denied | Reading::Unsupported)) if counter.is_hardware() => {
                assert_eq!(reading, absent);
            }
            // Two processes touch 1,000 pages each, and start-up adds a few.
            (Counter::MinorFaults, _) => {
                assert!(matches!(reading, Reading::Exact(2000..2500)), "{reading}")
            }
            (Counter::TaskClock, _) => assert!(matches!(reading, Reading::Exact(1..)), "{reading}"),
            (Counter::Instructions | Counter::Cycles, _) => assert_ne!(reading, Reading::Exact(0)),
            _ => assert!(
                !matches!(reading, Reading::Denied | Reading::Unsupported),
                "{reading}"
            ),
        }
    }
}

#[test]
fn wall_time_spans_the_run_and_no_more_than_the_call() {
    let began = std::time::Instant::now();
    let run = probe::measure(shell("sleep 0.05"), TIMEOUT).unwrap();
    assert!(
        (Duration::from_millis(50)..began.elapsed()).contains(&run.wall),
        "{:?}",
        run.wall
    );
}

fn resident(scenario: &str) -> u64 {
    let directory = scratch();
    let command = PROCESSES.command(scenario, directory.path());
    probe::resident_code(command, &PROCESSES.path, TIMEOUT)
        .unwrap()
        .bytes
        .unwrap()
}

#[test]
fn resident_code_is_the_code_that_ran_however_the_process_ends() {
    const SLED: u64 = 8 << 20;
    assert!((1..SLED).contains(&resident("plain")));
    for scenario in [
        "slides",
        "slides_and_crashes",
        "slides_amid_threads",
        "child_slides",
        "survivor_slides",
    ] {
        let bytes = resident(scenario);
        assert!(
            (SLED..SLED + (64 << 10)).contains(&bytes),
            "{scenario}: {bytes}"
        );
    }
}

#[test]
fn an_image_that_nobody_maps_has_no_resident_size() {
    let run = probe::resident_code(shell("exit 3"), &PROCESSES.path, TIMEOUT).unwrap();
    assert_eq!((run.status.code(), run.bytes), (Some(3), None));
}

#[test]
fn programs_in_lockstep_take_turns_on_one_core_and_are_timed_apart() {
    let (directory, lockstep) = (scratch(), probe::Lockstep::new().unwrap());
    let count = |name: &str, lines: u32| {
        let mut command = shell(&format!(
            "nproc >{name}; n=0; while [ $n -lt {lines} ]; do echo {name}; n=$((n + 1)); done >>log"
        ));
        command.current_dir(&directory);
        let (status, cpu) = lockstep.run(command, TIMEOUT).unwrap();
        assert!(status.success());
        cpu
    };
    let (long, short) = std::thread::scope(|scope| {
        let short = scope.spawn(|| count("a", 50_000));
        (count("b", 250_000), short.join().unwrap())
    });
    assert!(short < long);
    let read = |name| fs::read_to_string(directory.path().join(name)).unwrap();
    assert_eq!([read("a"), read("b")], ["1\n", "1\n"]);
    let mut turns = Vec::from_iter(read("log").lines().map(str::to_owned));
    turns.dedup();
    assert!(turns.len() >= 4, "{turns:?}");
}
