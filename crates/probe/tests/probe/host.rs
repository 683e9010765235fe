//! What happens to the process that calls `probe`: terminals, signals, confinement and death.
//!
//! Each test starts a second copy of this executable, the host, which runs only that test and
//! takes its first branch.

use std::env;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use probe::{Denial, Error, Mode, Reading};

use crate::support::*;

const DIRECTORY: &str = "PROBE_TEST_HOST_DIRECTORY";

/// The working directory, if this process is a host.
pub(crate) fn directory() -> Option<PathBuf> {
    env::var_os(DIRECTORY).map(PathBuf::from)
}

/// The host for `test`, started by `launcher`, a scenario of the signals fixture, if there is one.
fn host(test: &str, launcher: Option<&str>, directory: &Path) -> Command {
    LazyLock::force(&PROCESSES);
    LazyLock::force(&BUSY);
    let mut command = Command::new("env");
    if let Some(scenario) = launcher {
        command.arg(&SIGNALS.path).arg(scenario);
    }
    command.arg(env::current_exe().unwrap()).args([
        "--exact",
        "--nocapture",
        &format!("host::{test}"),
    ]);
    command
        .env(DIRECTORY, directory)
        .current_dir(directory)
        .stdout(Stdio::null());
    command
}

/// Runs `body` in a host. It leaves a mark, so that a mistyped name cannot pass for a success.
fn hosted(test: &str, launcher: &str, body: impl FnOnce(&Path)) {
    if let Some(directory) = directory() {
        body(&directory);
        return std::fs::write("passed", "").unwrap();
    }
    let directory = scratch();
    let status = probe::run(host(test, Some(launcher), directory.path()), SUPERVISED).unwrap();
    assert!(
        status.success() && directory.path().join("passed").exists(),
        "{status}"
    );
}

/// Starts a host, sends it `signal` once its program is ready, and returns both.
fn signalled(test: &str, signal: Signal) -> (Child, i32) {
    let directory = scratch();
    let mut host = host(test, None, directory.path()).spawn().unwrap();
    let program = announced(directory.path(), "ready");
    kill(Pid::from_raw(host.id().cast_signed()), signal).unwrap();
    host.wait().unwrap();
    (host, program)
}

#[test]
fn ctrl_c_ends_the_program_and_not_us() {
    hosted(
        "ctrl_c_ends_the_program_and_not_us",
        "types_ctrl_c",
        |directory| {
            let (status, names) =
                SIGNALS.trace(SIGNALS.command("interactive", directory), Mode::Foreground);
            assert_eq!(
                (status.signal(), &*names),
                (Some(Signal::SIGINT as i32), "a")
            );
        },
    );
}

#[test]
fn ctrl_z_suspends_the_job_after_the_programs_handler() {
    hosted(
        "ctrl_z_suspends_the_job_after_the_programs_handler",
        "types_ctrl_z",
        |directory| {
            let (status, names) =
                SIGNALS.trace(SIGNALS.command("interactive", directory), Mode::Foreground);
            assert_eq!((status.code(), &*names), (Some(0), "a b"));
        },
    );
}

#[test]
fn dispositions_mask_and_descriptors_are_inherited() {
    hosted(
        "dispositions_mask_and_descriptors_are_inherited",
        "bequeaths",
        |directory| {
            probe::stop_on_signals();
            for mode in [Mode::Foreground, SUPERVISED] {
                assert!(
                    SIGNALS
                        .trace(SIGNALS.command("inherits", directory), mode)
                        .0
                        .success()
                );
                assert!(
                    probe::run(SIGNALS.command("inherits", directory), mode)
                        .unwrap()
                        .success()
                );
            }
        },
    );
}

#[test]
fn a_container_gets_a_reason_and_wall_time() {
    hosted(
        "a_container_gets_a_reason_and_wall_time",
        "confines",
        |directory| {
            let touch = || shell("touch ran");
            for error in [
                probe::check_ptrace().unwrap_err(),
                probe::trace_entries(touch(), &SIGNALS.path, &[], Mode::Foreground).unwrap_err(),
                probe::resident_code(touch(), &SIGNALS.path, TIMEOUT).unwrap_err(),
            ] {
                assert!(
                    matches!(
                        error,
                        Error::PtraceDenied {
                            reason: Denial::Seccomp
                        }
                    ),
                    "{error}"
                );
            }
            let sampled = probe::sample(touch(), &SIGNALS.path, 1000, Mode::Foreground);
            assert!(matches!(sampled, Err(Error::SamplingDenied)));
            assert!(!directory.join("ran").exists());
            let run = probe::measure(touch(), TIMEOUT).unwrap();
            assert!(run.status.success() && !run.wall.is_zero());
            for (counter, reading) in run.counters {
                assert_eq!(
                    reading == Reading::Denied,
                    counter.is_hardware(),
                    "{counter:?}"
                );
            }
            let run = probe::measure(PROCESSES.command("faults", directory), TIMEOUT).unwrap();
            // Two processes touch 1,000 pages each, and start-up adds a few.
            assert!(
                run.is_from_wait4 && matches!(run.counters[0].1, Reading::Exact(2000..2500)),
                "{run:?}"
            );
        },
    );
}

#[test]
fn samples_that_find_no_room_are_counted() {
    hosted(
        "samples_that_find_no_room_are_counted",
        "runs",
        |directory| {
            let command = BUSY.command("overflows", directory);
            if let Some(run) =
                unless_denied(probe::sample(command, &BUSY.path, 20_000, Mode::Foreground))
            {
                assert!(run.samples.lost > 0 && !run.samples.hits.is_empty());
            }
        },
    );
}

#[test]
fn buffers_shrink_to_the_memory_that_may_be_locked() {
    hosted(
        "buffers_shrink_to_the_memory_that_may_be_locked",
        "locks_little",
        |directory| {
            match probe::sample(
                BUSY.command("spins", directory),
                &BUSY.path,
                1000,
                SUPERVISED,
            ) {
                // The allowance is the user's, so other tests may have taken all of it.
                Err(Error::NoLockedMemory) => {}
                run => assert!(unless_denied(run).is_none_or(|run| !run.samples.hits.is_empty())),
            }
        },
    );
}

#[test]
fn being_traced_already_is_named() {
    if directory().is_some() {
        let error = probe::check_ptrace().unwrap_err();
        assert!(
            matches!(
                error,
                Error::PtraceDenied {
                    reason: Denial::AlreadyTraced(_)
                }
            ),
            "{error}"
        );
        std::process::exit(17);
    }
    probe::check_ptrace().unwrap();
    let directory = scratch();
    let host = host("being_traced_already_is_named", None, directory.path());
    assert_eq!(
        probe::resident_code(host, &PROCESSES.path, TIMEOUT)
            .unwrap()
            .status
            .code(),
        Some(17)
    );
}

#[test]
fn sigterm_and_sighup_are_forwarded() {
    if let Some(directory) = directory() {
        let (status, names) =
            PROCESSES.trace(PROCESSES.command("hangs", &directory), Mode::Foreground);
        assert_eq!(names, "resolver constructor");
        std::process::exit(status.signal().unwrap());
    }
    for signal in [Signal::SIGTERM, Signal::SIGHUP] {
        let (mut host, _) = signalled("sigterm_and_sighup_are_forwarded", signal);
        assert_eq!(host.wait().unwrap().code(), Some(signal as i32));
    }
}

#[test]
fn an_interrupt_kills_the_supervised_tree() {
    if let Some(directory) = directory() {
        probe::stop_on_signals();
        for _ in ["running", "started afterwards"] {
            let result = probe::run(
                PROCESSES.command("daemonises_and_hangs", &directory),
                SUPERVISED,
            );
            assert!(matches!(result, Err(Error::Interrupted)) && probe::interrupted());
        }
        std::process::exit(17);
    }
    let (mut host, daemon) = signalled("an_interrupt_kills_the_supervised_tree", Signal::SIGTERM);
    assert_eq!(
        (host.wait().unwrap().code(), is_alive(daemon)),
        (Some(17), false)
    );
}

#[test]
fn our_death_kills_the_supervised_tree() {
    if let Some(directory) = directory() {
        probe::run(
            PROCESSES.command("daemonises_and_hangs", &directory),
            SUPERVISED,
        )
        .unwrap();
        return;
    }
    let (_, daemon) = signalled("our_death_kills_the_supervised_tree", Signal::SIGKILL);
    eventually("the daemon's death", || !is_alive(daemon));
}

#[test]
fn our_death_leaves_no_process_with_traps() {
    if let Some(directory) = directory() {
        PROCESSES.trace(
            PROCESSES.command("child_hangs", &directory),
            Mode::Foreground,
        );
        return;
    }
    let (_, child) = signalled("our_death_leaves_no_process_with_traps", Signal::SIGKILL);
    eventually("the child's death", || !is_alive(child));
}

#[test]
fn time_spent_suspended_is_no_time_out() {
    let directory = directory();
    if directory.is_some() {
        let timeout = std::time::Duration::from_millis(1500);
        let script = format!("kill -STOP {}; true", std::process::id());
        let entries = probe::trace_entries(
            shell(&script),
            &PROCESSES.path,
            &[],
            Mode::Supervised { timeout },
        );
        std::process::exit(if entries.is_ok() { 17 } else { 1 });
    }
    let directory = scratch();
    let mut host = host(
        "time_spent_suspended_is_no_time_out",
        None,
        directory.path(),
    )
    .spawn()
    .unwrap();
    let state = || std::fs::read_to_string(format!("/proc/{}/stat", host.id())).unwrap();
    eventually("the host stops", || state().contains(") T "));
    std::thread::sleep(std::time::Duration::from_secs(2));
    kill(Pid::from_raw(host.id().cast_signed()), Signal::SIGCONT).unwrap();
    assert_eq!(host.wait().unwrap().code(), Some(17));
}
